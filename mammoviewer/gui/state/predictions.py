"""The prediction service: it runs any model, and stores, outdates and hands out its results."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain.cad import OWN, is_cad, made_no_search
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Map, Prediction
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Refusal
from mammoviewer.gui.state.catalogue import MODEL_JOBS, Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.image_results import FailedRun, ImageResults
from mammoviewer.gui.state.network_changes import NetworkChanges
from mammoviewer.gui.state.prediction_queue import PredictionQueue
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.stored_numbers import stored_number
from mammoviewer.project.database import StoreError
from mammoviewer.project.predictions import StoredPrediction, remove_prediction, store_prediction

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card

T = TypeVar("T")


class PredictionService(QObject):
    """The model results of the open images. All that it hands out has passed the Visibility."""

    changed = Signal()
    """Anything that a panel shows of the results."""
    overlay_changed = Signal()
    assessed = Signal()
    """A study's result was stored in the background."""
    warned = Signal(str)
    failed = Signal(str)
    """A run on what the reader is looking at gave no result. `failures` then has it too."""

    def __init__(self, session: Session, editor: Editor, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._editor, self._settings = session, editor, settings
        self._images: WeakKeyDictionary[Document, ImageResults] = WeakKeyDictionary()
        self._selected: tuple[int, str | None] | None = None
        self.shown = not settings.value("models/hidden", False, bool)
        self.opacity = stored_number(settings, "models/opacity", 0.8, 0.0, 1.0)
        self.revealed: list[StoredPrediction] = []
        """The open study's result and its parts, once the reader has been shown them."""
        self.queue = PredictionQueue(session)
        self.networks = NetworkChanges(session.jobs, self)
        self.networks.changed.connect(self._announce)
        self.queue.changed.connect(self._announce)
        self.queue.progressed.connect(self.changed)
        session.store_changed.connect(self._reread)
        session.reader_changed.connect(self._reread)
        session.roi_changed.connect(self._follow_selection)
        session.visibility_changed.connect(self._announce)
        session.document_changed.connect(self._note_seen)

    def may_run(self, document: Document | None) -> bool:
        return document is not None and not self._session.visibility.withholds(document.reading)

    def withholds_study(self, record: ImageRecord) -> bool:
        """A study's result tells of all its views, so a blind reader must have finished them."""
        session, project = self._session, self._session.project
        return session.visibility.blind and any(
            session.visibility.withholds(project.readings.get(each, session.reader, session.round))
            for each in project.studies.of(record).image_ids
        )

    def run(self, document: Document, card: "Card", *, whole: bool = False) -> None:
        """Queue a run on what the model takes: the selected finding, the image or its study."""
        if not self.may_run(document) or document not in self._session.documents:
            return
        takes_region, slides = card.input == "region", card.recipe.unit == "window"
        finding = subject(document) if takes_region and not whole else None
        if slides and finding and finding.id != document.selected_id:
            finding = None
        self._of(document).forget_failures(card.name)
        if finding is None and takes_region and not slides:
            refusal = Refusal("This model judges one finding. Draw round it, or select it.")
            self._failed(document.record.id, card, "", refusal)
        else:
            self._start(document, card, finding)

    def occlude(self, document: Document, card: "Card", stored: StoredPrediction) -> None:
        """Queue the run that made a result again, with an occlusion map."""
        if self.may_run(document):
            self._start(document, card, document.reading.finding(stored.finding_id), occlusion=True)

    def _start(
        self, document: Document, card: "Card", finding: Finding | None, occlusion: bool = False
    ) -> None:
        record, frame = document.record, document.shown_frame
        failed = partial(self._failed, record.id, card, finding.id if finding else "")
        # An answer that drew on other views would be withheld until those are finished too.
        alone = card.input != "study" and self.withholds_study(record)
        self.queue.start(
            card, record, frame, finding, self.add, failed, alone=alone, occlusion=occlusion
        )

    def ask(
        self,
        model: Path,
        record: ImageRecord,
        finding: Finding | None,
        answered: Callable[[Prediction | Exception], object],
        owner: object,
    ) -> None:
        """Run a model on a finding or an image for `owner` alone. Nothing is stored or drawn."""
        frame = finding.frame if finding else record.header.middle_frame
        self._session.jobs.start(
            "Asking the model",
            MODEL_JOBS + "predict_image",
            *(model, record, frame, finding),
            done=lambda results: answered(results[0].prediction),
            failed=answered,
            owner=owner,
        )

    def add(self, results: list[StoredPrediction]) -> None:
        """Store results and show them. One that cannot be stored lasts while its image is open."""
        project, taken = self._session.project, True
        try:
            with project.transaction():
                results = [store_prediction(project, stored) for stored in results]
        except StoreError as error:
            taken = False
            self.warned.emit(f"A model's result could not be stored. {error}")
        for stored in results:
            self.networks.note(stored.prediction)
            if document := self._document(stored.image_id):
                state = self._of(document)
                state.stored[stored.key] = stored
                (state.unstored.discard if taken else state.unstored.add)(stored.key)
                state.pick(stored)
        self._announce()
        if taken:
            self._session.refresh(force=True)

    def reveal(self, results: list[StoredPrediction]) -> None:
        self.revealed = results
        self.overlay_changed.emit()

    def visible(self, document: Document, items: Iterable[T]) -> list[T]:
        """Anything that a model says of this image, or nothing while it is hidden or withheld."""
        return self._session.visibility.about_image(document.reading, items) if self.shown else []

    def results(self, document: Document) -> list[StoredPrediction]:
        """Those of the shown frame, stale ones too, the latest first."""
        found = self.visible(document, self._on_frame(document))
        return [
            stored
            for stored in found
            if not (stored.study and self.withholds_study(document.record))
        ]

    def cad_results(self, document: Document) -> list[Prediction]:
        """Those of the shown frame, also while results are hidden, but not while withheld."""
        found = (stored.prediction for stored in self._on_frame(document))
        return self._session.visibility.about_image(document.reading, filter(is_cad, found))

    def letter(self, document: Document, prediction: Prediction) -> str:
        """What stands before a result's mark numbers where several sources have marks."""
        marked = (s.prediction for s in self.results(document) if s.prediction.marks)
        sources = sorted({(not is_cad(each), each.model) for each in marked})
        letters = dict(zip((model for _, model in sources), ascii_uppercase, strict=False))
        return letters.get(prediction.model, "") if len(sources) > 1 else ""

    def current(self, document: Document, *purposes: Purpose) -> StoredPrediction | None:
        """The result that is in front, among those of these purposes or else of all."""
        results = self.results(document)
        if purposes:
            results = [s for s in results if Purpose.of_task(s.prediction.task) in purposes]
        return self._of(document).foremost(results)

    def drawn(self, document: Document) -> list[StoredPrediction]:
        """Every model's results, the current one first. Only that is drawn when stale."""
        state, current = self._of(document), self.current(document)
        failed = {(failure.model, failure.finding_id) for failure in state.failures}
        others = [
            stored
            for stored in self.results(document)
            if stored is not current
            and (stored.prediction.model, stored.finding_id) not in failed
            and not self.staleness(document, stored)
        ]
        return [current, *others] if current else others

    def growing(self, document: Document) -> Map | None:
        """The map of a run that is under way."""
        runs = (run for run in self.queue.on(document) if run.frame == document.shown_frame)
        return next(filter(None, (run.growing for run in self.visible(document, runs))), None)

    def failures(self, document: Document, purpose: Purpose) -> dict[str, str]:
        """In words, by model."""
        visibility, words = self._session.visibility, {}
        for failure in visibility.about_image(document.reading, self._of(document).failures):
            if failure.purpose is purpose and isinstance(failure.error, Refusal):
                words[failure.model] = f"Refused. {failure.error}"
            elif failure.purpose is purpose:  # The error may name the file.
                words[failure.model] = "The model failed." + visibility.text(f" {failure.error}")
        return words

    def staleness(self, document: Document, stored: StoredPrediction) -> str:
        if self.networks.has_changed(stored.prediction):
            return "Stale: the network or its recipe has changed"
        return self._of(document).staleness(document, stored)

    def pick(self, document: Document, stored: StoredPrediction) -> None:
        """Bring a result to the front."""
        self._of(document).pick(stored)
        self._announce()

    def discard(self, document: Document, stored: StoredPrediction) -> None:
        state = self._of(document)
        if stored.key not in state.unstored:
            remove_prediction(self._session.project, stored)
        state.stored.pop(stored.key, None)
        self._session.refresh(force=True)

    def may_accept(self, document: Document, stored: StoredPrediction) -> bool:
        """It has traced something that the reading does not hold yet."""
        taken = [finding.outline for finding in document.placed()]
        new = any(outline not in taken for outline in stored.prediction.tracings)
        return new and not self.staleness(document, stored)

    def accept(self, document: Document, stored: StoredPrediction) -> None:
        """Only the outline is taken over. A score never becomes a pathology."""
        if not self.may_accept(document, stored):
            return
        made: dict[str, Any] = {"origin": Origin.MODEL, "method": stored.prediction.model}
        own = document.reading.finding(stored.finding_id)
        taken = [finding.outline for finding in document.placed()]
        tracings = stored.prediction.tracings
        put = [Finding(o, frame=stored.frame, **made) for o in tracings if o not in taken]
        if own and own.outline not in tracings:
            put[0] = replace(own, outline=put[0].outline, **made)
        self._editor.apply(document, Edit("Accept model's outline", put=tuple(put)))
        self._session.select(document, put[0].id)

    def set_shown(self, shown: bool) -> None:
        self.shown = shown
        self._settings.setValue("models/hidden", not shown)
        self._announce()

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self._settings.setValue("models/opacity", opacity)
        self.overlay_changed.emit()

    def _of(self, document: Document) -> ImageResults:
        if document not in self._images:
            self._images[document] = ImageResults()
            self._images[document].read(self._session.project, document)
        return self._images[document]

    def _on_frame(self, document: Document) -> list[StoredPrediction]:
        """A CAD that looked for no lesions is left out where another has a result.

        So is an imported copy of the study's result, once that has been shown.
        """
        found = self._of(document).on_frame(document.shown_frame)
        found = [s for s in found if not (self.revealed and s.prediction.model == OWN)]
        telling = [stored for stored in found if not made_no_search(stored.prediction)]
        return telling if any(is_cad(stored.prediction) for stored in telling) else found

    def _document(self, image_id: int) -> Document | None:
        return next((d for d in self._session.documents if d.record.id == image_id), None)

    def _failed(self, image_id: int, card: "Card", finding_id: str, error: Exception) -> None:
        """The reader may have gone on to another finding or image by now."""
        document, where = self._document(image_id), ""
        if document is None or document is not self._session.active:
            where = " on another image"
        elif finding_id and document.selected_id not in (None, finding_id):
            where = " on another finding"
        if document and not (where and finding_id):
            failure = FailedRun(card.name, finding_id, Purpose.of_task(card.task), error)
            self._of(document).failures.append(failure)
        signal = self.warned if where else self.failed
        signal.emit(f"The model {card.name} gave no result{where}. {error}")
        self._announce()

    def _reread(self) -> None:
        for document in self._session.documents:
            if document in self._images:
                self._images[document].read(self._session.project, document)
        self._announce()

    def _follow_selection(self) -> None:
        """Selecting a finding brings its result to the front."""
        document = self._session.active
        selected = (id(document), document.selected_id) if document else None
        if document and selected != self._selected:
            state = self._of(document)
            results = state.on_frame(document.shown_frame)
            state.failures.clear()
            about = [stored for stored in results if stored.finding_id == document.selected_id]
            if about and state.foremost(results) not in about:
                state.pick(about[0])
        self._selected = selected
        self.changed.emit()

    def _note_seen(self, document: Document) -> None:
        unseen = document.image and not document.reading.summary.saw_model
        if unseen and (self.growing(document) or self.results(document)):
            self._editor.note_model_seen(document)

    def _announce(self) -> None:
        for document in self._session.documents:
            self._note_seen(document)
        self.overlay_changed.emit()
        self.changed.emit()


def subject(document: Document) -> Finding | None:
    """The finding that a region model is asked about: the selected one, else the only lesion."""
    placed = document.placed()
    selected = next((finding for finding in placed if finding.id == document.selected_id), None)
    lesions = [finding for finding in placed if finding.is_lesion]
    return selected or (lesions[0] if len(lesions) == 1 else None)
