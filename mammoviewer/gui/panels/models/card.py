"""A model's card."""

import shutil
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFormLayout, QScrollArea, QWidget

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.models.figure_tables import figure_table
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.gui.widgets import controls
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.models.card_text import card_rows
from mammoviewer.models.evaluation.wording import comparison_table
from mammoviewer.models.library import is_shipped
from mammoviewer.models.model_file import SUFFIX, Card


class CardDialog(QDialog):
    """A model's data, credit, figures and limits."""

    def __init__(self, card: Card, catalogue: ModelCatalogue, dialogs: FileDialogs) -> None:
        super().__init__()
        self.setWindowTitle(card.name)
        self._catalogue, self._dialogs = catalogue, dialogs
        body = QWidget()
        form = QFormLayout(body)
        for title, text in card_rows(card):
            form.addRow(label(title, "muted", wrap=False), label(text))
        area = QScrollArea(widgetResizable=True)
        area.setWidget(body)
        buttons = row(None, button("Close", self.accept, primary=True))
        if (path := card.path) and path.suffix == SUFFIX:
            buttons.insertWidget(0, button("Save a copy…", lambda: self._copy(path)))
            if not is_shipped(path):
                buttons.insertWidget(1, button("Delete…", lambda: self._delete(path)))
        self.setLayout(layout := column(area, buttons))
        if "comparison" in card.figures:
            table = comparison_table({**card.figures, "model": card.name})
            layout.insertWidget(0, figure_table(table, whole=True))
        self.resize(720, 600)

    def _copy(self, path: Path) -> None:
        if output := self._dialogs.ask_output(path.name, "MammoViewer models"):
            with output.staged() as scratch:
                shutil.copyfile(path, scratch)

    def _delete(self, path: Path) -> None:
        if controls.confirm(self, f"Delete the model {path.stem} for good?", "Delete"):
            path.unlink(missing_ok=True)
            self._catalogue.reload()
            self.accept()
