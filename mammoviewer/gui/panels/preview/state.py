"""The preview's settings and results. Results are worked out when a paint asks for them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.document import Document
from mammoviewer.imaging.arrays import Box, Mask
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.reading import preview
from mammoviewer.reading.preview import Grid, Scope, Settings

_LIVE_SIDE = 640
_IDLE_MS = 250


class Result:
    def __init__(self, scope: Scope, grid: Grid, settings: Settings) -> None:
        self.scope, self.grid, self.settings = scope, grid, settings
        self.fit = preview.fit(scope, settings)

    @cached_property
    def region(self) -> tuple[Mask, Box]:
        return preview.region(self.scope, self.grid, self.fit, self.settings), self.grid.box


class Preview(QObject):
    changed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._bench = bench
        self.settings = Settings()
        self.auto = True
        """The genetic algorithm sets the enhancer's parameters, again for each new ROI."""
        self.on_roi = True
        self.wipe: float | None = None
        self.document: Document | None = None
        self._last = Settings("lh-xww", threshold="otsu")
        self._scope: tuple[Scope, Grid] | None = None
        self._result: Result | None = None
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._refine)
        bench.session.roi_changed.connect(self._follow)
        bench.navigator.study_changed.connect(self.switch_off)
        self._follow()

    @property
    def active(self) -> bool:
        return bool(self.settings.enhancer or self.settings.threshold)

    @property
    def result(self) -> Result | None:
        if self._result is None and self.document and self.document.image:
            if self._scope is None:
                scope = Scope(self.document.image, self._roi())
                self._scope = scope, scope.grid(_LIVE_SIDE)
            if self.auto and self.settings.enhancer:
                values = ENHANCERS[self.settings.enhancer].optimise(self._scope[0].histogram)
                self.settings = replace(self.settings, enhancer_values=values)
            self._result = Result(*self._scope, self.settings)
            self._idle.start()
        return self._result

    def change(self, **fields: Any) -> None:
        self.settings, self._result = replace(self.settings, **fields), None
        self.changed.emit()

    def use_enhancer(self, name: str) -> None:
        self.auto = True
        self.change(enhancer=name, enhancer_values={})

    def use_threshold(self, name: str) -> None:
        """The manual threshold starts where the last one was."""
        cut = self.result.fit.cut if self.result else None
        start = {"level": cut} if name == "manual" and cut is not None else {}
        self.change(threshold=name, threshold_values=start)

    def use_values(self, values: Mapping[str, float]) -> None:
        self.auto = False
        self.change(enhancer_values=values)

    def use_auto(self, auto: bool) -> None:
        self.auto = auto
        self.change()

    def use_roi(self, on_roi: bool) -> None:
        self.on_roi = on_roi
        self._follow()

    def use_wipe(self, share: float | None) -> None:
        self.wipe = share
        self.changed.emit()

    def toggle(self) -> None:
        if not self.switch_off():
            self.settings = self._last
            self.change()

    def switch_off(self) -> bool:
        if not self.active:
            return False
        self._last, self.wipe = self.settings, None
        self.change(enhancer="", enhancer_values={}, threshold="", threshold_values={})
        return True

    def accept(self) -> bool:
        """The region takes the place of the ROI that it was found in, or becomes a new finding."""
        document, bench = self.document, self._bench
        if not (document and self.settings.threshold and (result := self.result)):
            return False
        bench.canvas.gestures.abandon()
        target = document.selected if result.scope.roi else None
        reader, frame = document.reading.reader, result.scope.image.frame

        def store(outline: Outline) -> None:
            fields = {
                "outline": outline,
                "origin": Origin.THRESHOLD,
                "method": result.settings.method,
            }
            if document.reading.reader != reader or document.shown_frame != frame:
                return
            if target and document.reading.finding(target.id):
                bench.editor.change(document, target, "Accept region", **fields)
            else:
                bench.editor.add(document, Finding(**fields), "Accept region")  # type: ignore[arg-type]
            self.switch_off()

        arguments = (result.scope, result.fit, result.settings)
        bench.jobs.start(
            "Tracing the region",
            preview.outline,
            *arguments,
            done=store,
            key="accept region",
            owner=document,
        )
        return True

    def _roi(self) -> Outline | None:
        roi = self.document.roi if self.document and self.on_roi else None
        return roi if roi and roi.shape is not Shape.POINT else None

    def _follow(self) -> None:
        before, self.document = self.document, self._bench.session.loaded
        if before and before not in self._bench.session.documents:
            self.switch_off()
        scope = self._scope and self._scope[0]
        image = self.document and self.document.image
        if not scope or scope.image is not image or scope.roi is not self._roi():
            self._scope = self._result = None
            self.changed.emit()

    def _refine(self) -> None:
        """Once the user pauses, the coarse region gives way to the one that Enter would accept."""
        result = self._result
        if (
            not result
            or result.fit.cut is None
            or result.grid.levels.shape == result.scope.box.shape
        ):
            return

        def show(mask: Mask) -> None:
            result.region = mask, result.scope.box
            self._bench.canvas.redraw()

        arguments = (result.scope, result.fit, result.settings)
        self._bench.jobs.start(
            "Refining",
            preview.full_region,
            *arguments,
            done=show,
            key="refine region",
            owner=self.document,
            quiet=True,
        )
