"""What the shipped models say of an answered case. It is shown, and not stored."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.classify.overlay import paint_shapes
from mammoviewer.gui.panels.classify.results import verdict
from mammoviewer.gui.panels.classify.shelf import JOBS
from mammoviewer.gui.panels.masses.detection import USUAL_CUT_OFF
from mammoviewer.gui.widgets import theme
from mammoviewer.teaching import quiz


class Opinion(QObject):
    changed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._bench = bench
        self.marks: dict[int, Prediction] = {}
        self._lines: list[str] = []
        self._figures: dict[str, str] = {}
        self._waiting = 0
        bench.canvas.add_layer(self._paint, 40)

    def words(self) -> str:
        lines = list(self._lines)
        if self.marks:
            count = sum(len(said.marks) for said in self.marks.values())
            lines.insert(0, f"Marks for masses, dashed on the image: {count or 'none'}")
        lines += [f"{model}: {figure}" for model, figure in self._figures.items() if figure]
        return "\n".join(lines + ["Working…"] * bool(self._waiting)) or "No model judges this case."

    def clear(self) -> None:
        self._bench.jobs.cancel_owned(self)
        self.marks, self._lines, self._figures, self._waiting = {}, [], {}, 0
        self._bench.canvas.redraw()

    def ask(self, attempt: quiz.Attempt, case: tuple[int, ...]) -> None:
        """The detector looks at each view, and the classifier judges each true mass."""
        self.clear()
        project = self._bench.session.project
        for image in project.images.many(case):
            self._start("detect", image, None)
            for finding in quiz.truth_of(project, attempt.truth, image.id).findings:
                if finding.outline and finding.kind in (Kind.MASS, Kind.UNSPECIFIED):
                    self._start("malignancy", image, finding)

    def _start(self, task: str, image: ImageRecord, finding: Finding | None) -> None:
        from mammoviewer.models.library import default_model

        try:
            model = default_model(task)
        except UserError:
            return
        self._waiting += 1
        self._bench.jobs.start(
            "Asking the model",
            JOBS + "predict_image",
            model,
            image,
            finding.frame if finding else image.header.middle_frame,
            finding,
            done=lambda results: self._take(image, finding, results[0].prediction),
            failed=partial(self._take, image, finding),
            owner=self,
        )

    def _take(
        self, image: ImageRecord, finding: Finding | None, said: Prediction | Exception
    ) -> None:
        self._waiting -= 1
        view = image.header.label or "This view"
        if isinstance(said, Exception):
            self._lines.append(f"{view}: {str(said).removeprefix(f'{image.path}: ')}")
        else:
            self._figures[said.model] = said.performance
            if finding is None:
                marks = tuple(mark for mark in said.marks if mark.score >= USUAL_CUT_OFF)
                self.marks[image.id] = replace(said, marks=marks)
            else:
                self._lines.append(f"{view}, true lesion. {verdict(said)}")
        self._bench.canvas.redraw()
        self.changed.emit()

    def _paint(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        said = self.marks.get(document.record.id) if document else None
        if document and said and document.shown_frame == document.record.header.middle_frame:
            paint_shapes(painter, viewport, said, theme.MODEL)
