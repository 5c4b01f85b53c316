"""Finishing a report, adding to it, and saving it as a PDF."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSettings, QUrl
from PySide6.QtGui import QDesktopServices

from mammoviewer.domain.report import Facts, Report
from mammoviewer.errors import UserError
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_pdf import report_pdf
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.report.dialogs import AddendumDialog, FinishDialog
from mammoviewer.gui.state.session import Session
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.checks import doubts, gaps
from mammoviewer.reporting.facts import gather


@dataclass(eq=False)
class ReportActions:
    """Each public method is one command."""

    session: Session
    window: MainWindow
    report: ReportSession
    file_dialogs: FileDialogs
    settings: QSettings
    show_form: Callable[[], None]

    def ask_finish(self) -> None:
        (reports, report), study = self._stored(), self.report.readings()
        if report.finished:
            raise UserError("The report is finished already; add an addendum to change it")
        if missing := gaps(report, study):
            self.show_form()
            self.window.warn(f"The report still lacks {', '.join(missing)}.", "report gaps")
            return
        self.window.banner.clear("report gaps")

        def finish(author: str) -> None:
            def freeze(facts: Facts) -> None:
                if reports.get().entries != report.entries:
                    raise UserError("The report changed while it was being finished; try again")
                reports.finish(facts, author)
                self.report.changed.emit()
                self.window.notify("The report is finished")

            self._remember(author)
            project = reports.project
            self.session.jobs.start(
                "Finishing the report", gather, project, study, done=freeze, owner=project
            )

        self.window.show_dialog(FinishDialog(report, doubts(report, study), self._author(), finish))

    def ask_addendum(self) -> None:
        reports, report = self._stored()
        if not report.finished:
            raise UserError("The report is still a draft, so it can be changed itself")

        def add(author: str, text: str, assessment: str, management: str) -> None:
            reports.add_addendum(author, text, assessment, management)
            self._remember(author)
            self.report.changed.emit()

        self.window.show_dialog(AddendumDialog(self._author(), add))

    def ask_pdf(self) -> None:
        (reports, report), study = self._stored(), self.report.readings()
        output = self.file_dialogs.ask_output("report.pdf", "PDF")
        if output is None:
            return
        path, earlier = output.path, reports.earlier()

        def save(facts: Facts) -> None:
            data = report_pdf(self.window, report, facts, earlier)
            with output.staged() as scratch:
                scratch.write_bytes(data)
            self.settings.setValue("folder", str(path.parent))
            url = QUrl.fromLocalFile(path)
            saved = "The report is saved." if report.finished else "The draft is saved."
            self.window.warn(
                saved, "report saved", {"Open it": lambda: QDesktopServices.openUrl(url)}
            )

        if report.facts:
            save(report.facts)
        else:
            project = reports.project
            self.session.jobs.start("Drawing the report", gather, project, study, done=save)

    def _stored(self) -> tuple[Reports, Report]:
        self.report.require_stored()
        reports = self.report.reports
        if reports is None:
            raise UserError("No study is open")
        return reports, reports.get()

    def _author(self) -> str:
        """The name that this reader last signed with; the placeholder `Me` signs nothing."""
        reader = self.session.reader
        own = "" if reader.name == "Me" else reader.name
        return str(self.settings.value(f"signature/{reader.id}", own))

    def _remember(self, author: str) -> None:
        self.settings.setValue(f"signature/{self.session.reader.id}", author)
