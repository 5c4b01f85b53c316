"""The model results of the open images: running, storing, choosing and accepting them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Refusal, UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.runs import Runs
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.state.document import Document
from mammoviewer.project.database import StoreError
from mammoviewer.project.predictions import (
    StoredPrediction,
    predictions_of,
    remove_prediction,
    store_prediction,
)
from mammoviewer.project.results import staleness, standing_findings

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card


def verdict(said: Prediction) -> str:
    """Such as `Score for malignant: 0.43`."""
    if said.score is None:
        return said.label
    if len(said.probabilities) == 2:
        return f"Score for {list(said.probabilities)[1]}: {said.score:.2f}"
    if said.task == "density":
        return f"Density {said.label}: {said.score:.2f}"
    return f"{said.label.capitalize() or 'Score'}: {said.score:.2f}"


@dataclass
class ImageResults:
    stored: dict[str, StoredPrediction] = field(default_factory=dict)
    unstored: set[str] = field(default_factory=set)
    """Keys of results that the project would not take."""
    others: list[Finding] = field(default_factory=list)
    """The other readers' findings."""
    picked: str = ""
    problems: dict[tuple[str, str], Exception] = field(default_factory=dict)
    """Why a run gave no result, by its model and its finding's id."""

    def problem_of(self, model: str) -> Exception | None:
        return next((e for (name, _), e in reversed(self.problems.items()) if name == model), None)

    def forget_problems(self, model: str) -> None:
        self.problems = {key: error for key, error in self.problems.items() if key[0] != model}


