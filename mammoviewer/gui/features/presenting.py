"""Presentation mode and figures: nothing on screen or on paper says who the patient is."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakSet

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
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.progress import Progress, silent

_LARGE_TYPE = 1.3
_FIGURE_SIDE = 2400
_SEARCHING = "Looking for burned-in text"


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


def _find_text(images: Sequence[Mammogram], progress: Progress) -> None:
    for done, image in enumerate(images):
        progress(done / len(images), "")
        _ = image.blanking


class Presenter:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._searching = False
        self._failed: WeakSet[Mammogram] = WeakSet()
        bench.stage.retouchers.append(self._blank)
        bench.stage.badges.append(self._badge)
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
        self._bench.session.loader.finds_text = presenting
        self._bench.session.set_mode(presenting=presenting)
        self._scale(_LARGE_TYPE if presenting else 1)

    def ask_figure(self) -> None:
        path = ask_figure_path(self._bench, self._bench.window)
        if not path:
            return

        def save(_: None) -> None:
            self.save_figure(path)
            self._bench.notify("The figure is saved")

        self._bench.jobs.start(_SEARCHING, _find_text, self._unsearched(), done=save)

    def save_figure(self, path: Path) -> None:
        """The hanging as presentation mode would show it, without handles or pointer."""
        _find_text(self._unsearched(), silent)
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

    def _blank(self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]) -> None:
        """An image stays black until its text has been found."""
        if not self._bench.session.presenting:
            return
        if raster.image.blanking_is_known:
            greys *= raster.sample(raster.image.text_free_mask, raster.image.box)
        else:
            greys[:] = 0
            self._search(raster.image)

    def _badge(self, viewport: Viewport) -> str:
        image = viewport.document and viewport.document.image
        if not (image and self._bench.session.presenting):
            return ""
        if not image.blanking_is_known:
            return "Cannot be searched for text" if image in self._failed else f"{_SEARCHING}…"
        return "Text on the breast is blanked" if image.blanking.lettering.any() else ""

    def _unsearched(self) -> list[Mammogram]:
        images = (view.document and view.document.image for view in self._bench.stage.viewports)
        return [image for image in images if image and not image.blanking_is_known]

    def _search(self, image: Mammogram) -> None:
        """One at a time: the repaint at its end asks for the next image that is still in view."""

        def ended() -> None:
            self._searching = False
            self._bench.stage.redraw()

        if not self._searching and image not in self._failed:
            self._searching = True
            self._bench.jobs.start(
                _SEARCHING,
                _find_text,
                [image],
                failed=lambda _: self._failed.add(image),
                ended=ended,
                quiet=True,
            )
