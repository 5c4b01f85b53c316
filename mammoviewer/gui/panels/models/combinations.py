"""Comparing the 63 fuzzy combinations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.models.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.models.result_window import ResultWindow
from mammoviewer.gui.panels.models.training import ProtocolForm
from mammoviewer.gui.widgets.controls import button, column, label
from mammoviewer.gui.widgets.table import Table
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.models.evaluation import combinations as table
from mammoviewer.models.evaluation.result import heading
from mammoviewer.models.library import find_recipe
from mammoviewer.models.metrics import TITLES, figure_rows
from mammoviewer.models.recipe import Recipe
from mammoviewer.words import plain_title

_STEP_TITLES = {name: enhancer.title for name, enhancer in ENHANCERS.items()}
_STEP_TITLES |= {name: threshold.title for name, threshold in THRESHOLDS.items()}


class CombinationsDialog(ProtocolForm):
    """Evaluates every combination of the fuzzy-masses paper's steps."""

    title, only_recipe = "Compare the 63 fuzzy combinations", "fuzzy-masses"
    protocols = ("patient", "paper")

    def fill(self) -> None:
        super().fill()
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

        window.show_dialog(CombinationsWindow(rows, self.dialogs, edit))


class CombinationsWindow(ResultWindow):
    """A sortable table, any row of which can become a recipe."""

    def __init__(
        self, rows: list[dict[str, Any]], dialogs: FileDialogs, edit: Callable[[Recipe], None]
    ) -> None:
        super().__init__("The 63 fuzzy combinations", dialogs)
        self._open_editor = edit
        names = [name.capitalize() for name in table.NAMES]
        figures = [plain_title(TITLES[name]) for name in table.FIGURES]
        self.table = Table(*names, *figures, "Its 95 % interval", sortable=True)
        self.table.fill(rows, _cells)
        self.table.selectRow(0)
        self.table.activated.connect(self._edit)
        title = label(heading(rows[0] | {"recipe": "Fuzzy masses"}))
        notes = label(
            " ".join(table.caution(rows)), "warning" if rows[0]["optimistic"] else "muted"
        )
        write = partial(table.write_combinations, rows=rows)
        buttons = self.footer(
            "combinations.csv", write, button("Make this row a recipe…", self._edit)
        )
        self.setLayout(column(title, notes, self.table, buttons))
        self.resize(max(940, min(self.table.whole_width() + 30, 1340)), 620)

    def _edit(self) -> None:
        chosen = self.table.chosen or self.table.items[0]
        steps = (chosen[name] for name in table.NAMES)
        self._open_editor(table.combination(find_recipe("fuzzy-masses"), *steps))


def _cells(each: dict[str, Any]) -> tuple[Any, ...]:
    steps = (_STEP_TITLES.get(each[name], each[name]) for name in table.NAMES)
    return *steps, *(each[name] for name in table.FIGURES), figure_rows(each)[-1][2]
