"""Keeps readings in line with their report: a signed study's findings are locked, and no image
is clear against its assessment."""

import contextlib
from dataclasses import replace

from mammoviewer.errors import UserError
from mammoviewer.findings.reading import Edit, Reading, Role
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.document import Document
from mammoviewer.gui.features.report.desk import report_desk
from mammoviewer.project.database import StoreError
from mammoviewer.project.images import ImageRecord
from mammoviewer.workflows.clear import against_clear
from mammoviewer.workflows.hanging import case_of
from mammoviewer.workflows.report.model import Report, Reports

_LOCKED = "This study's report is signed, so its findings are locked."


def install(bench: Bench) -> None:
    rules = bench.parts["report rules"] = ReportRules(bench)
    bench.commands.add(
        "report.unlock",
        "Unlock the signed study's findings",
        rules.unlock,
        menu="Report",
        order=10,
        enabled=lambda: bench.session.active,
    )


def report_rules(bench: Bench) -> "ReportRules":
    rules = bench.parts["report rules"]
    assert isinstance(rules, ReportRules)
    return rules


class ReportRules:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._desk = bench, report_desk(bench)
        self._unlocked: set[str] = set()
        self._withdrawing = False
        bench.editor.guards += [self._refuse_if_signed, self._refuse_if_not_clear]
        bench.browser.leaving.connect(self._unlocked.clear)
        self._desk.changed.connect(self._follow_report)
        self._follow_report()

    def why_not_clear(self, record: ImageRecord, reading: Reading) -> str:
        """Empty if the image may be called clear."""
        if reading.reader.role is Role.LEARNER:
            return ""
        return against_clear(reading.summary, record.header.side, self._report(record, reading))

    def unlock(self) -> None:
        """Until another case is opened."""
        bench = self._bench
        if document := bench.session.active:
            report = self._report(document.record, document.reading)
            if not report.finished:
                raise UserError("This study's report is not signed, so nothing is locked")
            self._unlocked.add(report.id)
            bench.window.banner.clear(_LOCKED)
            bench.notify("The findings can be changed. The report changes only by an addendum")

    def _refuse_if_signed(self, document: Document, edit: Edit) -> str | None:
        if not (edit.put or edit.remove):
            return None
        report = self._report(document.record, document.reading)
        if not report.finished or report.id in self._unlocked:
            return None
        self._bench.warn(_LOCKED, actions={"Unlock": self.unlock})
        return _LOCKED

    def _refuse_if_not_clear(self, document: Document, edit: Edit) -> str | None:
        if edit.summary is None or not edit.summary.clear or document.reading.summary.clear:
            return None
        why = self.why_not_clear(document.record, document.reading.after(edit))
        return f"This image cannot be called clear, as {why}." if why else None

    def _report(self, record: ImageRecord, reading: Reading) -> Report:
        """The open study's, with what is not stored yet; for a prior, its own."""
        case, project = self._bench.browser.case, self._bench.session.project
        current = case is not None and any(record.id == other.id for other in case.current)
        if current and (report := self._desk.report()):
            return report
        images = case_of(project, record).current
        return Reports(project, images, reading.reader, reading.round).get()

    def _follow_report(self) -> None:
        bench = self._bench
        if self._withdrawing or bench.closed:
            return
        with contextlib.suppress(StoreError), bench.session.project.database.impatient():
            report = self._desk.report()
            if report and (report.entries or report.addenda):
                self._withdraw_clear(report)

    def _withdraw_clear(self, report: Report) -> None:
        """For images that were called clear before the report said otherwise."""
        bench, self._withdrawing = self._bench, True
        try:
            for record, reading in self._desk.study():
                summary = reading.summary
                if summary.clear and (why := against_clear(summary, record.header.side, report)):
                    edit = Edit("Withdraw clear", summary=replace(summary, clear=False))
                    with contextlib.suppress(UserError):  # A revealed blind reading stays.
                        bench.editor.write(self._desk.document_of(record), edit)
                        bench.notify(f"No longer called clear, as {why}")
        finally:
            self._withdrawing = False
