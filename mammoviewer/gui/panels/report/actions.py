"""Finishing a report, adding to it, and saving it as a PDF."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from mammoviewer.domain.report import Facts, Report
from mammoviewer.errors import UserError
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.report.dialogs import AddendumDialog, FinishDialog
from mammoviewer.progress import Progress
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.checks import doubts, gaps
from mammoviewer.reporting.lesions import Study


class Actions:
    def __init__(self, bench: Application, desk: ReportSession) -> None:
        self._bench, self._desk = bench, desk

    def ask_finish(self) -> None:
        bench, (reports, report), study = self._bench, self._stored(), self._desk.study()
        if report.finished:
            raise UserError("The report is finished already; add an addendum to change it")
        if missing := gaps(report, study):
            bench.commands["report.assess"].trigger()
            bench.window.warn(f"The report still lacks {', '.join(missing)}.", "report gaps")
            return
        bench.window.banner.clear("report gaps")

        def finish(author: str) -> None:
            def freeze(facts: Facts) -> None:
                if reports.get().entries != report.entries:
                    raise UserError("The report changed while it was being finished; try again")
                reports.finish(facts, author)
                self._desk.changed.emit()
                bench.window.notify("The report is finished")

            self._remember(author)
            project = reports.project
            bench.jobs.start(
                "Finishing the report", _gather, project.path, study, done=freeze, owner=project
            )

        bench.window.show_dialog(
            FinishDialog(report, doubts(report, study), self._author(), finish)
        )

    def ask_addendum(self) -> None:
        reports, report = self._stored()
        if not report.finished:
            raise UserError("The report is still a draft, so it can be changed itself")

        def add(author: str, text: str, assessment: str, management: str) -> None:
            reports.add_addendum(author, text, assessment, management)
            self._remember(author)
            self._desk.changed.emit()

        self._bench.window.show_dialog(AddendumDialog(self._author(), add))

    def ask_pdf(self) -> None:
        bench = self._bench
        dialog = QFileDialog(
            bench.window, "Save the report", str(bench.file_dialogs.folder()), "PDF (*.pdf)"
        )
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("pdf")
        dialog.selectFile("report.pdf")
        dialog.setModal(True)
        dialog.fileSelected.connect(lambda name: self.save_pdf(Path(name)))
        bench.window.show_dialog(dialog)

    def save_pdf(self, path: Path) -> None:
        bench, (reports, report) = self._bench, self._stored()
        output = bench.file_dialogs.output_at(path)

        def save(facts: Facts) -> None:
            data = self.typeset(report, facts)
            with output.staged() as scratch:
                scratch.write_bytes(data)
            bench.settings.setValue("folder", str(path.parent))
            url = QUrl.fromLocalFile(path)
            saved = "The report is saved." if report.finished else "The draft is saved."
            bench.window.warn(
                saved, "report saved", {"Open it": lambda: QDesktopServices.openUrl(url)}
            )

        if report.facts:
            save(report.facts)
        else:
            project, study = reports.project, self._desk.study()
            bench.jobs.start("Drawing the report", _gather, project.path, study, done=save)

    def typeset(self, report: Report, facts: Facts) -> bytes:
        from mammoviewer.exchange.pdf import typeset
        from mammoviewer.reporting.pages import pages_of

        pdf = typeset(pages_of(report, facts))
        if pdf.warning:
            self._bench.window.warn(pdf.warning, "report fonts")
        return pdf.data

    def _stored(self) -> tuple[Reports, Report]:
        self._desk.require_stored()
        reports = self._desk.reports
        if reports is None:
            raise UserError("No study is open")
        return reports, reports.get()

    def _author(self) -> str:
        """The name that this reader last signed with; the placeholder `Me` signs nothing."""
        reader = self._bench.session.reader
        own = "" if reader.name == "Me" else reader.name
        return str(self._bench.settings.value(f"signature/{reader.id}", own))

    def _remember(self, author: str) -> None:
        self._bench.settings.setValue(f"signature/{self._bench.session.reader.id}", author)


def _gather(project: Path, study: Study, progress: Progress) -> Facts:
    from mammoviewer.reporting.facts import gather

    return gather(project, study, progress)
