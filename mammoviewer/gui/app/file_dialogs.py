"""Asking the user for files and folders. Each dialog starts in the folder that was used last."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import confirm
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.project.store import files_of


class FileDialogs:
    """Each question returns nothing if the user cancels."""

    def __init__(self, window: QWidget, session: Session, settings: QSettings) -> None:
        self._window, self._session, self._settings = window, session, settings

    def folder(self) -> Path:
        return Path(str(self._settings.value("folder", str(Path.home()))))

    def ask_files(self, title: str, kinds: str = "") -> list[Path]:
        names, _ = QFileDialog.getOpenFileNames(self._parent(), title, str(self.folder()), kinds)
        return [Path(name) for name in names]

    def ask_file(self, title: str, kinds: str = "", start: Path | None = None) -> Path | None:
        folder = str(start or self.folder())
        name, _ = QFileDialog.getOpenFileName(self._parent(), title, folder, kinds)
        return Path(name) if name else None

    def ask_folder(self, title: str, start: Path | None = None) -> Path | None:
        name = QFileDialog.getExistingDirectory(self._parent(), title, str(start or self.folder()))
        return Path(name) if name else None

    def ask_new_path(self, title: str, name: str, kinds: str = "") -> Path | None:
        """For something that never replaces a file, so the dialog does not offer to."""
        options, start = QFileDialog.Option.DontConfirmOverwrite, str(self.folder() / name)
        name, _ = QFileDialog.getSaveFileName(self._parent(), title, start, kinds, options=options)
        return Path(name) if name else None

    def ask_output(self, name: str | Path, kind: str) -> OutputFile | None:
        start, pattern = str(self.folder() / name), f"{kind} (*{Path(name).suffix})"
        chosen, _ = QFileDialog.getSaveFileName(self._parent(), "Save", start, pattern)
        if chosen and not Path(chosen).suffix:
            chosen += Path(name).suffix  # The dialog has not asked about a file of this name.
            question = f"{Path(chosen).name} exists already. Replace it?"
            if Path(chosen).exists() and not confirm(self._parent(), question, "Replace"):
                return None
        return self.output_at(Path(chosen)) if chosen else None

    def ask_figure(self) -> Path | None:
        dialog = QFileDialog(self._parent(), "Export figure", str(self.folder() / "figure"))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(["PNG picture (*.png)", "PDF document (*.pdf)"])
        dialog.setDefaultSuffix("png")
        dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(name[-4:-1]))
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path and self.output_at(path).path

    def output_at(self, path: Path) -> OutputFile:
        """For a path from a file dialog, which has asked already whether to replace a file."""
        return OutputFile(
            path, Replacing(None, files_of(self._session.project.path), overwrite=True)
        )

    def _parent(self) -> QWidget:
        return QApplication.activeWindow() or self._window
