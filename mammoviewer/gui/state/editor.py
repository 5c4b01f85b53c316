"""Changing readings."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import UserError
from mammoviewer.gui.state.document import Document, Undoable, UndoStack, UndoStep
from mammoviewer.gui.state.landmarks import LandmarkStore
from mammoviewer.gui.state.session import Session


@dataclass(frozen=True, eq=False)
class _EditStep(UndoStep):
    findings: tuple[Finding, ...] = ()
    """The findings that its edit starts from. Only what it changes of them is applied."""


class Editor(QObject):
    """The one way to change a reading: the change is shown, stored at once, and can be undone."""

    history_changed = Signal()
    store_typing = Signal()
    """Fields must now store what has been typed in them, so that it can be undone."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.study_history: UndoStack | None = None
        """The undo stack of the open study's report. Its steps interleave with the image's."""
        self.guards: list[Callable[[Document, Edit], str | None]] = []
        """Each may return the reason why an edit is not allowed; the user then sees it."""
        self.share: Callable[[Document, Edit], Undoable | None] = lambda document, edit: None
        """Stores an edit that concerns other images too, and returns how to take it back."""
        self.landmarks = LandmarkStore(session)

    def apply(self, document: Document, edit: Edit) -> None:
        reading, edit = document.reading, document.reading.completed(edit)
        if reading.after(edit) == reading:
            self._session.set_draft(document, None)
            return
        self.check(document, edit)
        if undo := self.share(document, edit):
            self.record(document.history, edit.action, undo)
            return
        self._push(document.history, _inverse(document, edit, edit.action))
        self._store(document, edit)

    def write(self, document: Document, edit: Edit) -> None:
        """Apply an edit as a part of an `Undoable`, and so with no step of its own."""
        if document.reading.after(edit) != document.reading:
            self.check(document, edit)
            self._store(document, document.reading.completed(edit))

    def record(self, history: UndoStack, action: str, undo: Undoable) -> UndoStep:
        """Note a change that has been made, and how to take it back."""
        self._push(history, step := UndoStep(action, undo))
        return step

    def add(self, document: Document, finding: Finding, action: str = "Add finding") -> None:
        """Add a finding on the shown frame, and select it."""
        self.apply(document, Edit(action, put=(replace(finding, frame=document.shown_frame),)))
        self._session.select(document, finding.id)

    def adder(self, document: Document, action: str) -> Callable[[Finding], None]:
        """`add` for a finding that is still being made: the reader may have gone on by then."""
        session, project, frame = self._session, self._session.project, document.shown_frame

        def add(finding: Finding) -> None:
            if document in session.documents and document.shown_frame == frame:
                self.add(document, finding, action)
            elif session.project is project:
                self.apply(document, Edit(action, put=(replace(finding, frame=frame),)))
                session.refresh(force=True)

        return add

    def change(self, document: Document, finding: Finding, action: str, **fields: Any) -> None:
        """Change some of a finding's fields, and leave the others as they now are."""
        current = document.reading.finding(finding.id) or finding
        self.apply(document, Edit(action, put=(replace(current, **fields),)))

    def summarise(self, document: Document, action: str, **fields: Any) -> None:
        self.apply(document, Edit(action, summary=replace(document.reading.summary, **fields)))

    def correct(self, document: Document, correction: Correction, action: str) -> None:
        """Correct an image's landmarks. That changes no reading, so no guard is asked."""
        before = self.landmarks.correction(document.record)
        if before and before != correction:
            undo = self._correct(document.record, before, correction, action)
            self.record(document.history, action, undo)

    def _correct(
        self, record: ImageRecord, before: Correction, after: Correction, action: str
    ) -> Undoable:
        with self.submitting():
            self.landmarks.store(record, after)
        return partial(self._correct, record, after, before)

    def note_model_seen(self, document: Document) -> None:
        """Call whenever a model's result is shown. It cannot be undone."""
        summary = document.reading.summary
        if not summary.saw_model:
            draft = document.draft
            self._store(document, Edit("See model", summary=replace(summary, saw_model=True)))
            if draft:
                self._session.set_draft(document, draft)

    def last_step(self, *, undone: bool = False) -> UndoStep | None:
        """What Undo would take back on the active image; or with `undone`, what Redo would do."""
        return self._latest(self._session.active, undone)[1]

    def undo(self, document: Document) -> None:
        self._travel(document, redo=False)

    def redo(self, document: Document) -> None:
        self._travel(document, redo=True)

    def _histories(self, document: Document | None) -> list[UndoStack]:
        both = (document.history if document else None, self.study_history)
        return [history for history in both if history]

    def _latest(self, document: Document | None, redo: bool) -> tuple[UndoStack, UndoStep | None]:
        histories = self._histories(document)
        tops = [(h, step) for h in histories for step in (h.redo if redo else h.undo)[-1:]]
        return max(tops, key=lambda top: top[1].order) if tops else (UndoStack(), None)

    def _push(self, history: UndoStack, step: UndoStep) -> None:
        history.undo.append(step)
        history.redo.clear()
        together = self._histories(self._session.active)
        for other in together if any(history is each for each in together) else ():
            other.redo.clear()
        self.history_changed.emit()

    def _travel(self, document: Document, *, redo: bool) -> None:
        self.store_typing.emit()
        history, step = self._latest(document, redo)
        if step:
            self._move(document, history, step, redo=redo)

    def take_back(self, document: Document, history: UndoStack, step: UndoStep) -> None:
        """Undo a step, and none that came after it. It cannot be redone."""
        if step in history.undo:
            self._move(document, history, step, redo=False)
            history.redo.clear()

    def _move(self, document: Document, history: UndoStack, step: UndoStep, *, redo: bool) -> None:
        source, target = (history.redo, history.undo) if redo else (history.undo, history.redo)
        action = f"{'Redo' if redo else 'Undo'}: {step.action}"
        if isinstance(edit := step.change, Edit):
            if edit.summary and step.summary:
                now = document.reading.summary
                changed = dict(asdict(edit.summary).items() - asdict(step.summary).items())
                changed.pop("saw_model", None)  # It cannot be unseen.
                edit = replace(edit, summary=replace(now, **changed))
            if isinstance(step, _EditStep):  # A linked finding may since have been described.
                edit = replace(edit, put=tuple(_as_now(document, step, f) for f in edit.put))
            self.check(document, edit)
            source.remove(step)
            target.append(_inverse(document, edit, step.action))
            self._store(document, replace(edit, action=action))
            if edit.put:
                self._session.select(document, edit.put[0].id)
        else:
            target.append(UndoStep(step.action, edit(action)))
            source.remove(step)
        self.history_changed.emit()

    def check(self, document: Document, edit: Edit) -> None:
        """Raises UserError if a guard does not allow the edit."""
        for guard in self.guards:
            if reason := guard(document, edit):
                self._session.set_reading(document, document.reading)
                raise UserError(reason)

    def submitting(self) -> AbstractContextManager[None]:
        """While edits wait for a locked project, a further one does not hold the window up."""
        session = self._session
        return session.project.database.impatient() if len(session.outbox) else nullcontext()

    def _store(self, document: Document, edit: Edit) -> None:
        session, reading = self._session, document.reading
        was_waiting = len(session.outbox)
        with self.submitting():
            stored = session.outbox.submit(document.record.digest, reading, edit, session.author)
        # A finding that comes back goes to the end of the list, as it does in the store.
        session.set_reading(document, reading.after(edit))
        if was_waiting or not stored:
            session.outbox_changed.emit()


def _inverse(document: Document, edit: Edit, action: str) -> UndoStep:
    return _EditStep(
        action, document.reading.inverse(edit, action), edit.summary, findings=edit.put
    )


def _as_now(document: Document, step: _EditStep, wanted: Finding) -> Finding:
    start = next((finding for finding in step.findings if finding.id == wanted.id), None)
    current = document.reading.finding(wanted.id)
    return current.changed_like(start, wanted) if start and current else wanted
