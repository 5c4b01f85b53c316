"""Marking the open images as done, and flagging or commenting on one."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QPlainTextEdit

from mammoviewer.domain.reading import Reading, Role, Status
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.project.remarks import Remark


def _is_empty_consensus(reading: Reading) -> bool:
    """Marking an empty consensus as done would overrule the readers' findings in passing."""
    return reading.reader.role is Role.CONSENSUS and reading.status is Status.UNREAD


class Marking:
    def __init__(self, bench: Application) -> None:
        self._bench, self._session = bench, bench.session

    def on_screen(self) -> list[Document]:
        """The views of the case that the reader can see. Priors are not being read."""
        viewports = self._bench.canvas.filled()
        return [
            v.document for v in viewports if v.document and v.document.image and not v.slot.prior
        ]

    def is_done(self) -> bool:
        documents = self.on_screen()
        return bool(documents) and all(d.reading.summary.finished for d in documents)

    def set_done(self, done: bool) -> None:
        self._bench.canvas.gestures.abandon()
        action = "Mark done" if done else "Mark not done"
        for document in self.on_screen():
            reading = document.reading
            if done and _is_empty_consensus(reading):
                self._bench.window.notify(
                    "Views with no consensus were left out. Ctrl+0 calls one clear"
                )
            elif reading.summary.finished != done or (done and reading.status is Status.UNREAD):
                clear = self._is_clear(document, done)
                self._bench.editor.summarise(document, action, finished=done, clear=clear)

    def _is_clear(self, document: Document, done: bool) -> bool:
        """Done with no finding means clear, except for someone who is checking off the truth."""
        reading = document.reading
        own = reading.reader.role is Role.PERSON
        if not done:
            return reading.summary.clear and not own
        others = self._bench.readers.others(document)
        if (
            own
            and reading.status is Status.UNREAD
            and any(r.reader.role is not Role.PERSON for r in others)
        ):
            self._bench.window.notify(
                "Checked off. The truth stands, and your own reading stays empty"
            )
            return False
        if reading.findings:
            return False
        if why := self._bench.report_rules.why_not_clear(document.record, reading):
            self._bench.window.notify(f"Marked as done, but not as clear, as {why}")
        return not why

    def done_and_next(self) -> None:
        """Goes on to a view of this case that is not done before it leaves the case."""
        self.set_done(True)
        navigator, session = self._bench.navigator, self._session
        shown = {document.record.id for document in session.documents}
        for record in navigator.hanging.study.images if navigator.hanging else ():
            stored = session.project.readings.get(record.id, session.reader)
            reading = session.outbox.with_waiting(record.digest, stored)
            if not (record.id in shown or reading.summary.finished or _is_empty_consensus(reading)):
                navigator.open(record.id)
                return
        if not navigator.next_study():
            self._bench.window.notify("That was the last case in the list")

    def remark(self) -> Remark:
        me, active = self._bench.readers.me, self._session.active
        return self._session.project.remarks.get(active.record.id, me) if active else Remark(me)

    def set_flag(self, flagged: bool) -> None:
        if active := self._session.active:
            self._store(active.record.id, replace(self.remark(), flagged=flagged))

    def ask_comment(self) -> None:
        active, remark = self._session.active, self.remark()
        if active is None:
            return
        dialog = QDialog(modal=True)
        dialog.setWindowTitle("Comment")
        text = QPlainTextEdit(tabChangesFocus=True)
        text.insertPlainText(remark.comment)

        def store() -> None:
            self._store(active.record.id, replace(remark, comment=text.toPlainText().strip()))
            dialog.accept()

        about = label("Comments can be searched, and are never exported.", "muted")
        buttons = row(None, button("Store", store, primary=True), button("Cancel", dialog.reject))
        dialog.setLayout(column(text, about, buttons))
        dialog.resize(420, 200)
        self._bench.window.show_dialog(dialog)

    def _store(self, image_id: int, remark: Remark) -> None:
        self._session.project.remarks.put(image_id, remark)
        self._bench.readers.remarked.emit()
