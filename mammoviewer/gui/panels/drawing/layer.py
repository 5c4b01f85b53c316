"""The reader's findings on the image."""

from collections.abc import Mapping

from PySide6.QtGui import QPainter

from mammoviewer.domain.outline import Shape
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.wording import sentence_case
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.canvas.painting import draw_outline, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.captions import axes_caption

_MOST_TAGS = 30


def paint_findings(
    painter: QPainter, viewport: Viewport, lesions: LesionEditor, scheme: LabelScheme
) -> None:
    document, transform = viewport.document, viewport.transform
    assert document
    spacing = document.record.header.spacing
    numbers = lesions.numbers(document)
    placed = document.placed()
    _paint_rest_of_slab(painter, viewport, numbers, scheme)
    for finding in placed:
        assert finding.outline
        selected = finding.id == document.selected_id and viewport.is_active
        colour = theme.SELECTED if selected else scheme.class_of(finding).colour
        draw_outline(painter, transform, finding.outline, colour)
        if selected or len(placed) <= _MOST_TAGS:
            # Measuring a polygon at every move of a drag would slow the drag.
            dragged = document.draft and finding.outline.shape is Shape.POLYGON
            size = axes_caption(finding.outline, spacing) if selected and not dragged else ""
            parts = (str(numbers.get(finding.id, "")), sentence_case(finding.label), size)
            text = "  ".join(filter(None, parts))
            tag_outline(painter, transform, finding.outline, text, colour, needed=selected)
    if document.draft and document.selected is None:
        draw_outline(painter, transform, document.draft, theme.SELECTED)
        text = axes_caption(document.draft, spacing)
        tag_outline(painter, transform, document.draft, text, theme.SELECTED, needed=True)


def _paint_rest_of_slab(
    painter: QPainter, viewport: Viewport, numbers: Mapping[str, int], scheme: LabelScheme
) -> None:
    """A slab shows lesions of its other frames, which must not look unmarked."""
    document = viewport.document
    assert document
    others = set(document.slab.frames if document.slab else ()) - {document.shown_frame}
    for finding in document.reading.findings:
        if finding.outline and finding.frame in others:
            place = document.record.header.frame_order.index(finding.frame) + 1
            text = f"{numbers.get(finding.id, sentence_case(finding.label))}  on frame {place}"
            colour = scheme.class_of(finding).colour
            draw_outline(painter, viewport.transform, finding.outline, colour, width=1)
            tag_outline(painter, viewport.transform, finding.outline, text, colour)
