"""The state of a walk-through, and the jobs that keep its slide up to date."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.teaching.plot_grid import gallery
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.figures import save_figure
from mammoviewer.methods.parameters import Parameter, Value
from mammoviewer.teaching.plots import Slide
from mammoviewer.teaching.walkthroughs import catalogue
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage, breast_image_of
from mammoviewer.teaching.walkthroughs.catalogue import WALKTHROUGHS
from mammoviewer.teaching.walkthroughs.stage import NO_IMAGE, MethodStage

WITHHELD = "You are reading blind. Finish this image's reading to walk through a method on it."
_FINISH_WITHIN = 0.3
"""Seconds that a stale job may have run and still be left to finish, so that drags stay live."""


class WalkthroughSession(QObject):
    """The open stage and the user's parameter values. It follows the active image."""

    shown = Signal(object)
    """The current stage's Slide."""
    cleared = Signal(str)
    """There is no slide, for this reason."""
    failed = Signal(object)
    exported = Signal(str)
    working = Signal(object)
    """The Job under way, or None."""

    def __init__(self, session: Session, editor: Editor, window: MainWindow) -> None:
        super().__init__()
        self._session, self._jobs, self._editor, self._window = (
            session,
            session.jobs,
            editor,
            window,
        )
        self.walk, self.index = next(iter(WALKTHROUGHS.values())), 0
        self.breast: BreastImage | None = None
        self._values: dict[str, dict[str, Value]] = {name: {} for name in WALKTHROUGHS}
        self._source: tuple[object, object] | None = None
        self._why_no_image = ""
        self._job: Job | None = None
        self._stopped = False
        for signal in (session.roi_changed, session.visibility_changed, session.reading_changed):
            signal.connect(self.follow_image)
        session.project_changed.connect(self.refresh)

    @property
    def stage(self) -> MethodStage:
        return self.walk.stages[self.index]

    @property
    def values(self) -> dict[str, Value]:
        """Only what the user has set."""
        return self._values[self.walk.name]

    def open_stage(self, name: str, index: int) -> None:
        self.walk, self.index = WALKTHROUGHS[name], index
        self._clear()
        self.refresh()

    def set_values(self, changed: Mapping[str, Value]) -> None:
        if self.stage.dependent and self.stage.parameters[0].name in changed:
            self._forget(self.stage.controls(self.values)[len(self.stage.parameters) :])
        self.values.update(changed)
        self.refresh()

    def reset(self) -> None:
        self._forget(self.stage.controls(self.values))
        self.refresh()

    def follow_image(self) -> None:
        """Show the active image and its selected finding, if they are new."""
        source: tuple[Any, Any] = None, NO_IMAGE
        if document := self._session.loaded:
            sources = [(document.image, document.roi)]
            shown = self._session.visibility.about_image(document.reading, sources)
            source = shown[0] if shown else (None, self._session.visibility.why_withheld(WITHHELD))
        if self._stopped or source == self._source:
            return
        same_image = self._source is not None and source[0] is self._source[0]
        self._source = source

        def arrived(breast: BreastImage | None, reason: str = "") -> None:
            if not self._stopped and self._source and self._source[0] is source[0]:
                self.breast, self._why_no_image = breast, reason
                if self.walk.needs_image:
                    self.refresh()

        if source[0] is None:
            arrived(None, source[1])
            return
        if not same_image:
            arrived(None)
        self._jobs.start(
            "Preparing the image",
            breast_image_of,
            *source,
            done=arrived,
            failed=lambda error: arrived(None, str(error)),
            key="teach.image",
            follow=same_image,
            quiet=True,
        )

    def refresh(self) -> None:
        if self._stopped:
            return
        if self.walk.needs_image and self.breast is None:
            self._clear(self._why_no_image)
            return
        stage, running = self.stage, self._job

        def ended() -> None:
            if self._job is job and not self._stopped:
                self._job = None
                self.working.emit(None)

        job = self._job = self._jobs.start(
            stage.title,
            f"{catalogue.__name__}:slide" if stage.in_worker else catalogue.slide,
            self.walk.name,
            self.index,
            *self._inputs(),
            done=self._show,
            failed=self.failed.emit,
            progressed=self._report,
            ended=ended,
            key="teach.worker" if stage.in_worker else "teach.thread",
            follow=running is None or time.monotonic() - running.started < _FINISH_WITHIN,
            owner=self,
            quiet=True,
        )

    def download(self, names: tuple[str, ...]) -> None:
        work = f"{catalogue.__name__}:download"
        self._jobs.start(
            "Downloading",
            work,
            names,
            progressed=self._report,
            done=lambda _: None if self._stopped else self.open_stage(self.walk.name, self.index),
            failed=self._fail,
            lane="long",
        )

    def export(self, path: Path) -> None:
        walk, values = self.walk, dict(self.values)

        def save(slides: list[Slide]) -> None:
            pairs = zip(walk.stages, slides, strict=True)
            settings = [stage.settings({**slide.found, **values}) for stage, slide in pairs]
            outcome = "The gallery could not be saved. The main window says why."
            try:
                save_figure(gallery(walk, slides, settings), path)
                self._window.notify(outcome := "The gallery is saved.")
            finally:
                if not self._stopped:
                    self.exported.emit(outcome)

        if walk.needs_image:
            self._note_model_seen()
        work = f"{catalogue.__name__}:all_slides"
        self._jobs.start(
            "Drawing the gallery",
            work,
            walk.name,
            *self._inputs(),
            progressed=self._report,
            ended=lambda: self._report(None),
            done=save,
            failed=self._fail,
        )

    def stop(self) -> None:
        """Cancel the slide's jobs. An export or a download goes on."""
        self._stopped = True
        self._jobs.cancel_owned(self)

    def _inputs(self) -> tuple[object, ...]:
        return self.breast, self._session.project.path, dict(self.values)

    def _show(self, slide: Slide) -> None:
        if self.stage.predicts:
            self._note_model_seen()
        self.shown.emit(slide)

    def _report(self, job: Job | None) -> None:
        if not self._stopped:
            self.working.emit(job)

    def _fail(self, error: Exception) -> None:
        self._window.warn(str(error)) if self._stopped else self.failed.emit(error)

    def _note_model_seen(self) -> None:
        if document := self._session.loaded:
            self._editor.note_model_seen(document)

    def _clear(self, reason: str = "") -> None:
        self._jobs.cancel_owned(self)
        self.cleared.emit(reason)

    def _forget(self, parameters: tuple[Parameter, ...]) -> None:
        for parameter in parameters:
            self.values.pop(parameter.name, None)
