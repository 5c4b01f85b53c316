"""What the window says of an imported CAD result: on the image, and in the Models panel."""

from PySide6.QtWidgets import QWidget

from mammoviewer.domain import cad
from mammoviewer.domain.prediction import Prediction
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.widgets.controls import choice, column, flush, label, refill


def cad_badge(
    predictions: PredictionService, marks: MarkReview, canvas: ViewportGrid, viewport: Viewport
) -> str:
    """While the marks are off, it does not give away whether there are any."""
    if (document := viewport.document) is None:
        return ""
    results = sorted(predictions.cad_results(document), key=lambda result: result.model)
    if results and not (predictions.shown and canvas.marks_shown):
        return "CAD available: off"
    outcomes = [
        cad.outcome_of(result, marks.operating_point) + _aside(predictions.letter(document, result))
        for result in results
    ]
    return f"CAD: {'; '.join(outcomes)}" if outcomes else ""


def _aside(letter: str) -> str:
    return letter and f" ({letter})"


class CadView(QWidget):
    """Names the CAD and its outcome, and offers its operating points in place of a cut-off."""

    def __init__(self, marks: MarkReview) -> None:
        super().__init__()
        self._marks = marks
        self.outcome, self.about, self.points = label(), label(role="muted"), choice({})
        self.points.setAccessibleName("Which of the CAD's marks are shown")
        self.points.activated.connect(self._choose)
        self.setLayout(flush(column(self.outcome, self.about, self.points)))

    def present(self, result: Prediction | None) -> None:
        self.setVisible(result is not None)
        if result is None:
            return
        chosen = self._marks.operating_point
        self.outcome.setText(f"{result.model}: {cad.outcome_of(result, chosen)}.")
        self.about.setText(" ".join((*result.notes, result.performance)))
        points = sorted({0, *(mark.operating_point for mark in result.marks)})
        titles = {str(point): f"Optional marks to operating point {point}" for point in points}
        refill(self.points, titles | {"0": "Required marks only"})
        self.points.setCurrentIndex(sum(point <= chosen for point in points) - 1)
        self.points.setVisible(len(points) > 1)

    def _choose(self) -> None:
        self._marks.set_operating_point(int(self.points.currentData()))
