"""A reader's review of a detector's marks: the cut-off, accepting and rejecting."""

import math
from collections import Counter
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import shapely
from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain import cad
from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.reading import Reading
from mammoviewer.gui.state.catalogue import MODEL_JOBS, ModelCatalogue, Purpose
from mammoviewer.gui.state.document import Document, Undoable
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.models.model_file import USUAL_CUT_OFF
from mammoviewer.models.tasks import TASKS
from mammoviewer.words import counted

_REJECTED = "rejected-marks"
_Place = list[Any]
"""A rejected mark's x, y, radius and kind. One without a kind is a mass."""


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
        self._rejected: WeakKeyDictionary[Document, dict[str, list[_Place]]] = WeakKeyDictionary()
        self.operating_point = 0
        """Of imported CAD results. At 0 only their required marks are shown."""
        session.store_changed.connect(self._rejected.clear)

    def default_cut_off(self, model: str) -> float:
        card = self._catalogue.cards.get(model)
        return card.cut_off if card else USUAL_CUT_OFF

    def cut_off(self, model: str) -> float:
        """The least score of this detector's marks that are shown."""
        return float(str(self._settings.value(self._setting(model), self.default_cut_off(model))))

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
        """Add a finding of the mark's kind: its own outline, the outliner's, or else its ring."""
        frame, add = document.shown_frame, self._editor.adder(document, "Accept mark")

        def done(outline: Outline, method: str) -> None:
            if document.shown_frame != frame or not finding_at(document.reading, frame, mark):
                add(finding := Finding(outline, mark.kind, origin=Origin.MODEL, method=method))
                added(finding)

        if self.state(document, mark) is MarkState.REJECTED:
            self._store_rejected(document, mark, False)
        outliner = self._catalogue.chosen(Purpose.OUTLINE)
        if mark.outline or outliner is None or mark.kind not in TASKS[outliner.task].kinds:
            done(mark.outline or mark.ring(least_radius=1), detector)
            return
        self._session.jobs.start(
            "Outlining the mark",
            MODEL_JOBS + "outline",
            *(outliner.path, document.record, frame, Outline.point(mark.x, mark.y)),
            done=lambda outline: done(outline, f"{detector}, {outliner.name}"),
        )

    def set_rejected(self, document: Document, mark: Mark, rejected: bool) -> None:
        action = "Reject mark" if rejected else "Restore mark"
        undo = self._store_rejected(document, mark, rejected)
        self._editor.record(document.history, action, undo)

    def _store_rejected(self, document: Document, mark: Mark, rejected: bool) -> Undoable:
        """Kept by place, kind and reader, so that it holds for a later run and another model."""
        before = self._places(document)
        places = [place for place in before if not _covers(place, mark)]
        places += [[mark.x, mark.y, mark.radius, mark.kind]] if rejected else []
        return self._store(document.record.id, _key(document), before, places)

    def _store(
        self, image_id: int, key: str, before: list[_Place], after: list[_Place], action: str = ""
    ) -> Undoable:
        self._session.project.records.put(_REJECTED, key, after, image_id=image_id)
        self._rejected.clear()
        self.changed.emit()
        return partial(self._store, image_id, key, after, before)

    def state(self, document: Document, mark: Mark) -> MarkState:
        if finding_at(document.reading, document.shown_frame, mark):
            return MarkState.TAKEN
        rejected = any(_covers(place, mark) for place in self._places(document))
        return MarkState.REJECTED if rejected else MarkState.OPEN

    def _setting(self, model: str) -> str:
        """A model that comes with another default has other scores, and starts from it."""
        return f"cut-offs/{model} {self.default_cut_off(model)}"

    def _places(self, document: Document) -> list[_Place]:
        if document not in self._rejected:
            records = self._session.project.records
            self._rejected[document] = records.all(_REJECTED, image_id=document.record.id)
        return self._rejected[document].get(_key(document), [])


def holds(outline: Outline, x: float, y: float) -> bool:
    return bool(shapely.contains_xy(to_geometry(outline), x, y))


def _key(document: Document) -> str:
    return f"{document.record.id}/{document.shown_frame}/{document.reading.reader.id}"


def _covers(place: _Place, mark: Mark) -> bool:
    x, y, radius, kind, *_ = *place, Kind.MASS
    return kind == mark.kind and math.dist((x, y), (mark.x, mark.y)) <= radius


def finding_at(reading: Reading, frame: int, mark: Mark) -> Finding | None:
    """The finding that a mark has become. A cluster inside a mass is a finding of its own."""
    for finding in reading.findings:
        if finding.outline and finding.frame == frame:
            alike = (finding.kind is Kind.CALCIFICATION) == (mark.kind is Kind.CALCIFICATION)
            if finding.outline == mark.outline or (
                alike and holds(finding.outline, mark.x, mark.y)
            ):
                return finding
    return None
