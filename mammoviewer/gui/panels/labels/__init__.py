"""The label scheme: its editor, and the keys of its classes."""

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.labels.class_keys import ClassKeys
from mammoviewer.gui.panels.labels.dialog import SchemeDialog
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    lesions: LesionEditor,
    file_dialogs: FileDialogs,
) -> object:
    def edit() -> None:
        window.show_dialog(SchemeDialog(session, commands, file_dialogs))

    commands.section("Draw", 400, shows=Content.PROJECT)("labels.edit", "Label scheme…", edit)
    return ClassKeys(session, commands, window, canvas, lesions)
