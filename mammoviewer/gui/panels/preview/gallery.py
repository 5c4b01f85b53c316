"""All enhancers by the paper's three thresholds, to pick from."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QToolButton

from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import label
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.imaging.arrays import Mask
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.reading.preview import GALLERY_THRESHOLDS, GalleryCell, Settings, gallery

_SIDE = 150


def _heading(title: str) -> QLabel:
    """With the technical name on a line of its own."""
    return label(title.replace(" (", "\n("), "heading")


class GalleryDialog(QDialog):
    """A grid of results on the preview's scope, turned as in the viewport."""

    def __init__(self, preview: LivePreview, viewport: Viewport) -> None:
        super().__init__()
        self.setWindowTitle("Gallery: pick a result")
        result, session = preview.result, viewport.canvas.session
        assert result
        self._preview, self._orientation = preview, viewport.orientation
        self.cells: dict[tuple[str, str], QToolButton] = {}
        grid = QGridLayout(self)
        grid.setSpacing(2)
        for across, (name, enhancer) in enumerate(ENHANCERS.items(), 1):
            heading = _heading(enhancer.title)
            heading.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            grid.addWidget(heading, 0, across)
            for down, threshold in enumerate(GALLERY_THRESHOLDS, 1):
                cell = self.cells[name, threshold] = QToolButton()
                cell.setIconSize(QSize(_SIDE, _SIDE))
                cell.setFixedSize(_SIDE + 10, _SIDE + 10)
                grid.addWidget(cell, down, across)
        for down, threshold in enumerate(GALLERY_THRESHOLDS, 1):
            grid.addWidget(_heading(THRESHOLDS[threshold].title), down, 0)
        arguments = (result.scope, result.settings, 2 * _SIDE)
        job = session.jobs.start(
            "Making the gallery", gallery, *arguments, done=self._fill, owner=preview.document
        )
        self.finished.connect(lambda _: job.cancel())
        session.active_changed.connect(self.reject)

    def _fill(self, results: list[GalleryCell]) -> None:
        for settings, greys, mask in results:
            if greys.size:
                cell = self.cells[settings.enhancer, settings.threshold]
                cell.setIcon(self._pixmap(greys, mask))
                cell.clicked.connect(partial(self._pick, settings))

    def _pixmap(self, greys: NDArray[np.uint8], mask: Mask) -> QPixmap:
        greys, inside = (self._orientation.apply(a).astype(np.uint8) for a in (greys, mask))
        scale = 2 * _SIDE / max(greys.shape)
        size = [max(1, round(length * scale)) for length in greys.shape[::-1]]
        rgb = cv2.cvtColor(cv2.resize(greys, size), cv2.COLOR_GRAY2RGB)
        grown = (cv2.resize(inside * 255, size) > 127).view(np.uint8)
        contours, _ = cv2.findContours(grown, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        colour = QColor(theme.PREVIEW)
        cv2.drawContours(
            rgb, contours, -1, (colour.red(), colour.green(), colour.blue()), 2, cv2.LINE_AA
        )
        return QPixmap.fromImage(picture(np.asarray(rgb, np.uint8)))

    def _pick(self, settings: Settings, _: bool = False) -> None:
        self._preview.use_enhancer(settings.enhancer)
        self._preview.use_threshold(settings.threshold)
        self.accept()
