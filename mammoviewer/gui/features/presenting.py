"""Presentation mode and figures: nothing on screen or on paper says who the patient is."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication, QDialog

from mammoviewer.gui import theme
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.figures import ask_figure_path, save_figure

_LARGE_TYPE = 1.3
_FIGURE_SIDE = 2400


def install(bench: Bench) -> None:
    presenter = bench.parts["presenter"] = Presenter(bench)
    add = bench.commands.add
    add(
        "teach.present",
        "Presentation mode",
        presenter.present,
        menu="Teach",
        order=0,
        key="F5",
        icon="presentation",
        toolbar=True,
        checked=False,
    )
    add(
        "file.figure",
        "Export the view as a figure…",
        presenter.ask_figure,
        menu="File",
        order=390,
        key="Ctrl+Shift+E",
        enabled=lambda: bench.document,
    )


class Presenter:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        bench.stage.retouchers.append(self._blank_surroundings)
        bench.closing.connect(lambda: self._scale(1) if bench.session.presenting else None)

    def present(self, presenting: bool) -> None:
        window = self._bench.window
        if presenting:
            # A dialog that was filled before now may show names.
            for dialog in window.findChildren(QDialog):
                if not dialog.property("anonymous"):
                    dialog.close()
        window.banner.conceal(presenting)
        window.job_status.concealed = presenting
        self._bench.session.set_mode(presenting=presenting)
        self._scale(_LARGE_TYPE if presenting else 1)

    def ask_figure(self) -> None:
        if path := ask_figure_path(self._bench.window, self._bench.folder()):
            self.save_figure(path)
            self._bench.notify("The figure is saved")

    def save_figure(self, path: Path) -> None:
        """The hanging as presentation mode would show it, without handles or pointer."""
        stage, session = self._bench.stage, self._bench.session
        places = {viewport: viewport.geometry() for viewport in stage.viewports}
        for viewport, place in places.items():
            if viewport.parent() is not stage:
                place.translate(stage.width(), 0)
        width = max(place.right() for place in places.values()) + 1
        height = max(place.bottom() for place in places.values()) + 1
        ratio = max(1, round(_FIGURE_SIDE / max(width, height)))
        figure = QImage(width * ratio, height * ratio, QImage.Format.Format_RGB32)
        figure.setDevicePixelRatio(ratio)
        figure.fill(Qt.GlobalColor.black)
        was_presenting, session.presenting = session.presenting, True
        try:
            with QPainter(figure) as painter:
                painter.setFont(stage.font())
                for viewport, place in places.items():
                    painter.save()
                    painter.translate(place.topLeft())
                    viewport.paint_figure(painter, ratio)
                    painter.restore()
        finally:
            session.presenting = was_presenting
        figure.setDevicePixelRatio(1)
        save_figure(figure, path)

    def _scale(self, factor: float) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        theme.scale_type(app, factor)
        self._bench.window.panels.setMinimumWidth(round(310 * (1 + 0.8 * (factor - 1))))

    def _blank_surroundings(
        self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]
    ) -> None:
        if self._bench.session.presenting:
            greys *= raster.sample(raster.image.text_free_mask, raster.image.box)
