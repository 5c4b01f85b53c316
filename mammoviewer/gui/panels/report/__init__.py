"""BI-RADS descriptors for each finding, and the study's report."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QTabWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_rules import ReportRules
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.report.actions import ReportActions
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    report: ReportSession,
    rules: ReportRules,
    file_dialogs: FileDialogs,
    settings: QSettings,
) -> object:
    tabs = QTabWidget(documentMode=True)

    def enter(index: int) -> None:
        window.panels.choose("report")
        tabs.setCurrentIndex(index)
        forms[index].begin()

    actions = ReportActions(session, window, report, file_dialogs, settings, lambda: enter(1))
    add = commands.section("Report", 0, enabled=lambda: navigator.study)
    add("report.describe", "Describe the finding", lambda: enter(0), "Ctrl+B")
    add("report.assess", "Assess the study", lambda: enter(1), "Ctrl+R", shows=Content.PROJECT)
    add = commands.section("Report", 2, shows=Content.IDENTITY, enabled=lambda: report.open)
    add("report.finish", "Finish the report…", actions.ask_finish, "Ctrl+Shift+R")
    add("report.addendum", "Add an addendum…", actions.ask_addendum)
    add("report.pdf", "Save the report as PDF…", actions.ask_pdf, "Ctrl+P")
    add = commands.section("Report", 10, enabled=lambda: session.active)
    add("report.unlock", "Unlock the signed study's findings", rules.unlock)

    forms = (
        FindingForm(session, editor, commands, navigator, report),
        StudyForm(session, editor, commands, report),
    )
    for form, title in zip(forms, ("Finding", "Study"), strict=True):
        form.left.connect(canvas.focus_active)
        tabs.addTab(form, title)
    tabs.tabBar().setExpanding(True)
    window.add_panel("report", "Report", "file-document-edit-outline", tabs, 50)
    return actions
