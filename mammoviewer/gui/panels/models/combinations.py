"""Comparing the 63 fuzzy combinations."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QDialog

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.models.training import ProtocolForm
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.gui.widgets.table import Table
from mammoviewer.models.evaluation import combinations as table
from mammoviewer.models.evaluation.figures import TITLES
from mammoviewer.models.evaluation.result import figure_rows, heading
from mammoviewer.models.library import find_recipe
from mammoviewer.models.recipe import Recipe


class CombinationsDialog(ProtocolForm):
    """Evaluates every combination of the fuzzy-masses paper's steps."""

    protocols = ("patient", "paper")

    def __init__(
        self, window: MainWindow, session: Session, files: ModelFiles, dialogs: FileDialogs
    ) -> None:
        super().__init__(
            window, session, files, "Compare the 63 fuzzy combinations", "fuzzy-masses"
        )
        self._dialogs = dialogs
        self.form.setRowVisible(self.recipes, False)
        self.about.setText(
            "Seven enhancers, three thresholds and three classifiers, each with its own choice "
            "of features. It takes minutes for a hundred findings."
        )

    def begin(self) -> None:
        title, task = "Comparing 63 combinations", self.tasks.currentData()
        self.run(title, "compare_combinations", task, self.options, done=self.show_table)

    def show_table(self, rows: list[dict[str, Any]]) -> None:
        window, session, files = self.main_window, self.session, self.files

        def edit(recipe: Recipe) -> None:
            window.show_dialog(RecipeEditor(window, session, files, recipe))

        window.show_dialog(CombinationsWindow(rows, self._dialogs, edit))


class CombinationsWindow(QDialog):
    """A sortable table, any row of which can become a recipe."""

    def __init__(
        self, rows: list[dict[str, Any]], dialogs: FileDialogs, edit: Callable[[Recipe], None]
    ) -> None:
        super().__init__()
        self.setWindowTitle("The 63 fuzzy combinations")
        self.setProperty("follows_visibility", True)
        self._rows, self._dialogs, self._open_editor = rows, dialogs, edit
        names = [name.capitalize() for name in table.NAMES]
        figures = [TITLES[name] for name in table.FIGURES]
        self.table = Table(*names, *figures, "Its 95 % interval", sortable=True)
        self.table.fill(rows, _cells)
        self.table.selectRow(0)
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
        self.resize(940, 620)

    def _save(self) -> None:
        if output := self._dialogs.ask_output("combinations.csv", "Tables"):
            table.write_combinations(output, self._rows)

    def _edit(self) -> None:
        chosen = self.table.chosen or self.table.items[0]
        steps = (chosen[name] for name in table.NAMES)
        self._open_editor(table.combination(find_recipe("fuzzy-masses"), *steps))


def _cells(each: dict[str, Any]) -> tuple[Any, ...]:
    return *(each[name] for name in (*table.NAMES, *table.FIGURES)), figure_rows(each)[-1][2]
