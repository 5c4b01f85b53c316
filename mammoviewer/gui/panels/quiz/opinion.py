"""What the shipped models say of an answered case. It is shown, and not stored."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import UserError
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.predictions import paint_shapes
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.models.card_text import performance_in_words
from mammoviewer.models.library import card_of, default_model
from mammoviewer.teaching import quiz


class Opinion(QObject):
    """The shipped detectors' marks on a case, and the classifier's score for each true mass."""

    changed = Signal()

    def __init__(
        self, session: Session, canvas: ViewportGrid, predictions: PredictionService
    ) -> None:
        super().__init__(session)
        self._session, self._canvas, self._predictions = session, canvas, predictions
        self.marks: dict[int, Prediction] = {}
        self._lines: list[str] = []
        self._refused: dict[str, list[str]] = {}
        """By reason, the views that a model refused."""
        self._figures: dict[str, str] = {}
        self._waiting = 0
        canvas.add_layer(self._paint, 40)

    def words(self) -> str:
        lines = list(dict.fromkeys(self._lines))
        lines += [
            f"{', '.join(dict.fromkeys(views))}: {why}" for why, views in self._refused.items()
        ]
        if self.marks:
            count = sum(len(prediction.marks) for prediction in self.marks.values())
            lines.insert(0, f"The detectors' marks, dashed on the image: {count or 'none'}")
        lines += [
            f"{model}: {performance_in_words(figure)}"
            for model, figure in self._figures.items()
            if figure
        ]
        return "\n".join(lines + ["Working…"] * bool(self._waiting)) or "No model judges this case."

    def clear(self) -> None:
        self._session.jobs.cancel_owned(self)
        self.marks, self._lines, self._figures, self._waiting = {}, [], {}, 0
        self._refused = {}
        self._canvas.redraw()

    def ask(self, attempt: quiz.Attempt, case: tuple[int, ...]) -> None:
        """The detectors look at each view, and the classifier judges each true mass."""
        self.clear()
        project = self._session.project
        for image in project.images.many(case):
            self._start("detect", image, None)
            self._start("calcifications", image, None)
            for finding in quiz.truth_of(project, attempt.truth, image.id).findings:
                if finding.outline and finding.kind in (Kind.MASS, Kind.UNSPECIFIED):
                    self._start("malignancy", image, finding)

    def _start(self, task: str, image: ImageRecord, finding: Finding | None) -> None:
        try:
            model = default_model(task)
        except UserError:
            return
        self._waiting += 1
        take = partial(self._take, image, finding, card_of(model).cut_off)
        self._predictions.ask(model, image, finding, take, self)

    def _take(
        self,
        image: ImageRecord,
        finding: Finding | None,
        cut_off: float,
        prediction: Prediction | Exception,
    ) -> None:
        self._waiting -= 1
        view = image.header.label or "This view"
        if isinstance(prediction, Exception):
            why = str(prediction).removeprefix(f"{image.path}: ")
            self._refused.setdefault(why, []).append(view)
        else:
            self._figures[prediction.model] = prediction.performance
            if finding is None:
                marks = tuple(mark for mark in prediction.marks if mark.score >= cut_off)
                earlier = self.marks[image.id].marks if image.id in self.marks else ()
                self.marks[image.id] = replace(prediction, marks=earlier + marks)
            else:
                self._lines.append(f"{view}, true lesion. {prediction.headline}")
        self._canvas.redraw()
        self.changed.emit()

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        prediction = self.marks.get(document.record.id) if document else None
        if document and prediction and document.shown_frame == document.record.header.middle_frame:
            paint_shapes(painter, viewport, prediction, theme.MODEL)
