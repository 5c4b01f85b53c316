"""Walk-throughs of the five methods on the open image, and the lesson on evaluation."""

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.teaching.dialog import WalkthroughDialog
from mammoviewer.gui.panels.teaching.state import WalkthroughSession
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    file_dialogs: FileDialogs,
) -> None:
    def open_dialog(name: str | None = None) -> None:
        dialog = next((d for d in window.findChildren(WalkthroughDialog) if d.isVisible()), None)
        if dialog is None:
            state = WalkthroughSession(session, editor, window)
            dialog = WalkthroughDialog(state, file_dialogs, window.screen(), name)
            dialog.addAction(commands["teach.present"])
            window.show_dialog(dialog)
        elif name:
            dialog.choose(name)
        dialog.raise_()
        dialog.activateWindow()

    add = commands.section("Teach", 100)
    add("teach.walk", "Walk through a method…", open_dialog, "F6", toolbar="human-male-board")
    add("teach.evaluation", "Lesson on evaluation…", lambda: open_dialog("evaluation"), "Shift+F6")
