"""Text and scale bar on the image, on the side away from the chest wall."""

import math

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from mammoviewer.domain.measure import basis, unit
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.camera import Edge
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme

_MARGIN = 8
_PLATE = QColor(0, 0, 0, 175)
_Line = tuple[str, str, float]
"""Text, colour and relative size."""


def install(bench: Application) -> None:
    corners = bench.parts["corners"] = Corners(bench)
    bench.commands.add(
        "view.text",
        "Corner text",
        corners.show,
        menu="View",
        order=301,
        key="T",
        checked=corners.shown,
    )
    bench.canvas.add_layer(corners.paint, 90, mark=False)


class Corners:
    def __init__(self, bench: Application) -> None:
        self._bench = bench
        self.shown = bool(bench.settings.value("view/text", True, bool))

    def show(self, shown: bool) -> None:
        self.shown = shown
        self._bench.settings.setValue("view/text", shown)
        self._bench.canvas.redraw()

    def top_lines(self, viewport: Viewport) -> list[_Line]:
        """Side, view and warnings are always shown; identity only with the corner text."""
        document, case = viewport.document, self._bench.navigator.hanging
        assert document and document.image
        header, presenting = document.record.header, self._bench.session.presenting
        lines = [
            (header.label, "#ffffff", 1.6)
            if header.label
            else ("Side and view unknown", theme.MUTED, 1.0)
        ]
        prior = viewport.slot.prior or (case is not None and not case.is_latest)
        date = "" if presenting else header.study_date
        warnings = [
            f"PRIOR {date}".strip() if prior else "",
            "SYNTHETIC" if header.synthetic else "",
            "FOR PROCESSING: not for reading" if header.for_processing else "",
            "Colour picture, shown in grey" if document.image.colour else "",
            "Mirrored to hang" if viewport.orientation != header.orientation else "",
            *document.image.notices,
            *(badge(viewport) for badge in self._bench.canvas.badges),
        ]
        lines += [(text, theme.WARNING, 1.0) for text in warnings if text]
        if header.frames > 1:
            place = header.frame_order.index(document.image.frame) + 1
            lines.append((f"Frame {place} of {header.frames}", "#ffffff", 1.0))
        if self.shown and not presenting:
            who = header.patient_name or header.patient_id or document.record.name
            identity = (
                who,
                header.patient_id if header.patient_name else "",
                "" if prior else date,
            )
            lines += [(text, theme.MUTED, 0.9) for text in identity if text]
        return lines

    def bottom_lines(self, viewport: Viewport) -> list[_Line]:
        document = viewport.document
        assert document and document.image
        look, greyscale = document.look, document.image.greyscale
        centre, width = greyscale.window(look)
        state = "adjusted" if look.shift or look.stretch else ""
        preset = ", ".join(
            filter(None, (greyscale.voi(look).name, state, "inverted" * look.inverted))
        )
        zoom = viewport.scale * viewport.devicePixelRatioF()
        size = "1:1" if math.isclose(zoom, 1) else f"{zoom:.0%}"
        lines = [f"W {width:.0f}  L {centre:.0f}   {size}", preset]
        if viewport.height() > 450:
            lines += reversed(document.record.header.technique)
        return [(text, theme.MUTED, 0.9) for text in lines]

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        assert viewport.document
        area = QRectF(viewport.rect()).adjusted(_MARGIN, _MARGIN - 3, -_MARGIN, -_MARGIN + 3)
        left = viewport.edge is Edge.RIGHT or (
            viewport.edge is Edge.CENTRE and viewport.document.record.header.side != "L"
        )
        side = Qt.AlignmentFlag.AlignLeft if left else Qt.AlignmentFlag.AlignRight
        _write(painter, area, side | Qt.AlignmentFlag.AlignTop, self.top_lines(viewport))
        if self.shown:
            length, text = _scale_bar(viewport)
            x = area.left() if left else area.right() - length
            y = area.bottom() - 3
            for pen in (QPen(QColor(0, 0, 0), 3), QPen(QColor(theme.MUTED), 1)):
                painter.setPen(pen)
                ticks = [QLineF(end, y - 4, end, y) for end in (x, x + length)]
                painter.drawLines([QLineF(x, y, x + length, y), *ticks])
            lines = [(text, theme.MUTED, 0.9), *self.bottom_lines(viewport)]
            _write(painter, area.adjusted(0, 0, 0, -8), side | Qt.AlignmentFlag.AlignBottom, lines)


def _scale_bar(viewport: Viewport) -> tuple[float, str]:
    """A round length of at most 110 screen pixels."""
    assert viewport.document
    spacing = viewport.document.record.header.spacing
    per_unit = viewport.scale / (spacing.column if spacing else 1)
    power = 10 ** math.floor(math.log10(110 / per_unit))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power * per_unit <= 110)
    return length * per_unit, f"{length:g} {unit(spacing)}, {basis(spacing)}"


def _write(painter: QPainter, area: QRectF, corner: Qt.AlignmentFlag, lines: list[_Line]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    base, area = painter.font(), QRectF(area)
    flags = corner | Qt.TextFlag.TextWordWrap
    for text, colour, size in lines:
        font = QFont(base)
        font.setPointSizeF(base.pointSizeF() * size)
        font.setBold(size > 1)
        painter.setFont(font)
        painter.fillRect(painter.boundingRect(area, flags, text).adjusted(-3, 0, 3, 0), _PLATE)
        painter.setPen(QColor(colour))
        height = painter.drawText(area, flags, text).height()
        area.adjust(
            *((0, height, 0, 0) if corner & Qt.AlignmentFlag.AlignTop else (0, 0, 0, -height))
        )
    painter.setFont(base)
