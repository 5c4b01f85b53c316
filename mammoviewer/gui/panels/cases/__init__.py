"""The case list, with search, filters and progress; marking images as done; the contact sheet."""

from PySide6.QtCore import QSettings

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.report_rules import ReportRules
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.cases.marking import Marking
from mammoviewer.gui.panels.cases.own_columns import ColumnsPanel
from mammoviewer.gui.panels.cases.sheet import ContactSheet
from mammoviewer.gui.panels.cases.study_commands import add_study_commands, warn_of_shared_ids
from mammoviewer.gui.panels.cases.view import Worklist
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
    readers: ReaderSession,
    rules: ReportRules,
    report: ReportSession,
    predictions: PredictionService,
    settings: QSettings,
) -> None:
    worklist = Worklist(session, commands, navigator, readers, canvas, settings)
    window.sidebar.addWidget(worklist)
    window.add_panel("columns", "Columns", "table-column", ColumnsPanel(session, worklist), 75)
    report.changed.connect(worklist.refresh_soon)
    predictions.assessed.connect(worklist.refresh_soon)
    add_study_commands(session, worklist, commands, window, navigator, settings)
    warn_of_shared_ids(session, window, navigator)
    sheet = ContactSheet(window, session, readers, worklist)
    marking = Marking(session, editor, window, canvas, navigator, readers, rules)

    def note_suspicion_seen() -> None:
        if navigator.study and worklist.tells_of_open_study():
            for record in navigator.study.images:
                editor.note_model_seen(report.document_of(record))

    for told in (worklist.shown, navigator.study_changed):
        told.connect(note_suspicion_seen)

    def search() -> None:
        window.sidebar.show()
        worklist.search.setFocus()
        worklist.search.selectAll()

    def show_filters() -> None:
        window.sidebar.show()
        worklist.fold.setChecked(True)

    add = commands.section("Curate", 0, shows=Content.PROJECT, enabled=lambda: session.active)
    done = add(
        "cases.done",
        "Mark as done",
        marking.set_done,
        "Ctrl+D",
        toolbar="check-bold",
        checked=False,
        enabled=marking.on_screen,
    )
    go_on = add("cases.next", "Mark as done, and go on", marking.done_and_next, "Ctrl+G")
    go_on.setAutoRepeat(False)  # Held down, it would clear unseen cases.
    flag = add("cases.flag", "Flag", marking.set_flag, "F2", checked=False)
    add("cases.comment", "Comment…", marking.ask_comment, "F3", shows=Content.IDENTITY)
    add = commands.section("Curate", 100, shows=Content.PROJECT)
    add("cases.search", "Search the cases", search, "Ctrl+F")
    add("cases.filter", "Filter and sort the cases", show_filters)
    add("cases.sheet", "Contact sheet…", sheet.open_sheet, "F4")

    def follow() -> None:
        done.setChecked(marking.is_done())
        commands.refresh("cases.done")

    for signal in (session.document_changed, navigator.hung):
        signal.connect(follow)
    for signal in (session.active_changed, readers.changed, readers.remarked):
        signal.connect(lambda: flag.setChecked(marking.remark().flagged))
    follow()
