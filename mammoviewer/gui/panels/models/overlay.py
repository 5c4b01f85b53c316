"""The layer that draws the stored results on each view."""

from dataclasses import replace

from PySide6.QtGui import QPainter

from mammoviewer.gui.canvas.predictions import paint_caption, paint_map, paint_shapes
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets import theme

_STALE_OPACITY = 0.35


def paint_results(
    predictions: PredictionService, marks: MarkReview, painter: QPainter, viewport: Viewport
) -> None:
    """Every result shows its score and marks. Maps and outlines are the current model's only."""
    document, opacity = viewport.document, predictions.opacity
    assert document
    growing, current = predictions.growing(document), predictions.current(document)
    model = current.prediction.model if current and not growing else None
    if growing:
        painter.setOpacity(opacity)
        paint_map(painter, viewport, growing)
    drawn = [(s, predictions.staleness(document, s)) for s in predictions.drawn(document)]
    for stored, stale in drawn:
        painter.setOpacity(opacity * (_STALE_OPACITY if stale else 1))
        for shown in stored.prediction.maps if stored.prediction.model == model else ():
            paint_map(painter, viewport, shown)
    taken = 0
    for stored, stale in drawn:
        prediction = replace(stored.prediction, marks=marks.drawn(document, stored.prediction))
        colour, words = theme.MUTED if stale else theme.MODEL, stale or prediction.headline
        if stored.study:
            words = f"Study. {words}"
        if prediction.model == model:
            figure = prediction.performance.partition(" (")[0].partition(" on ")[0]
            lines = [words, f"Model {prediction.model}", figure]
        else:
            prediction = replace(prediction, outlines=())
            lines = [words and f"{words} ({prediction.model})"]
        painter.setOpacity(opacity)
        paint_shapes(painter, viewport, prediction, colour)
        painter.setOpacity(1)
        if lines := [*filter(None, lines)]:
            beside = (stored.region, *prediction.outlines) if stored.region else ()
            taken += paint_caption(painter, viewport, lines, colour, beside, taken)
