"""The study's result on each view: marks, whether it was searched, and its breast's caption."""

from PySide6.QtGui import QPainter

from mammoviewer.domain.study_result import StudyResult
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import tag_outline
from mammoviewer.gui.canvas.predictions import paint_captions, paint_mark
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.gui.state.marks import MarkReview, MarkState
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.study_marks import breast_values, cluster_size

_ALWAYS_TAGGED = 4


def paint_study_result(
    display: StudyDisplay,
    predictions: PredictionService,
    review: MarkReview,
    canvas: ViewportGrid,
    painter: QPainter,
    viewport: Viewport,
) -> None:
    document = viewport.document
    assert document
    if (result := display.result_on(document.record)) is None:
        return
    painter.setOpacity(predictions.opacity)
    side = document.record.header.side
    if (caption := _caption(result, side)) and viewport is _captioned(display, canvas, side):
        paint_captions(painter, viewport, [(caption, theme.MODEL)], needed=True)
    marks = display.marks()
    here = [
        each
        for each in marks
        if (each.record.id, each.stored.frame) == (document.record.id, document.shown_frame)
        and review.state(document, each.mark) is MarkState.OPEN
    ]
    for place, each in enumerate(here):
        colour = theme.SELECTED if each.mark is display.chosen else theme.MODEL
        ring = paint_mark(painter, viewport, each.mark, colour)
        others = [other.view for other in marks if other.name == each.name and other is not each]
        title = " ↔ ".join((each.name, *others))
        text = "\n".join(filter(None, (title, cluster_size(each.mark))))
        needed = place < _ALWAYS_TAGGED
        tag_outline(painter, viewport.transform, ring, text, colour, short=title, needed=needed)


def study_badge(display: StudyDisplay, viewport: Viewport) -> str:
    """A view without marks must not pass for one in which nothing was found."""
    if not (viewport.document and display.wanted):
        return ""
    if not display.shown:
        return "" if viewport.slot.prior else "Result not ready…"
    record = viewport.document.record
    if (result := display.result_on(record)) is None:
        return "Not searched: another study"
    parts = sum(stored.image_id == record.id for stored in display.results) - 1
    return result.not_searched and f"Not {'fully ' * bool(parts)}searched: {result.not_searched}"


def _captioned(display: StudyDisplay, canvas: ViewportGrid, side: str | None) -> Viewport | None:
    """The one view that speaks for a breast: the first on screen, if possible a searched one."""
    views = [
        (bool(result.not_searched), place, view)
        for place, view in enumerate(canvas.viewports)
        if view.document and view.document.record.header.side == side
        if (result := display.result_on(view.document.record))
    ]
    return min(views)[2] if views else None


def _caption(result: StudyResult, side: str | None) -> str:
    breast = result.breast(side)
    if breast is None or breast.suspicion is None:
        return ""
    return "\n".join(filter(None, (breast_values(breast).capitalize(), breast.basis)))
