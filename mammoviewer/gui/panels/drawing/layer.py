"""The reader's findings on the image."""

from PySide6.QtGui import QPainter

from mammoviewer.domain.measure import size_of, unit
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.gui.canvas.painting import draw_outline, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.header import Spacing

_MOST_TAGS = 30


def paint_findings(painter: QPainter, viewport: Viewport) -> None:
    document, transform = viewport.document, viewport.transform
    assert document
    spacing = document.record.header.spacing
    numbers = {finding.id: number for number, finding in enumerate(document.reading.findings, 1)}
    placed = document.placed()
    for finding in placed:
        assert finding.outline
        selected = finding.id == document.selected_id and viewport is viewport.canvas.active
        colour = theme.SELECTED if selected else theme.FINDING
        draw_outline(painter, transform, finding.outline, colour)
        if selected or len(placed) <= _MOST_TAGS:
            # Measuring a polygon at every move of a drag would slow the drag.
            dragged = document.draft and finding.outline.shape is Shape.POLYGON
            size = _axes(finding.outline, spacing) if selected and not dragged else ""
            text = f"{numbers[finding.id]}  {size}".strip()
            tag_outline(painter, transform, finding.outline, text, colour)
    if document.draft and document.selected is None:
        draw_outline(painter, transform, document.draft, theme.SELECTED)
        tag_outline(
            painter, transform, document.draft, _axes(document.draft, spacing), theme.SELECTED
        )


def _axes(outline: Outline, spacing: Spacing | None) -> str:
    if outline.shape is Shape.POINT:
        return ""
    size, digits = size_of(outline, spacing), 1 if spacing else 0
    return f"{size.long_axis:.{digits}f} × {size.short_axis:.{digits}f} {unit(spacing)}"
