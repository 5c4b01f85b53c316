"""Adding to a signed report, and saving a report as a PDF."""

from dataclasses import dataclass

from PySide6.QtCore import QSettings

from mammoviewer.domain.report import Facts, Report
from mammoviewer.errors import UserError
from mammoviewer.gui.app.desktop import open_outside
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_pdf import report_pdf
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.report.dialogs import AddendumDialog
from mammoviewer.gui.panels.report.signer import Signer, study_words
from mammoviewer.gui.state.session import Session
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.conclusion import completed
from mammoviewer.reporting.facts import gather, in_report_order
from mammoviewer.reporting.pdf import pdf_name


@dataclass(eq=False)
class ReportActions:
    """Each public method is one command."""

    session: Session
    window: MainWindow
    report: ReportSession
    file_dialogs: FileDialogs
    settings: QSettings
    signer: Signer
    navigator: StudyNavigator

    def ask_addendum(self) -> None:
        reports, report = self._stored()
        if not report.finished:
            raise UserError("The report is still a draft, so it can be changed itself")

        def add(author: str, text: str, assessment: str, management: str) -> None:
            reports.add_addendum(author, text, assessment, management)
            self.signer.remember(author)
            self.report.made_final.emit(reports)
            self.report.changed.emit()

        study = study_words(self.session.visibility, self.report.readings().study)
        self.window.show_dialog(AddendumDialog(study, self.signer.author(), add))

    def ask_pdf(self) -> None:
        (reports, report), study = self._stored(), self.report.readings()
        report = completed(report, study.study, self.navigator.comparison())
        first = in_report_order(study.study)[0]
        name = pdf_name(self.session.visibility.label(first), study.study.date)
        output = self.file_dialogs.ask_output(name, "PDF")
        if output is None:
            return
        path, earlier = output.path, reports.earlier()

        def save(facts: Facts) -> None:
            data = report_pdf(self.window, report, facts, earlier)
            with output.staged() as scratch:
                scratch.write_bytes(data)
            if report.finished:
                self.report.note_issued(reports)
            self.settings.setValue("folder", str(path.parent))
            saved = "The report is saved." if report.finished else "The draft is saved."
            self.window.warn(saved, "report saved", {"Open it": lambda: open_outside(path)})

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
