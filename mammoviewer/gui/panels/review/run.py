"""A sitting at the review queue: the suggestion on show, and the answers given so far."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from mammoviewer.curation.review.answers import (
    ReviewAnswer,
    edit_for,
    store_verdict,
    withdraw_verdict,
)
from mammoviewer.curation.review.suggestions import Subject, Suggestion, reviewed_reading
from mammoviewer.domain.reading import Edit
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.panels.review.outlining import SuggestedOutlines
from mammoviewer.gui.panels.review.waiting import WaitingSuggestions
from mammoviewer.gui.state.document import Document, UndoStack, UndoStep
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.project.verdicts import ReviewVerdict

_READ_AHEAD = 3


@dataclass(eq=False)
class _Answered:
    answer: ReviewAnswer
    reader_id: str
    steps: list[tuple[int, UndoStack, UndoStep]] = field(default_factory=list)
    """The edit of each image that it changed."""
    order: int = field(default_factory=lambda: UndoStep("", Edit("")).order)


class ReviewRun(QObject):
    """Opens each suggestion in turn, as the reader whose reading it would change."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        readers: ReaderSession,
        report: ReportSession,
        waiting: WaitingSuggestions,
        outlines: SuggestedOutlines,
    ) -> None:
        super().__init__(session)
        self._session, self._editor = session, editor
        self._navigator, self._readers, self._report = navigator, readers, report
        self._waiting, self._outlines = waiting, outlines
        self.running = False
        self.current: Suggestion | None = None
        self.trail: list[_Answered] = []
        self._held: ReviewVerdict | None = None
        """A verdict that waits for its mark's outline."""
        self._passed: set[int] = set()
        self._reader_id = ""
        self._opening = False
        session.project_changed.connect(self._leave_project)
        session.visibility_changed.connect(self._stop_if_left)
        session.reading_changed.connect(self._reword)
        navigator.hung.connect(self._stop_if_left)
        outlines.arrived.connect(self._answer_held)
        waiting.changed.connect(self._follow_queue)

    @property
    def document(self) -> Document | None:
        wanted = self.current and self.current.image_id
        return next((d for d in self._session.documents if d.record.id == wanted), None)

    @property
    def given(self) -> ReviewAnswer | None:
        """The answer that the suggestion on show has had."""
        return self.trail[self._place].answer if self._place < len(self.trail) else None

    @property
    def busy(self) -> bool:
        return self._held is not None

    @property
    def may_go_back(self) -> bool:
        return self._place > 0

    def start(self, image_id: int | None = None) -> None:
        """At this image, or else at the least certain."""
        self.running, self.current, self._held = True, None, None
        self._passed.clear()
        self._go_on(image_id)

    def stop(self) -> None:
        if self.running:
            self.running, self.current, self._held = False, None, None
            self._navigator.wanted_next = []
            if self._session.reader.id == self._reader_id != self._readers.me.id:
                self._readers.edit(self._readers.me)
            self.changed.emit()

    def answer(self, verdict: ReviewVerdict, label: str = "") -> None:
        """Store an answer in place of any earlier one. A corrected outline stays on show."""
        asked, given = self.current, self.given
        assert asked
        if (made := self._outlines.of(asked)) is None and verdict is not ReviewVerdict.REJECTED:
            self._held = verdict
            self.changed.emit()
            return
        answer = ReviewAnswer(asked, verdict, label or asked.label, *(made or ()))
        if not (given and given.is_taken and answer.is_taken and given.label == answer.label):
            for answered in self._resting_on(asked)[::-1] if given else ():
                self._withdraw(answered)
            self._store(answer)
        if answer.outline and verdict is ReviewVerdict.CORRECTED:
            self._show(asked)
        else:
            self._go_on(asked.image_id)

    def skip(self) -> None:
        """Put the image's open suggestions at the end of the queue, unless this has an answer."""
        asked = self.current
        assert asked
        if self.given and self._place + 1 < len(self.trail):
            self._show(self.trail[self._place + 1].answer.suggestion)
        elif self.given and self.given.verdict is not ReviewVerdict.SKIPPED:
            self._go_on(asked.image_id)
        else:
            project = self._session.project
            with project.transaction():
                for each in self._waiting.refreshed(asked.image_id)[1]:
                    skipped = ReviewAnswer(each, ReviewVerdict.SKIPPED)
                    store_verdict(project, skipped, self._reader_id, self._readers.me.name)
            if not self.given:
                self.trail.append(_Answered(ReviewAnswer(asked, ReviewVerdict.SKIPPED), ""))
            self._waiting.refreshed(asked.image_id)
            self._passed.add(asked.image_id)
            self._go_on(None)

    def back(self) -> None:
        self._show(self.trail[self._place - 1].answer.suggestion)

    def undo(self) -> None:
        """Take back the last answer and show its suggestion, unless a drawing came later."""
        step, active = self._editor.last_step(), self._session.active
        if active and step and not (self.trail and self.trail[-1].order > step.order):
            self._editor.undo(active)
        elif self.trail:
            last, self.running = self.trail[-1], True
            self._show(last.answer.suggestion)
            self._withdraw(last)
            self._show(last.answer.suggestion)

    @property
    def _place(self) -> int:
        """Of the suggestion on show in the trail; past its end if that has no answer."""
        wanted = self.current and self.current.id
        places = reversed(range(len(self.trail)))
        found = (place for place in places if self.trail[place].answer.suggestion.id == wanted)
        return next(found, len(self.trail))

    def _resting_on(self, asked: Suggestion) -> list[_Answered]:
        """Its answer, and a later one that its image has no other lesion."""
        return [
            answered
            for answered in self.trail[self._place :]
            if (other := answered.answer.suggestion).image_id == asked.image_id
            and (other.key == asked.key or other.subject is Subject.REST)
        ]

    def _store(self, answer: ReviewAnswer) -> None:
        session, project = self._session, self._session.project
        documents = map(self._report.document_of, project.images.many(answer.image_ids))
        edits = [(d, edit) for d in documents if (edit := edit_for(project, answer, d.reading))]
        for document, edit in edits:
            self._editor.check(document, edit)
        steps = []
        for document, edit in edits:
            history, before = document.history, len(document.history.undo)
            self._editor.apply(document, edit)
            steps += [(document.record.id, history, step) for step in history.undo[before:]]
        store_verdict(project, answer, self._reader_id, self._readers.me.name)
        self.trail.append(_Answered(answer, self._reader_id, steps))
        self._waiting.decided[answer.verdict] += 1
        if not edits:
            session.refresh(force=True)

    def _withdraw(self, answered: _Answered) -> None:
        project, answer = self._session.project, answered.answer
        for image_id, history, step in answered.steps:
            for record in project.images.many([image_id]):
                self._editor.take_back(self._report.document_of(record), history, step)
        withdraw_verdict(project, answer, answered.reader_id)
        self.trail.remove(answered)
        self._waiting.decided[answer.verdict] -= answer.verdict is not ReviewVerdict.SKIPPED
        self._passed.discard(answer.suggestion.image_id)
        self._session.refresh(force=True)

    def _go_on(self, image_id: int | None) -> None:
        """To the next suggestion of this image, or else of the first in the queue that has one."""
        own = self._waiting.refreshed(image_id)[1] if image_id else []
        while not own and (coming := self._coming(1)):
            if not (own := self._waiting.refreshed(coming[0])[1]):
                self._passed.add(coming[0])
        self._show(own[0] if own else None)

    def _coming(self, count: int) -> list[int]:
        first = self._waiting.queue.image_ids(count + len(self._passed))
        return [image_id for image_id in first if image_id not in self._passed][:count]

    def _show(self, suggestion: Suggestion | None) -> None:
        self.current, self._held = suggestion, None
        if suggestion:
            self._opening = True
            try:
                self._open(suggestion)
            finally:
                self._opening = False
            self._look_ahead(suggestion)
        self.changed.emit()

    def _open(self, asked: Suggestion) -> None:
        session, navigator, readers = self._session, self._navigator, self._readers
        reading = reviewed_reading(self._waiting.refreshed(asked.image_id)[0].truth)
        reader = reading.reader if reading else readers.me
        self._reader_id = reader.id
        if session.reader.id != reader.id or session.round is not None:
            navigator.close()  # Or the new reader would be noted as having seen the last image.
            readers.edit(reader)
        if asked.study:
            navigator.open_study(asked.image_id)
        navigator.open(asked.image_id, asked.finding_id, alone=not asked.study)
        if document := self.document:
            if reading and reading.round != document.reading.round:
                readers.edit_reading(reading)
            if document.frame != asked.frame and not asked.finding_id:
                session.set_frame(document, asked.frame)
            self._editor.note_model_seen(document)

    def _look_ahead(self, asked: Suggestion) -> None:
        coming = [each for each in self._coming(_READ_AHEAD) if each != asked.image_id]
        self._navigator.wanted_next = self._session.project.images.many(coming)
        queue = self._waiting.queue
        soon = (s for i in (asked.image_id, *coming[:1]) for s in queue.of(i)[:2])
        for each in (asked, *soon):
            self._outlines.prepare(each)

    def _answer_held(self) -> None:
        verdict = self._held if self.current and self._outlines.of(self.current) else None
        self._held = None if verdict else self._held
        self.changed.emit()
        if verdict:
            self.answer(verdict)

    def _reword(self, document: Document) -> None:
        """A lesion that the reviewer has drawn turns "no lesion" into "no other lesion"."""
        asked = self.current
        if asked and document is self.document and not self._opening:
            own = self._waiting.refreshed(asked.image_id)[1]
            self.current = next((each for each in own if each.key == asked.key), asked)
            self.changed.emit()

    def _follow_queue(self) -> None:
        """Go on if a first suggestion has arrived, or the one on show has become stale."""
        asked, queue = self.current, self._waiting.queue
        if self.running and asked is None and self._coming(1):
            self._go_on(None)
        elif asked and not self.given and asked.image_id in queue.stale:
            still_open = {each.key for each in queue.of(asked.image_id)}
            if asked.key not in still_open:
                self._go_on(asked.image_id)

    def _stop_if_left(self) -> None:
        """The reviewer has opened another case, chosen another reading, or hidden this."""
        if self.running and not self._opening:
            asked, study = self.current, self._navigator.study
            left = asked and not (study and asked.image_id in study.image_ids)
            other = asked and self._session.reader.id != self._reader_id
            if left or other or (asked and not self._waiting.shown([asked])):
                self.stop()

    def _leave_project(self) -> None:
        self.stop()
        self.trail.clear()
        self._outlines.clear()
