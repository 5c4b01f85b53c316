"""The layer that draws the stored results on each view."""

from dataclasses import replace

from PySide6.QtGui import QPainter

from mammoviewer.domain.prediction import OCCLUSION
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.canvas.predictions import paint_captions, paint_map, paint_shapes, ring_of
from mammoviewer.gui.canvas.tags import is_small
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.models.result_view import result_title
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets import theme

_STALE_OPACITY = 0.35


def paint_results(
    predictions: PredictionService,
    marks: MarkReview,
    lesions: LesionEditor,
    study: StudyDisplay,
    painter: QPainter,
    viewport: Viewport,
) -> None:
    """Every result shows its answer and marks. Maps and outlines are the current model's only.

    The marks' scores and the models' test figures are in the panel.
    """
    document, opacity = viewport.document, predictions.opacity
    assert document
    growing, current = predictions.growing(document), predictions.current(document)
    model = current.prediction.model if current and not growing else None
    drawn = [(s, predictions.staleness(document, s)) for s in predictions.drawn(document)]
    open_marks = [marks.drawn(document, stored.prediction) for stored, _ in drawn]
    clear = [ring_of(viewport, mark) for own in open_marks for mark in own]
    clear += [outline for stored, _ in drawn for outline in stored.prediction.tracings]
    if growing:
        painter.setOpacity(opacity)
        paint_map(painter, viewport, growing, clear)
    for stored, stale in drawn:
        painter.setOpacity(opacity * (_STALE_OPACITY if stale else 1))
        # An occlusion map was asked for, and is about the lesion itself.
        spared = None if OCCLUSION in stored.prediction.details else clear
        for shown in stored.prediction.maps if stored.prediction.model == model else ():
            paint_map(painter, viewport, shown, spared)
    painter.setOpacity(opacity)
    captions = []
    for (stored, stale), own in zip(drawn, open_marks, strict=True):
        prediction, colour = stored.prediction, theme.MUTED if stale else theme.MODEL
        in_front = prediction.model == model
        shapes = prediction if in_front else replace(prediction, outlines=())
        own = () if study.repeats(stored) else own
        paint_shapes(
            painter, viewport, shapes, colour, own, predictions.letter(document, prediction)
        )
        detected = Purpose.of_task(prediction.task) is Purpose.DETECT
        words = stale or ("" if detected else prediction.headline)
        if words and (in_front or not is_small(painter)):
            captions.append((f"{result_title(document, stored, lesions)}\n{words}", colour))
    paint_captions(painter, viewport, captions)
