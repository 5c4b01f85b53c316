"""The model results of the open images: running, storing, choosing and accepting them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from mammoviewer.errors import Refusal, UserError
from mammoviewer.findings.finding import Finding, Origin
from mammoviewer.findings.outline import Outline
from mammoviewer.findings.prediction import Map, Prediction
from mammoviewer.findings.reading import Edit
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.document import Document
from mammoviewer.gui.features.classify.shelf import JOBS, Shelf
from mammoviewer.gui.jobs import Job
from mammoviewer.project.database import StoreError
from mammoviewer.project.predictions import (
    StoredPrediction,
    predictions_of,
    remove_prediction,
    store_prediction,
)

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card


@dataclass
class ImageResults:
    stored: dict[str, StoredPrediction] = field(default_factory=dict)
    unstored: set[str] = field(default_factory=set)
    """Keys of results that the project would not take."""
    outlines: dict[str, Outline | None] = field(default_factory=dict)
    """Every reader's findings, by id."""
    picked: str = ""
    job: Job | None = None
    growing: Map | None = None
    problem: Exception | None = None
    """Why the last run gave no result."""


class Results(QObject):
    changed = Signal()

    def __init__(self, bench: Bench, shelf: Shelf) -> None:
        super().__init__(bench)
        self._bench, self._session, self._shelf = bench, bench.session, shelf
        self._images: WeakKeyDictionary[Document, ImageResults] = WeakKeyDictionary()
        self.hidden = bool(bench.settings.value("models/hidden", False, bool))
        self.opacity = float(str(bench.settings.value("models/opacity", 0.8)))
        self.adjusters: list[Callable[[Document, Prediction], Prediction]] = []
        """Each may change what is drawn of a result, such as which marks."""
        self._selected: tuple[int, str | None] | None = None
        self._session.store_changed.connect(self._reread)
        self._session.roi_changed.connect(self._follow_selection)
        self._session.mode_changed.connect(self._announce)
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
        """The one that the panel describes."""
        listed, picked = self.listed(document), self.of(document).picked
        return next((s for s in listed if s.key == picked), listed[0] if listed else None)

    def drawn(self, document: Document) -> list[StoredPrediction]:
        """The current model's results, unless a run has just failed or is drawing its own map."""
        state, current = self.of(document), self.current(document)
        if current is None or state.problem or state.growing or not self.visible(document):
            return []
        return [s for s in self.listed(document) if s.prediction.model == current.prediction.model]

    def staleness(self, document: Document, stored: StoredPrediction) -> str:
        """Why a result no longer describes its finding; empty while it does."""
        if not stored.finding_id:
            return ""
        if finding := document.reading.finding(stored.finding_id):
            card = self._shelf.cards.get(stored.prediction.model)
            if card and not card.knows(finding.kind):
                return "Stale: the model does not know this type of finding"
            dragged = document.draft if finding.id == document.selected_id else None
            outline = dragged or finding.outline
        else:
            outline = self.of(document).outlines.get(stored.finding_id)
        if outline is None:
            return "Stale: its finding is gone"
        same = outline == stored.region or outline in stored.prediction.outlines
        return "" if same else "Stale: the outline has changed"

    def run(self, card: "Card | None" = None, *, whole: bool = False) -> None:
        """Run a model, by default the chosen one, on the selected finding or the whole image."""
        document, card = self._bench.document, card or self._shelf.chosen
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
            self._failed(document, Refusal(advice))
        else:
            self._shelf.with_backbones(
                card.recipe.backbones, lambda: self._start(document, card, finding)
            )

    def add(self, document: Document, stored: StoredPrediction) -> None:
        """Show and store a result. One that cannot be stored lasts while the image is open."""
        state = self.of(document)
        state.stored[stored.key], state.picked, state.problem = stored, stored.key, None
        try:
            store_prediction(self._session.project, stored)
            state.unstored.discard(stored.key)
        except StoreError as error:
            state.unstored.add(stored.key)
            self._bench.warn(f"This result could not be stored. {error}", "prediction")
        self._session.refresh(force=True)
        self._announce()

    def pick(self, document: Document, key: str) -> None:
        self.of(document).picked, self.of(document).problem = key, None
        self._announce()

    def discard(self, document: Document, stored: StoredPrediction) -> None:
        state = self.of(document)
        if stored.key not in state.unstored:
            remove_prediction(self._session.project, stored)
        state.stored.pop(stored.key, None)
        self._session.refresh(force=True)

    def accept(self, document: Document, stored: StoredPrediction) -> None:
        """Only the outline is taken over. A score never becomes a pathology."""
        made = {"origin": Origin.MODEL, "method": stored.prediction.model}
        blank = Finding(None, frame=stored.frame)
        own = document.reading.finding(stored.finding_id)
        first, *others = stored.prediction.outlines
        put = [replace(own or blank, outline=first, **made)]  # type: ignore[arg-type]
        put += [Finding(outline, frame=stored.frame, **made) for outline in others]  # type: ignore[arg-type]
        self._bench.editor.apply(document, Edit("Accept model's outline", put=tuple(put)))
        self._session.select(document, put[0].id)

    def set_hidden(self, hidden: bool) -> None:
        self.hidden = hidden
        self._bench.settings.setValue("models/hidden", hidden)
        self._announce()

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self._bench.settings.setValue("models/opacity", opacity)
        self._bench.stage.redraw()

    def _judged(self, document: Document, card: "Card") -> Finding | None:
        placed = document.placed()
        selected = next((f for f in placed if f.id == document.selected_id), None)
        return selected or (placed[0] if len(placed) == 1 and card.recipe.unit == "roi" else None)

    def _start(self, document: Document, card: "Card", finding: Finding | None) -> None:
        if document not in self._session.documents:
            return
        state, record, frame = self.of(document), document.record, document.shown_frame

        def done(said: Prediction) -> None:
            about = (finding.id, finding.outline) if finding else ("", None)
            self.add(document, StoredPrediction(record.id, said, *about, frame))

        def grew(shown: Map) -> None:
            state.growing = shown
            self._note_seen(document)
            self._bench.stage.redraw()

        def ended() -> None:
            if state.job is job:
                state.job = state.growing = None
                self._announce()

        state.problem = state.growing = None
        state.job = job = self._bench.jobs.start(
            card.recipe.title,
            JOBS + "predict_image",
            card.path,
            record,
            frame,
            finding,
            done=done,
            failed=lambda error: self._failed(document, error),
            partial=grew,
            progressed=lambda _: self.changed.emit(),
            ended=ended,
            key=f"classify/{record.id}",
            owner=document,
        )
        self._announce()

    def _failed(self, document: Document, error: Exception) -> None:
        self.of(document).problem = error
        if self._bench.window.panels.current != "models" or document is not self._session.active:
            self._bench.warn(f"The model gave no result. {error}", "prediction")
        self._announce()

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
        state.outlines = {f.id: f.outline for reading in others for f in reading.findings}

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
            state.problem = None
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
            and (self.of(document).growing or self.listed(document))
        ):
            self._bench.editor.note_model_seen(document)

    def _announce(self) -> None:
        for document in self._session.documents:
            self._note_seen(document)
        self._bench.stage.redraw()
        self.changed.emit()
