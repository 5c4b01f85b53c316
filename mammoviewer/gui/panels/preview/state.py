"""The preview's settings and results. PreviewResults are worked out when a paint asks for them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.imaging.arrays import Mask
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.reading import preview
from mammoviewer.reading.preview import Grid, PreviewResult, Scope, Settings

_LIVE_SIDE = 640
_IDLE_MS = 250


class LivePreview(QObject):
    """The preview of the active image. It follows the ROI, and ends with the study."""

    changed = Signal()

    def __init__(self, canvas: ViewportGrid, editor: Editor, navigator: StudyNavigator) -> None:
        super().__init__(canvas)
        self._canvas, self._session, self._editor = canvas, canvas.session, editor
        self.settings = Settings()
        self.auto = True
        """The genetic algorithm sets the enhancer's parameters, again for each new ROI."""
        self.on_roi = True
        self.wipe: float | None = None
        self.document: Document | None = None
        self._last = Settings("lh-xww", threshold="otsu")
        self._scope: tuple[Scope, Grid] | None = None
        self._result: PreviewResult | None = None
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._refine)
        self._session.roi_changed.connect(self._follow)
        navigator.study_changed.connect(self.switch_off)
        self._follow()

    @property
    def active(self) -> bool:
        return bool(self.settings.enhancer or self.settings.threshold)

    @property
    def result(self) -> PreviewResult | None:
        if self._result is None and self.document and self.document.image:
            if self._scope is None:
                scope = Scope(self.document.image, self._roi())
                self._scope = scope, scope.grid(_LIVE_SIDE)
            if self.auto and self.settings.enhancer:
                values = ENHANCERS[self.settings.enhancer].optimise(self._scope[0].histogram)
                self.settings = replace(self.settings, enhancer_values=values)
            self._result = PreviewResult(*self._scope, self.settings)
            self._idle.start()
        return self._result

    def change(self, **fields: Any) -> None:
        self.settings, self._result = replace(self.settings, **fields), None
        self.changed.emit()

    def use_enhancer(self, name: str) -> None:
        self.auto = True
        self.change(enhancer=name, enhancer_values={})

    def use_threshold(self, name: str) -> None:
        """Choose a threshold. The manual one starts where the last one was."""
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
        """Store the region in place of the ROI that it was found in, or as a new finding."""
        document, editor = self.document, self._editor
        if not (document and self.settings.threshold and (result := self.result)):
            return False
        self._canvas.gestures.abandon()
        target = document.selected if result.scope.roi else None
        reader, frame = document.reading.reader, result.scope.image.frame
        method = result.settings.method

        def store(outline: Outline) -> None:
            fields: dict[str, Any] = {
                "outline": outline,
                "origin": Origin.THRESHOLD,
                "method": method,
            }
            if document.reading.reader != reader or document.shown_frame != frame:
                return
            if target and document.reading.finding(target.id):
                editor.change(document, target, "Accept region", **fields)
            else:
                editor.add(document, self._session.as_drawn(Finding(**fields)), "Accept region")
            self.switch_off()

        arguments = (result.scope, result.fit, result.settings)
        self._session.jobs.start(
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
        allowed = self._session.visibility.items(Content.TOOLS, [self._session.loaded])
        before, self.document = self.document, next(iter(allowed), None)
        if before and before not in self._session.documents:
            self.switch_off()
        scope = self._scope and self._scope[0]
        image = self.document and self.document.image
        if not scope or scope.image is not image or scope.roi is not self._roi():
            self._scope = self._result = None
            self.changed.emit()

    def _refine(self) -> None:
        """Replace the coarse region by the one that Enter would accept, once the user pauses."""
        result = self._result
        if not result or result.fit.cut is None or result.is_full_size:
            return

        def show(mask: Mask) -> None:
            result.region = mask, result.scope.box
            self._canvas.redraw()

        arguments = (result.scope, result.fit, result.settings)
        self._session.jobs.start(
            "Refining",
            preview.full_region,
            *arguments,
            done=show,
            key="refine region",
            owner=self.document,
            quiet=True,
        )
