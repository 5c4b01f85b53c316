"""Every change to a reading passes here: it is shown, stored at once, and can be undone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.findings.finding import Finding
from mammoviewer.findings.reading import Edit
from mammoviewer.gui.document import Document
from mammoviewer.gui.session import Session


class Editor:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.guards: list[Callable[[Document, Edit], str | None]] = []
        """Each may return the reason why an edit is not allowed; the user then sees it."""

    def apply(self, document: Document, edit: Edit) -> None:
        reading = document.reading
        if reading.summary.saw_model:
            edit = replace(edit, put=tuple(replace(f, saw_model=True) for f in edit.put))
        if edit.put and reading.summary.clear and edit.summary is None:
            edit = replace(edit, summary=replace(reading.summary, clear=False))
        if reading.after(edit) == reading:
            self._session.set_draft(document, None)
            return
        self._check(document, edit)
        document.history.undo.append(reading.inverse(edit, edit.action))
        document.history.redo.clear()
        self._store(document, edit)

    def add(self, document: Document, finding: Finding, action: str = "Add finding") -> None:
        """Add a finding on the shown frame, and select it."""
        self.apply(document, Edit(action, put=(replace(finding, frame=document.shown_frame),)))
        self._session.select(document, finding.id)

    def change(self, document: Document, finding: Finding, action: str, **fields: Any) -> None:
        """Change some of a finding's fields, and leave the others as they now are."""
        current = document.reading.finding(finding.id) or finding
        self.apply(document, Edit(action, put=(replace(current, **fields),)))

    def summarise(self, document: Document, action: str, **fields: Any) -> None:
        self.apply(document, Edit(action, summary=replace(document.reading.summary, **fields)))

    def note_model_seen(self, document: Document) -> None:
        """Call whenever a model's result is shown. It cannot be undone."""
        summary = document.reading.summary
        if not summary.saw_model:
            draft = document.draft
            self._store(document, Edit("See model", summary=replace(summary, saw_model=True)))
            if draft:
                self._session.set_draft(document, draft)

    def undo(self, document: Document) -> None:
        self._travel(document, document.history.undo, document.history.redo, "Undo")

    def redo(self, document: Document) -> None:
        self._travel(document, document.history.redo, document.history.undo, "Redo")

    def _travel(
        self, document: Document, source: list[Edit], target: list[Edit], verb: str
    ) -> None:
        if not source:
            return
        edit = source[-1]
        if edit.summary and document.reading.summary.saw_model:
            edit = replace(edit, summary=replace(edit.summary, saw_model=True))
        self._check(document, edit)
        source.pop()
        target.append(document.reading.inverse(edit, edit.action))
        self._store(document, replace(edit, action=f"{verb}: {edit.action}"))
        if edit.put:
            self._session.select(document, edit.put[0].id)

    def _check(self, document: Document, edit: Edit) -> None:
        for guard in self.guards:
            if reason := guard(document, edit):
                self._session.set_reading(document, document.reading)
                raise UserError(reason)

    def _store(self, document: Document, edit: Edit) -> None:
        session, reading = self._session, document.reading
        was_waiting = len(session.outbox)
        stored = session.outbox.submit(document.record.digest, reading, edit, session.author)
        # A finding that comes back goes to the end of the list, as it does in the store.
        session.set_reading(document, reading.after(edit))
        if was_waiting or not stored:
            session.outbox_changed.emit()
