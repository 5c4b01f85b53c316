"""Several readers: who reads, blind mode, comparing, settling, history and packs."""

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.readers.actions import ReaderActions
from mammoviewer.gui.panels.readers.bar import ReaderBar
from mammoviewer.gui.panels.readers.comparison import Comparison
from mammoviewer.gui.panels.readers.dialogs import NameDialog
from mammoviewer.gui.panels.readers.history import HistoryDialog
from mammoviewer.gui.panels.readers.panel import ReadersPanel
from mammoviewer.gui.panels.readers.picking import ReadingPicker
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    lesions: LesionEditor,
    readers: ReaderSession,
    file_dialogs: FileDialogs,
) -> object:
    comparison = Comparison(session, editor, window, canvas, readers)
    navigator.study_changed.connect(comparison.forget_maps)
    canvas.handles.append(ReadingPicker(session, window, canvas, readers, comparison))
    history = HistoryDialog(window, session, editor, canvas, readers, lesions)
    actions = ReaderActions(session, window, navigator, readers, file_dialogs)

    def any_done() -> bool:
        done = any(document.reading.summary.finished for document in session.documents)
        return done and session.visibility.rules.rereading

    add = commands.section(
        "Curate", 200, shows=Content.PROJECT, enabled=lambda: not readers.in_pack
    )
    add("readers.name", "Who is reading…", lambda: window.show_dialog(NameDialog(session, readers)))
    blind = add("readers.blind", "Blind mode", readers.set_blind, checked=False)
    readers.follow_blind(blind.setChecked)
    add("readers.again", "Read again", actions.repeat_shown, enabled=any_done)
    add("readers.all_again", "Read all listed images again…", actions.repeat_listed)

    add = commands.section("Curate", 300)
    add(
        "readers.others", "Other readers' outlines", comparison.show_others, "Shift+O", checked=True
    )
    add("readers.map", "Disagreement map", comparison.show_map, checked=False)
    add(
        "readers.history",
        "History of this reading…",
        history.open_history,
        enabled=lambda: session.active,
    )
    add("readers.propose", "Propose a consensus", lambda: panel.propose(), shows=Content.TRUTH)

    add = commands.section("Curate", 400, shows=Content.TRUTH | Content.IDENTITY)
    add("readers.agreement", "Agreement between readers…", actions.show_agreement)
    add("readers.settle", "Settle many images…", actions.ask_settle)
    add("readers.pack", "Make a reader pack…", actions.ask_pack)
    add("readers.merge", "Merge returned packs…", actions.ask_merge)

    add = commands.section("Help", 50, shows=Content.IDENTITY, enabled=lambda: readers.in_pack)
    add("readers.instructions", "Instructions of this pack…", actions.show_instructions)
    session.project_changed.connect(actions.greet)
    actions.greet()

    panel: ReadersPanel = ReadersPanel(session, commands, window, readers, comparison)
    window.add_panel("readers", "Readers", "account-multiple-outline", panel, 60)
    bar = ReaderBar(session, commands, navigator, readers)
    window.above_canvas.insertWidget(1, bar)
    bar.follow()
    return actions
