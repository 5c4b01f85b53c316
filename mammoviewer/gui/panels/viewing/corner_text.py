"""Text and scale bar on the image, on the side away from the chest wall."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QObject, QRectF, QSettings, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.canvas.camera import Edge
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme
from mammoviewer.reading import corner_text
from mammoviewer.reading.corner_text import CornerLine

_MARGIN = 8
_WORDS = Qt.TextFlag.TextWordWrap
_PLATE = QColor(0, 0, 0, 175)
_STYLES = {
    "view": ("#ffffff", 1.6),
    "unknown": (theme.MUTED, 1.0),
    "warning": (theme.WARNING, 1.0),
    "frame": ("#ffffff", 1.0),
    "detail": (theme.MUTED, 0.9),
}
"""Each role's colour and relative size."""


class CornerText(QObject):
    """The layer that writes in the viewports' corners, and its switch."""

    def __init__(
        self,
        commands: Commands,
        canvas: ViewportGrid,
        navigator: StudyNavigator,
        settings: QSettings,
    ) -> None:
        super().__init__(canvas)
        self._canvas, self._navigator, self._settings = canvas, navigator, settings
        self.shown = bool(settings.value("view/text", True, bool))
        add = commands.section("View", 301)
        add("view.text", "Corner text", self._show, "T", checked=self.shown)
        canvas.add_layer(self._paint, 90, mark=False)

    @property
    def _detailed(self) -> bool:
        """Tiles fill the corners with tissue, which a pass must not leave covered."""
        return self.shown and self._canvas.navigation.tile is None

    def top_lines(self, viewport: Viewport) -> list[CornerLine]:
        document, hanging = viewport.document, self._navigator.hanging
        assert document and document.image
        record, visibility = document.record, self._canvas.session.visibility
        earlier = hanging is not None and not hanging.is_latest
        # That there is a later study is a fact of the project, which a quiz hides.
        prior = viewport.slot.prior or any(visibility.items(Content.PROJECT, [earlier]))
        mirrored = viewport.orientation != record.header.orientation
        badges = [badge(viewport) for badge in self._canvas.badges]
        if hanging and hanging.under_another_name(record):
            badges.insert(0, "UNDER ANOTHER NAME")
        lines = corner_text.image_lines(
            record, document.image, visibility, prior=prior, mirrored=mirrored, badges=badges
        )
        if self._detailed:
            lines += corner_text.identity_lines(record, visibility, prior=prior)
        return lines

    def _show(self, shown: bool) -> None:
        self.shown = shown
        self._settings.setValue("view/text", shown)
        self._canvas.redraw()

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        document, edge = viewport.document, viewport.edge
        assert document and document.image
        header = document.record.header
        area = QRectF(viewport.rect()).adjusted(_MARGIN, _MARGIN - 3, -_MARGIN, -_MARGIN + 3)
        left = edge is Edge.RIGHT or (edge is Edge.CENTRE and header.side != "L")
        side = Qt.AlignmentFlag.AlignLeft if left else Qt.AlignmentFlag.AlignRight
        # A reader who has zoomed in can pan the breast from under the text.
        side_by_side = self._canvas.navigation.fitted and len(self._canvas.viewports) > 1
        covers = viewport.covers_breast if side_by_side else lambda _: False
        top = side | Qt.AlignmentFlag.AlignTop
        plates = _write(painter, area, top, self.top_lines(viewport), covers)
        if self._detailed:
            length, caption = corner_text.scale_bar(header.spacing, viewport.scale)
            zoom = viewport.scale * viewport.devicePixelRatioF()
            lines = [CornerLine(caption)]
            lines += corner_text.display_lines(document.image.greyscale, document.look, zoom)
            if viewport.height() > 450:
                lines += map(CornerLine, reversed(header.technique))
            bottom = side | Qt.AlignmentFlag.AlignBottom
            if below := _write(painter, area.adjusted(0, 0, 0, -8), bottom, lines, covers):
                start = area.left() if left else area.right() - length
                _draw_bar(painter, start, area.bottom() - 3, length)
                plates += below
        if plates != viewport.reserved:
            viewport.reserved = plates
            viewport.update()


def _draw_bar(painter: QPainter, x: float, y: float, length: float) -> None:
    ticks = [QLineF(end, y - 4, end, y) for end in (x, x + length)]
    for pen in (QPen(QColor(0, 0, 0), 3), QPen(QColor(theme.MUTED), 1)):
        painter.setPen(pen)
        painter.drawLines([QLineF(x, y, x + length, y), *ticks])


def _write(
    painter: QPainter,
    area: QRectF,
    corner: Qt.AlignmentFlag,
    lines: list[CornerLine],
    covers: Callable[[QRectF], bool],
) -> list[QRectF]:
    """Write lines from a corner of `area` inwards, and return the plate behind each.

    They end at the first detail whose plate `covers` something.
    """
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    base, area, plates = painter.font(), QRectF(area), []
    for text, role in lines:
        colour, size = _STYLES[role]
        font = QFont(base)
        font.setPointSizeF(base.pointSizeF() * size)
        font.setBold(size > 1)
        painter.setFont(font)
        too_long = painter.boundingRect(area, corner | _WORDS, text).width() > area.width()
        flags = corner | (Qt.TextFlag.TextWrapAnywhere if too_long else _WORDS)
        plate = painter.boundingRect(area, flags, text).adjusted(-3, 0, 3, 0)
        if role == "detail" and covers(plate):
            break
        plates.append(plate)
        painter.fillRect(plate, _PLATE)
        painter.setPen(QColor(colour))
        height = painter.drawText(area, flags, text).height()
        if corner & Qt.AlignmentFlag.AlignTop:
            area.adjust(0, height, 0, 0)
        else:
            area.adjust(0, 0, 0, -height)
    painter.setFont(base)
    return plates
