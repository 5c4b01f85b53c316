"""Presentation mode and figures: nothing on screen or on paper says who the patient is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.figures import save_figure
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.progress import Progress, silent

_LARGE_TYPE = 1.3
_FIGURE_SIDE = 2400
_SEARCHING = "Looking for burned-in text"


def _find_text(images: Sequence[Mammogram], progress: Progress) -> None:
    for done, image in enumerate(images):
        progress(done / len(images), "")
        _ = image.blanking


class Presenter:
    """Switches presentation mode, finds the burned-in text that it blanks, and saves figures."""

    def __init__(self, session: Session, canvas: ViewportGrid, window: MainWindow) -> None:
        self._session, self._canvas, self._window = session, canvas, window
        self._searching = False
        self._failed: WeakSet[Mammogram] = WeakSet()
        canvas.grey_filters.append(lambda viewport, raster, greys: self._search(raster.image))
        canvas.badges.append(self._badge)
        session.closing.connect(lambda: self._scale(1) if session.visibility.presenting else None)

    def present(self, presenting: bool) -> None:
        self._session.set_visibility(presenting=presenting)
        self._scale(_LARGE_TYPE if presenting else 1)

    def export_figure(self, path: Path) -> None:
        def save(_: None) -> None:
            self.save_figure(path)
            self._window.notify("The figure is saved")

        self._session.jobs.start(_SEARCHING, _find_text, self._unsearched(), done=save)

    def save_figure(self, path: Path) -> None:
        """The hanging as presentation mode would show it, without handles or pointer."""
        _find_text(self._unsearched(), silent)
        canvas, session = self._canvas, self._session
        places = {viewport: viewport.geometry() for viewport in canvas.viewports}
        for viewport, place in places.items():
            if viewport.parent() is not canvas:
                place.translate(canvas.width(), 0)
        width = max(place.right() for place in places.values()) + 1
        height = max(place.bottom() for place in places.values()) + 1
        ratio = max(1, round(_FIGURE_SIDE / max(width, height)))
        figure = QImage(width * ratio, height * ratio, QImage.Format.Format_RGB32)
        figure.setDevicePixelRatio(ratio)
        figure.fill(Qt.GlobalColor.black)
        usual, session.visibility = session.visibility, replace(session.visibility, presenting=True)
        try:
            with QPainter(figure) as painter:
                painter.setFont(canvas.font())
                for viewport, place in places.items():
                    painter.save()
                    painter.translate(place.topLeft())
                    viewport.paint_figure(painter, ratio)
                    painter.restore()
        finally:
            session.visibility = usual
        figure.setDevicePixelRatio(1)
        save_figure(figure, path)

    def _scale(self, factor: float) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        theme.scale_type(app, factor)
        self._window.panels.setMinimumWidth(round(310 * (1 + 0.8 * (factor - 1))))

    def _badge(self, viewport: Viewport) -> str:
        image = viewport.document and viewport.document.picture
        if not (image and self._session.visibility.presenting):
            return ""
        if not image.blanking_is_known:
            return "Cannot be searched for text" if image in self._failed else f"{_SEARCHING}…"
        return "Text on the breast is blanked" if image.blanking.lettering.any() else ""

    def _unsearched(self) -> list[Mammogram]:
        images = (view.document and view.document.picture for view in self._canvas.viewports)
        return [image for image in images if image and not image.blanking_is_known]

    def _search(self, image: Mammogram) -> None:
        """Search one image at a time. The repaint at its end asks for the next one in view."""

        def ended() -> None:
            self._searching = False
            self._canvas.redraw()

        wanted = self._session.visibility.presenting and not image.blanking_is_known
        if wanted and not self._searching and image not in self._failed:
            self._searching = True
            self._session.jobs.start(
                _SEARCHING,
                _find_text,
                [image],
                failed=lambda _: self._failed.add(image),
                ended=ended,
                quiet=True,
            )