class Results(QObject):
    changed = Signal()

    def __init__(self, bench: Application, shelf: Shelf) -> None:
        super().__init__(bench)
        self._bench, self._session, self._shelf = bench, bench.session, shelf
        self._images: WeakKeyDictionary[Document, ImageResults] = WeakKeyDictionary()
        self.hidden = bool(bench.settings.value("models/hidden", False, bool))
        self.opacity = float(str(bench.settings.value("models/opacity", 0.8)))
        self.adjusters: list[Callable[[Document, Prediction], Prediction]] = []
        """Each may change what is drawn of a result, such as which marks."""
        self.describers: dict[str, Callable[[Document, Prediction], str]] = {}
        """For a task whose results a panel of its own shows: the words for what it shows."""
        self._selected: tuple[int, str | None] | None = None
        self.runs = Runs(bench)
        self.runs.changed.connect(self._announce)
        self.runs.progressed.connect(self.changed)
        self._session.store_changed.connect(self._reread)
        self._session.reader_changed.connect(self._reread)
        self._session.roi_changed.connect(self._follow_selection)
        self._session.visibility_changed.connect(self._announce)
        self._session.document_changed.connect(self._note_seen)
        for document in self._session.documents:
            self._note_seen(document)

    def of(self, document: Document) -> ImageResults:
        if document not in self._images:
            self._images[document] = ImageResults()
            self._read(document)
        return self._images[document]

    def visible(self, document: Document) -> bool:
        return not self.hidden and not self._session.withholds(document)

    def listed(self, document: Document) -> list[StoredPrediction]:
        """Those of the shown frame, the latest first."""
        found = (s for s in self.of(document).stored.values() if s.frame == document.shown_frame)
        return sorted(found, key=lambda stored: stored.time, reverse=True)

    def current(self, document: Document) -> StoredPrediction | None:
        """The one that the panel describes. None of a model that has just failed stands in."""
        state = self.of(document)
        listed = [s for s in self.listed(document) if not state.problem_of(s.prediction.model)]
        return next((s for s in listed if s.key == state.picked), listed[0] if listed else None)

    def drawn(self, document: Document) -> list[StoredPrediction]:
        """Every model's results, the current one first. Only that is drawn when stale."""
        if not self.visible(document):
            return []
        problems, current = self.of(document).problems, self.current(document)
        others = [
            stored
            for stored in self.listed(document)
            if stored is not current
            and (stored.prediction.model, stored.finding_id) not in problems
            and not self.staleness(document, stored)
        ]
        return [current, *others] if current else others

    def staleness(self, document: Document, stored: StoredPrediction) -> str:
        """Why a result no longer describes its finding; empty while it does."""
        findings = self.of(document).others
        if own := document.reading.finding(stored.finding_id):
            dragged = document.draft if own.id == document.selected_id else None
            findings = [replace(own, outline=dragged) if dragged else own]
        reason = staleness(stored, findings)
        return reason and f"Stale: {reason}"

    def in_words(self, document: Document, stored: StoredPrediction) -> str:
        """A result as the screen now shows it, for a report. Empty if it is stale."""
        said = stored.prediction
        if self.staleness(document, stored):
            return ""
        if describe := self.describers.get(said.task):
            return describe(document, said)
        if said.score is not None:
            return f"{verdict(said)}. A score is not this patient's risk."
        return said.label or ", ".join(shown.name for shown in said.maps)

    def may_accept(self, document: Document, stored: StoredPrediction) -> bool:
        """It has traced something that the reading does not hold yet."""
        taken = [finding.outline for finding in document.placed()]
        new = any(outline not in taken for outline in stored.prediction.tracings)
        return new and not self.staleness(document, stored)

    def run(self, card: "Card | None" = None, *, whole: bool = False) -> None:
        """Run a model, by default the chosen one, on the selected finding or the whole image."""
        document, card = self._bench.session.loaded, card or self._shelf.chosen
        if document is None or self._session.withholds(document):
            return
        if card is None:
            raise UserError("There is no model to run. Train one, or add a model file.")
        self._bench.window.panels.choose("models")
        if self.hidden:
            self._bench.commands["models.hide"].trigger()
        finding = None if whole or card.recipe.unit == "image" else self._judged(document, card)
        if finding is None and card.recipe.unit == "roi":
            advice = "This model judges one finding. Draw round it, or select it."
            self._failed(document.record.id, card.name, "", Refusal(advice))
        else:
            self._shelf.with_backbones(
                card.recipe.backbones, lambda: self._start(document, card, finding)
            )

    def add(self, document: Document | None, stored: StoredPrediction) -> None:
        """Store a result and show it. One that cannot be stored lasts while its image is open."""
        unstored = False
        try:
            stored = store_prediction(self._session.project, stored)
        except StoreError as error:
            unstored = True
            self._bench.window.warn(f"A model's result could not be stored. {error}", "prediction")
        if document:
            state = self.of(document)
            state.stored[stored.key], state.picked = stored, stored.key
            (state.unstored.add if unstored else state.unstored.discard)(stored.key)
            state.forget_problems(stored.prediction.model)
        self._announce()
        if not unstored:
            self._session.refresh(force=True)

    def pick(self, document: Document, key: str) -> None:
        state = self.of(document)
        state.picked = key
        state.forget_problems(state.stored[key].prediction.model)
        self._announce()

    def discard(self, document: Document, stored: StoredPrediction) -> None:
        state = self.of(document)
        if stored.key not in state.unstored:
            remove_prediction(self._session.project, stored)
        state.stored.pop(stored.key, None)
        self._session.refresh(force=True)

    def accept(self, document: Document, stored: StoredPrediction) -> None:
        """Only the outline is taken over. A score never becomes a pathology."""
        if not self.may_accept(document, stored):
            return
        made = {"origin": Origin.MODEL, "method": stored.prediction.model}
        own = document.reading.finding(stored.finding_id)
        taken = [finding.outline for finding in document.placed()]
        tracings = stored.prediction.tracings
        put = [Finding(o, frame=stored.frame, **made) for o in tracings if o not in taken]  # type: ignore[arg-type]
        if own and own.outline not in tracings:
            put[0] = replace(own, outline=put[0].outline, **made)  # type: ignore[arg-type]
        self._bench.editor.apply(document, Edit("Accept model's outline", put=tuple(put)))
        self._session.select(document, put[0].id)

    def set_hidden(self, hidden: bool) -> None:
        self.hidden = hidden
        self._bench.settings.setValue("models/hidden", hidden)
        self._announce()

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self._bench.settings.setValue("models/opacity", opacity)
        self._bench.canvas.redraw()

    def _judged(self, document: Document, card: "Card") -> Finding | None:
        placed = document.placed()
        selected = next((f for f in placed if f.id == document.selected_id), None)
        return selected or (placed[0] if len(placed) == 1 and card.recipe.unit == "roi" else None)

    def _start(self, document: Document, card: "Card", finding: Finding | None) -> None:
        if document not in self._session.documents:
            return
        image_id, finding_id = document.record.id, finding.id if finding else ""
        self.of(document).forget_problems(card.name)
        self.runs.start(
            document,
            card,
            finding,
            done=lambda stored: self.add(self._document(image_id), stored),
            failed=partial(self._failed, image_id, card.name, finding_id),
        )

    def _failed(self, image_id: int, model: str, finding_id: str, error: Exception) -> None:
        """The reader may have gone on to another finding or image by now."""
        document, where = self._document(image_id), ""
        if document is None or document is not self._session.active:
            where = " on another image"
        elif finding_id and document.selected_id not in (None, finding_id):
            where = " on another finding"
        if document and not (where and finding_id):
            self.of(document).problems[model, finding_id] = error
        if where or self._bench.window.panels.current != "models":
            self._bench.window.warn(
                f"The model {model} gave no result{where}. {error}", "prediction"
            )
        self._announce()

    def _document(self, image_id: int) -> Document | None:
        return next((d for d in self._session.documents if d.record.id == image_id), None)

    def _read(self, document: Document) -> None:
        state, project, image_id = self._images[document], self._session.project, document.record.id
        kept = {key: stored for key, stored in state.stored.items() if key in state.unstored}
        found = {stored.key: stored for stored in predictions_of(project, image_id)}
        # A result made here stays as it is: its stored copy has maps of only 8 bits.
        same = {k: s for k, s in state.stored.items() if k in found and found[k].time == s.time}
        state.stored = found | same | kept
        others = (
            reading
            for reading in (project.readings.of_image(image_id) if state.stored else ())
            if reading.reader.id != document.reading.reader.id
        )
        state.others = standing_findings(others)

    def _reread(self) -> None:
        for document in self._session.documents:
            if document in self._images:
                self._read(document)
        self._announce()

    def _follow_selection(self) -> None:
        document = self._session.active
        selected = (id(document), document.selected_id) if document else None
        if document and selected != self._selected:
            state, current = self.of(document), self.current(document)
            state.problems.clear()
            about = [s for s in self.listed(document) if s.finding_id == document.selected_id]
            if about and current not in about:
                state.picked = about[0].key
        self._selected = selected
        self.changed.emit()

    def _note_seen(self, document: Document) -> None:
        unseen = document.image and not document.reading.summary.saw_model
        if (
            unseen
            and self.visible(document)
            and (self.runs.growing(document) or self.listed(document))
        ):
            self._bench.editor.note_model_seen(document)

    def _announce(self) -> None:
        for document in self._session.documents:
            self._note_seen(document)
        self._bench.canvas.redraw()
        self.changed.emit()
