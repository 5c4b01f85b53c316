"""Marking the open images as done, and flagging or commenting on one."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QDialog, QPlainTextEdit

from mammoviewer.domain.reading import Edit
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.report_rules import ReportRules
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.project.remarks import Remark
from mammoviewer.reading.done import is_empty_consensus, marked_done, marked_not_done


@dataclass(eq=False)
class Marking:
    """The commands that mark the open study's images."""

    session: Session
    editor: Editor
    window: MainWindow
    canvas: ViewportGrid
    navigator: StudyNavigator
    readers: ReaderSession
    rules: ReportRules

    def on_screen(self) -> list[Document]:
        """The views of the study that the reader can see. Priors are not being read."""
        documents = (view.document for view in self.canvas.filled() if not view.slot.prior)
        return [document for document in documents if document and document.image]

    def is_done(self) -> bool:
        documents = self.on_screen()
        return bool(documents) and all(d.reading.summary.finished for d in documents)

    def set_done(self, done: bool) -> None:
        self.canvas.gestures.abandon()
        for document in self.on_screen():
            reading = document.reading
            if done:
                why = partial(self.rules.why_not_clear, document.record, reading)
                summary, message = marked_done(reading, self.readers.others(document), why)
                self.editor.apply(document, Edit("Mark done", summary=summary))
                if message:
                    self.window.notify(message)
            elif reading.summary.finished:
                self.editor.apply(document, Edit("Mark not done", summary=marked_not_done(reading)))

    def done_and_next(self) -> None:
        """Goes on to a view of this study that is not done before it leaves the study."""
        self.set_done(True)
        session, study = self.session, self.navigator.study
        shown = {document.record.id for document in session.documents}
        for record in study.images if study else ():
            stored = session.project.readings.get(record.id, session.reader)
            reading = session.outbox.with_waiting(record.digest, stored)
            if not (record.id in shown or reading.summary.finished or is_empty_consensus(reading)):
                self.navigator.open(record.id)
                return
        if not self.navigator.next_study():
            self.window.notify("That was the last case in the list")

    def remark(self) -> Remark:
        me, active = self.readers.me, self.session.active
        return self.session.project.remarks.get(active.record.id, me) if active else Remark(me)

    def set_flag(self, flagged: bool) -> None:
        if active := self.session.active:
            self._store(active.record.id, replace(self.remark(), flagged=flagged))

    def ask_comment(self) -> None:
        active, remark = self.session.active, self.remark()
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
        self.window.show_dialog(dialog)

    def _store(self, image_id: int, remark: Remark) -> None:
        self.session.project.remarks.put(image_id, remark)
        self.readers.remarked.emit()
