"""The state of a walk-through, and the jobs that keep its scene up to date. No widgets."""

import time
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.teaching.scenes import gallery
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets.figures import save_figure
from mammoviewer.methods.parameters import Parameter, Value
from mammoviewer.teaching.walkthroughs import catalogue
from mammoviewer.teaching.walkthroughs.catalogue import WALKTHROUGHS
from mammoviewer.teaching.walkthroughs.exhibits import Scene
from mammoviewer.teaching.walkthroughs.stage import NO_IMAGE, Stage
from mammoviewer.teaching.walkthroughs.subject import Subject, subject_of

WITHHELD = "You are reading blind. Finish this image's reading to walk through a method on it."
_PATIENCE = 0.3
"""Seconds that a stale job may have run and still be left to finish, so that drags stay live."""


class Walker(QObject):
    shown = Signal(object)
    """The current stage's Scene."""
    cleared = Signal(str)
    """There is no scene, for this reason."""
    failed = Signal(object)
    exported = Signal(str)
    working = Signal(object)
    """The Job under way, or None."""

    def __init__(self, bench: Application, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self.walk, self.index = next(iter(WALKTHROUGHS.values())), 0
        self.subject: Subject | None = None
        self._values: dict[str, dict[str, Value]] = {name: {} for name in WALKTHROUGHS}
        self._source: tuple[object, object] | None = None
        self._lack = ""
        self._job: Job | None = None
        self._stopped = False
        session = bench.session
        for signal in (session.roi_changed, session.visibility_changed, session.reading_changed):
            signal.connect(self.follow)
        session.project_changed.connect(self.refresh)

    @property
    def stage(self) -> Stage:
        return self.walk.stages[self.index]

    @property
    def values(self) -> dict[str, Value]:
        """Only what the user has set."""
        return self._values[self.walk.name]

    def go(self, name: str, index: int) -> None:
        self.walk, self.index = WALKTHROUGHS[name], index
        self._drop_scene()
        self.refresh()

    def set_values(self, changed: Mapping[str, Value]) -> None:
        if self.stage.dependent and self.stage.parameters[0].name in changed:
            self._forget(self.stage.controls(self.values)[len(self.stage.parameters) :])
        self.values.update(changed)
        self.refresh()

    def reset(self) -> None:
        self._forget(self.stage.controls(self.values))
        self.refresh()

    def follow(self) -> None:
        """Take up the active image and its selected finding, if they are new."""
        document = self._bench.session.loaded
        withheld = self._bench.session.withholds(document)
        source = (document.image, document.roi) if document and not withheld else (None, withheld)
        if self._stopped or source == self._source:
            return
        same_image = self._source is not None and source[0] is self._source[0]
        self._source = source

        def arrived(subject: Subject | None, lack: str = "") -> None:
            if not self._stopped and self._source and self._source[0] is source[0]:
                self.subject, self._lack = subject, lack
                if self.walk.needs_image:
                    self.refresh()

        if source[0] is None:
            arrived(None, WITHHELD if document else NO_IMAGE)
            return
        if not same_image:
            arrived(None)
        self._bench.jobs.start(
            "Preparing the image",
            subject_of,
            *source,
            done=arrived,
            failed=lambda error: arrived(None, str(error)),
            key="teach.subject",
            follow=same_image,
            quiet=True,
        )

    def refresh(self) -> None:
        if self._stopped:
            return
        if self.walk.needs_image and self.subject is None:
            self._drop_scene(self._lack)
            return
        stage, running = self.stage, self._job

        def ended() -> None:
            if self._job is job and not self._stopped:
                self._job = None
                self.working.emit(None)

        job = self._job = self._bench.jobs.start(
            stage.title,
            f"{catalogue.__name__}:scene" if stage.in_worker else catalogue.scene,
            self.walk.name,
            self.index,
            *self._inputs(),
            done=self._show,
            failed=self.failed.emit,
            progressed=self._report,
            ended=ended,
            key="teach.worker" if stage.in_worker else "teach.thread",
            follow=running is None or time.monotonic() - running.started < _PATIENCE,
            owner=self,
            quiet=True,
        )

    def download(self, names: tuple[str, ...]) -> None:
        work = f"{catalogue.__name__}:download"
        self._bench.jobs.start(
            "Downloading",
            work,
            names,
            progressed=self._report,
            done=lambda _: None if self._stopped else self.go(self.walk.name, self.index),
            failed=self._fail,
            lane="long",
        )

    def export(self, path: Path) -> None:
        walk, values = self.walk, dict(self.values)

        def save(scenes: list[Scene]) -> None:
            pairs = zip(walk.stages, scenes, strict=True)
            settings = [stage.settings({**scene.found, **values}) for stage, scene in pairs]
            outcome = "The gallery could not be saved. The main window says why."
            try:
                save_figure(gallery(walk, scenes, settings), path)
                self._bench.window.notify(outcome := "The gallery is saved.")
            finally:
                if not self._stopped:
                    self.exported.emit(outcome)

        if walk.needs_image:
            self._note_model_seen()
        work = f"{catalogue.__name__}:all_scenes"
        self._bench.jobs.start(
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
        """An export or a download that is under way goes on."""
        self._stopped = True
        self._bench.jobs.cancel_owned(self)

    def _inputs(self) -> tuple[object, ...]:
        return self.subject, self._bench.session.project.path, dict(self.values)

    def _show(self, scene: Scene) -> None:
        if self.stage.judges:
            self._note_model_seen()
        self.shown.emit(scene)

    def _report(self, job: Job | None) -> None:
        if not self._stopped:
            self.working.emit(job)

    def _fail(self, error: Exception) -> None:
        self._bench.window.warn(str(error)) if self._stopped else self.failed.emit(error)

    def _note_model_seen(self) -> None:
        if document := self._bench.session.loaded:
            self._bench.editor.note_model_seen(document)

    def _drop_scene(self, reason: str = "") -> None:
        self._bench.jobs.cancel_owned(self)
        self.cleared.emit(reason)

    def _forget(self, parameters: tuple[Parameter, ...]) -> None:
        for parameter in parameters:
            self.values.pop(parameter.name, None)
