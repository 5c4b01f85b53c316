"""BI-RADS descriptors for each finding, and the study's report."""

from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QTabWidget

from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_rules import ReportRules
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.report.actions import ReportActions
from mammoviewer.gui.panels.report.compositions import Compositions
from mammoviewer.gui.panels.report.deciding import Deciding
from mammoviewer.gui.panels.report.decision_bar import DecisionRow
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.panels.report.signer import Signer
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.gui.panels.report.templates import Templates, TemplatesDialog
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    lesions: LesionEditor,
    report: ReportSession,
    rules: ReportRules,
    predictions: PredictionService,
    file_dialogs: FileDialogs,
    settings: QSettings,
) -> object:
    tabs = QTabWidget(documentMode=True)

    def enter(index: int) -> None:
        window.panels.choose("report")
        tabs.setCurrentIndex(index)
        forms[index].begin()

    def edit_templates() -> None:
        window.show_dialog(TemplatesDialog(templates))

    templates = Templates(settings)
    signer = Signer(session, editor, navigator, window, report, settings)
    compositions = Compositions(session, editor, navigator, report, predictions)
    deciding = Deciding(
        session, editor, window, canvas, navigator, commands, report, signer, templates
    )
    actions = ReportActions(session, window, report, file_dialogs, settings, signer, navigator)
    add = commands.section("Report", 0, enabled=lambda: navigator.study)
    add("report.describe", "Describe the finding", lambda: enter(0), "Ctrl+B")
    add("report.assess", "Assess the study", lambda: enter(1), "Ctrl+R", shows=Content.PROJECT)
    add = commands.section("Report", 2, shows=Content.IDENTITY, enabled=lambda: report.open)
    finish = partial(deciding.ask_finish, lambda: enter(1))
    add("report.finish", "Finish the report…", finish, "Ctrl+Shift+R")
    add("report.addendum", "Add an addendum…", actions.ask_addendum)
    add("report.pdf", "Save the report as PDF…", actions.ask_pdf, "Ctrl+P")
    add("report.templates", "Report templates…", edit_templates, enabled=lambda: True)
    add = commands.section("Report", -100, shows=Content.IDENTITY, enabled=lambda: report.open)
    for action in (
        add("report.normal", "Sign as normal, and go on", deciding.normal, "F7"),
        add("report.recall", "Recall, and go on", deciding.ask_side, "F8"),
        add("report.take_back", "Take back the last signature", deciding.take_back, "Shift+F7"),
    ):
        action.setAutoRepeat(False)
    add = commands.section("Report/Composition", -90, enabled=lambda: report.open)
    for term in birads().descriptors["composition"].terms:
        run, key = partial(compositions.set, term.name), f"Shift+{term.name.upper()}"
        add(f"report.composition.{term.name}", f"{term.name}: {term.words}", run, key)
    add = commands.section("Report", 10, enabled=lambda: session.active)
    add("report.unlock", "Unlock the signed study's findings", rules.unlock)

    forms = (
        FindingForm(session, editor, commands, navigator, report, lesions),
        StudyForm(session, editor, commands, report, navigator, templates, compositions),
    )
    for form, title in zip(forms, ("Finding", "Study"), strict=True):
        form.left.connect(canvas.focus_active)
        tabs.addTab(form, title)
    tabs.tabBar().setExpanding(True)
    window.add_panel("report", "Report", "file-document-edit-outline", tabs, 50)
    row = DecisionRow(session, commands, report, compositions, signer, deciding)
    window.above_canvas.insertWidget(1, row)
    return actions, deciding
