"""Saving to a file that the user chooses."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mammoviewer.gui.bench import Bench
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.project.store import files_of


def chosen_output(bench: Bench, path: Path) -> OutputFile:
    """For a path from a file dialog, which has asked already whether to replace a file."""
    return OutputFile(path, Replacing(None, files_of(bench.session.project.path), overwrite=True))


def ask_output(bench: Bench, parent: QWidget, name: str | Path, kind: str) -> OutputFile | None:
    pattern = f"{kind} (*{Path(name).suffix})"
    chosen, _ = QFileDialog.getSaveFileName(parent, "Save", str(bench.folder() / name), pattern)
    return chosen_output(bench, Path(chosen)) if chosen else None
