"""The 63 combinations as a sortable table."""

from typing import Any

from PySide6.QtWidgets import QDialog

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.panels.classify.tables import Table, without_default
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.models.evaluation import combinations as table
from mammoviewer.models.evaluation.figures import TITLES
from mammoviewer.models.evaluation.result import figure_rows, heading
from mammoviewer.models.library import find_recipe


class CombinationsWindow(QDialog):
    def __init__(self, bench: Application, shelf: Shelf, rows: list[dict[str, Any]]) -> None:
        super().__init__()
        self.setWindowTitle("The 63 fuzzy combinations")
        self.setProperty("follows_visibility", True)
        self._bench, self._shelf, self._rows = bench, shelf, rows
        names = [name.capitalize() for name in table.NAMES]
        self.table = Table((*names, *(TITLES[name] for name in table.FIGURES), "Its 95 % interval"))
        self.table.fill(
            (*(each[name] for name in (*table.NAMES, *table.FIGURES)), figure_rows(each)[-1][2])
            for each in rows
        )
        self.table.setCurrentIndex(self.table.items.index(0, 0))
        self.table.activated.connect(self._edit)
        title = label(heading(rows[0] | {"recipe": "Fuzzy masses"}))
        notes = label(
            " ".join(table.caution(rows)), "warning" if rows[0]["optimistic"] else "muted"
        )
        buttons = row(
            button("Save table…", self._save),
            button("Make this row a recipe…", self._edit),
            None,
            button("Close", self.accept),
        )
        self.setLayout(column(title, notes, self.table, buttons))
        without_default(self)
        self.resize(940, 620)

    def _save(self) -> None:
        if output := self._bench.file_dialogs.ask_output("combinations.csv", "Tables"):
            table.write_combinations(output, self._rows)

    def _edit(self) -> None:
        chosen = self._rows[self.table.chosen or 0]
        recipe = table.combination(find_recipe("fuzzy-masses"), *(chosen[n] for n in table.NAMES))
        self._bench.window.show_dialog(RecipeEditor(self._bench, self._shelf, recipe))
