"""A reader's review of a detector's marks: the cut-off, accepting and rejecting."""

from collections import Counter
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain import cad
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.taken_marks import finding_at
from mammoviewer.gui.state.catalogue import MODEL_JOBS, ModelCatalogue, Purpose
from mammoviewer.gui.state.document import Document, Undoable
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.stored_numbers import stored_number
from mammoviewer.models.model_file import USUAL_CUT_OFF
from mammoviewer.models.tasks import task_named
from mammoviewer.project.rejected_marks import RejectedMarks
from mammoviewer.words import counted


class MarkState(Enum):
    """What the reader has done with a mark."""

    OPEN = ""
    TAKEN = "In a finding"
    REJECTED = "Rejected"


class MarkReview(QObject):
    """Which marks are shown, and what has become of each."""

    changed = Signal()

    def __init__(
        self, session: Session, editor: Editor, catalogue: ModelCatalogue, settings: QSettings
    ) -> None:
        super().__init__(session)
        self._session, self._editor = session, editor
        self._catalogue, self._settings = catalogue, settings
        self._rejected: WeakKeyDictionary[Document, RejectedMarks] = WeakKeyDictionary()
        self.operating_point = 0
        """Of imported CAD results. At 0 only their required marks are shown."""
        session.store_changed.connect(self._rejected.clear)

    def default_cut_off(self, model: str) -> float:
        card = self._catalogue.cards.get(model)
        return card.cut_off if card else USUAL_CUT_OFF

    def cut_off(self, model: str) -> float:
        """The least score of this detector's marks that are shown."""
        usual = float(self.default_cut_off(model))
        return stored_number(self._settings, self._setting(model), usual, 0.0, 1.0)

    def set_cut_off(self, model: str, score: float) -> None:
        self._settings.setValue(self._setting(model), score)
        self.changed.emit()

    def set_operating_point(self, point: int) -> None:
        self.operating_point = point
        self.changed.emit()

    def judged(self, document: Document, prediction: Prediction) -> list[tuple[Mark, MarkState]]:
        """The marks that reach the cut-off, or a CAD's operating point, best first."""
        if cad.is_cad(prediction):
            marks = [m for m in prediction.marks if m.operating_point <= self.operating_point]
        else:
            least = self.cut_off(prediction.model)
            marks = [m for m in prediction.marks if m.score >= least]
        return [(mark, self.state(document, mark)) for mark in marks]

    def drawn(self, document: Document, prediction: Prediction) -> tuple[Mark, ...]:
        """A detector's open marks, or all the marks of any other model."""
        if Purpose.of_task(prediction.task) is not Purpose.DETECT:
            return prediction.marks
        judged = self.judged(document, prediction)
        return tuple(mark for mark, state in judged if state is MarkState.OPEN)

    def in_words(self, document: Document, prediction: Prediction) -> str:
        """For a report."""
        if cad.is_cad(prediction):
            outcome = cad.outcome_of(prediction, self.operating_point)
            states = Counter(state.value.lower() for _, state in self.judged(document, prediction))
            decided = ", ".join(f"{count} {state}" for state, count in states.items() if state)
            return outcome[0].upper() + outcome[1:] + (decided and f" ({decided})")
        marks = [
            f"{mark.score:.2f}" + (state.value and f" ({state.value.lower()})")
            for mark, state in self.judged(document, prediction)
        ]
        least = self.cut_off(prediction.model)
        if not marks:
            return f"No mark from {least:.2f}. That does not mean normal."
        return f"{counted(len(marks), 'mark')} from {least:.2f}: {', '.join(marks)}"

    def accept(
        self, document: Document, mark: Mark, detector: str, added: Callable[[Finding], object]
    ) -> None:
        """Add a finding of the mark's kind."""
        frame, add = document.shown_frame, self._editor.adder(document, "Accept mark")

        def done(outline: Outline, method: str) -> None:
            if document.shown_frame != frame or not finding_at(document.reading, frame, mark):
                add(finding := Finding(outline, mark.kind, origin=Origin.MODEL, method=method))
                added(finding)

        if self.state(document, mark) is MarkState.REJECTED:
            self._rejecting(document, mark, False)("")
        outline_mark(
            self._session.jobs, self._catalogue, document.record, frame, mark, detector, done
        )

    def set_rejected(self, document: Document, mark: Mark, rejected: bool) -> None:
        action = "Reject mark" if rejected else "Restore mark"
        self._editor.record(document.history, action, self._rejecting(document, mark, rejected)(""))

    def _rejecting(self, document: Document, mark: Mark, rejected: bool) -> Undoable:
        place = mark, document.shown_frame, document.reading.reader.id
        image_id = document.record.id

        def store(rejected: bool, action: str) -> Undoable:
            RejectedMarks(self._session.project.database, image_id).set(*place, rejected)
            self._rejected.clear()
            self.changed.emit()
            return partial(store, not rejected)

        return partial(store, rejected)

    def state(self, document: Document, mark: Mark) -> MarkState:
        reading, frame = document.reading, document.shown_frame
        if finding_at(reading, frame, mark):
            return MarkState.TAKEN
        if document not in self._rejected:
            database = self._session.project.database
            self._rejected[document] = RejectedMarks(database, document.record.id)
        rejected = self._rejected[document].has(mark, frame, reading.reader.id)
        return MarkState.REJECTED if rejected else MarkState.OPEN

    def _setting(self, model: str) -> str:
        """A model that comes with another default has other scores, and starts from it."""
        return f"cut-offs/{model} {self.default_cut_off(model)}"


def outline_mark(
    jobs: Jobs,
    catalogue: ModelCatalogue,
    record: ImageRecord,
    frame: int,
    mark: Mark,
    detector: str,
    done: Callable[[Outline, str], object],
    **options: Any,
) -> None:
    """Give `done` the mark's own outline, the outliner's or else its ring, and who made that."""
    outliner = catalogue.chosen(Purpose.OUTLINE)
    if mark.outline or outliner is None or mark.kind not in task_named(outliner.task).kinds:
        done(mark.outline or mark.ring(least_radius=1), detector)
        return
    jobs.start(
        "Outlining the mark",
        MODEL_JOBS + "outline",
        *(outliner.path, record, frame, Outline.point(mark.x, mark.y)),
        done=lambda outline: done(outline, f"{detector}, {outliner.name}"),
        **options,
    )
