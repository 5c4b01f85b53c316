"""Keeps readings in line with their report: a signed study's findings are locked, and no image
is clear against its assessment."""

import contextlib
from dataclasses import replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.report import Report
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.project.database import StoreError
from mammoviewer.reporting.clear import against_clear
from mammoviewer.reporting.guard import ReportGuard, stored_report

_LOCKED = "This study's report is signed, so its findings are locked."


class ReportRules:
    """Guards the editor with these two rules."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        window: MainWindow,
        report: ReportSession,
    ) -> None:
        self._session, self._editor, self._navigator = session, editor, navigator
        self._window, self._open = window, report
        self._guard = ReportGuard(self._report)
        self._unlocked: set[str] = set()
        self._withdrawing = False
        self._editor.guards += [self._refuse_if_signed, self._refuse_if_not_clear]
        self._navigator.leaving.connect(self._unlocked.clear)
        self._open.changed.connect(self._follow_report)
        self._follow_report()

    def why_not_clear(self, record: ImageRecord, reading: Reading) -> str:
        """Empty if the image may be called clear."""
        return self._guard.why_not_clear(record, reading)

    def unlock(self) -> None:
        """Let the signed study's findings be changed until another study is opened."""
        if document := self._session.active:
            report = self._report(document.record, document.reading)
            if not report.finished:
                raise UserError("This study's report is not signed, so nothing is locked")
            self._unlocked.add(report.id)
            self._window.banner.clear(_LOCKED)
            self._window.notify(
                "The findings can be changed. The report changes only by an addendum"
            )

    def _refuse_if_signed(self, document: Document, edit: Edit) -> str | None:
        report = self._guard.locking_report(document.record, document.reading, edit)
        if edit.summary and document.reading.summary.finished and not edit.summary.finished:
            report = self._report(document.record, document.reading)  # Signing marked it as done.
        if report is None or not report.finished or report.id in self._unlocked:
            return None
        self._window.warn(_LOCKED, actions={"Unlock": self.unlock})
        return _LOCKED

    def _refuse_if_not_clear(self, document: Document, edit: Edit) -> str | None:
        if edit.summary is None or not edit.summary.clear or document.reading.summary.clear:
            return None
        why = self.why_not_clear(document.record, document.reading.after(edit))
        return f"This image cannot be called clear, as {why}." if why else None

    def _report(self, record: ImageRecord, reading: Reading) -> Report:
        """The report on an image's study, with what is not stored yet if that study is open."""
        study, project = self._navigator.study, self._session.project
        if study and record.id in study.image_ids and (report := self._open.report()):
            return report
        return stored_report(project, record, reading)

    def _follow_report(self) -> None:
        if self._withdrawing or self._session.closed:
            return
        with contextlib.suppress(StoreError), self._session.project.database.impatient():
            report = self._open.report()
            if report and (report.entries or report.addenda):
                self._withdraw_clear(report)

    def _withdraw_clear(self, report: Report) -> None:
        """Take back "clear" from images that were called so before the report said otherwise."""
        self._withdrawing = True
        try:
            for record, reading in self._open.readings():
                summary = reading.summary
                if summary.clear and (why := against_clear(summary, record.header.side, report)):
                    edit = Edit("Withdraw clear", summary=replace(summary, clear=False))
                    with contextlib.suppress(UserError):  # A revealed blind reading stays.
                        self._editor.write(self._open.document_of(record), edit)
                        self._window.notify(f"No longer called clear, as {why}")
        finally:
            self._withdrawing = False
