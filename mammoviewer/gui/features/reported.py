"""Keeps readings in line with their report: a signed study's findings are locked, and no image
is clear against its assessment."""

import contextlib
from dataclasses import replace

from mammoviewer.errors import UserError
from mammoviewer.findings.reading import Edit, Reading, Role
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.document import Document, History
from mammoviewer.gui.features.report.desk import Desk
from mammoviewer.project.images import ImageRecord
from mammoviewer.workflows.clear import against_clear
from mammoviewer.workflows.hanging import case_of
from mammoviewer.workflows.report.model import Report, Reports

_LOCKED = "This study's report is signed, so its findings are locked."


def install(bench: Bench) -> None:
    rules = _Rules(bench)
    bench.commands.add(
        "report.unlock",
        "Unlock the signed study's findings",
        rules.unlock,
        menu="Report",
        order=10,
        enabled=lambda: bench.session.active,
    )


def why_not_clear(bench: Bench, record: ImageRecord, reading: Reading) -> str:
    """Empty if the image may be called clear."""
    if reading.reader.role is Role.LEARNER:
        return ""
    return against_clear(reading.summary, record.header.side, _report(bench, record, reading))


def _desk(bench: Bench) -> Desk:
    desk = bench.parts["report"]
    assert isinstance(desk, Desk)
    return desk


def _report(bench: Bench, record: ImageRecord, reading: Reading) -> Report:
    """The open study's, with what is not stored yet; for a prior, its own."""
    case, project = bench.browser.case, bench.session.project
    current = case is not None and any(record.id == other.id for other in case.current)
    if current and "report" in bench.parts and (report := _desk(bench).report()):
        return report
    return Reports(project, case_of(project, record).current, reading.reader, reading.round).get()


class _Rules:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._unlocked: set[str] = set()
        self._withdrawing = False
        bench.editor.guards += [self._refuse_if_signed, self._refuse_if_not_clear]
        bench.browser.leaving.connect(self._unlocked.clear)
        _desk(bench).changed.connect(self._withdraw_clear)

    def unlock(self) -> None:
        """Until another case is opened."""
        bench = self._bench
        if document := bench.session.active:
            report = _report(bench, document.record, document.reading)
            if not report.finished:
                raise UserError("This study's report is not signed, so nothing is locked")
            self._unlocked.add(report.id)
            bench.window.banner.clear(_LOCKED)
            bench.notify("The findings can be changed. The report changes only by an addendum")

    def _refuse_if_signed(self, document: Document, edit: Edit) -> str | None:
        if not (edit.put or edit.remove):
            return None
        report = _report(self._bench, document.record, document.reading)
        if not report.finished or report.id in self._unlocked:
            return None
        self._bench.warn(_LOCKED, actions={"Unlock": self.unlock})
        return _LOCKED

    def _refuse_if_not_clear(self, document: Document, edit: Edit) -> str | None:
        if edit.summary is None or not edit.summary.clear or document.reading.summary.clear:
            return None
        why = why_not_clear(self._bench, document.record, document.reading.after(edit))
        return f"This image cannot be called clear, as {why}." if why else None

    def _withdraw_clear(self) -> None:
        """For images that were called clear before the report said otherwise."""
        bench, desk = self._bench, _desk(self._bench)
        if self._withdrawing or bench.closed or not desk.open:
            return
        clear = [(record, reading) for record, reading in desk.study() if reading.summary.clear]
        report = desk.report() if clear else None
        if report is None or not (report.entries or report.addenda):
            return
        self._withdrawing = True
        try:
            for record, reading in clear:
                if why := against_clear(reading.summary, record.header.side, report):
                    edit = Edit("Withdraw clear", summary=replace(reading.summary, clear=False))
                    with contextlib.suppress(UserError):  # A revealed blind reading stays.
                        bench.editor.apply(Document(record, reading, History()), edit)
                        bench.session.refresh(force=True)
                        bench.notify(f"No longer called clear, as {why}")
        finally:
            self._withdrawing = False
