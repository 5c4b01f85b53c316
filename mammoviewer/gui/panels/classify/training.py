"""The forms that train a model, evaluate a recipe, and compare the 63 combinations."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.card import CardDialog
from mammoviewer.gui.panels.classify.job_dialog import JobDialog
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.widgets.controls import choice, label, refill
from mammoviewer.models.evaluation.result import PROTOCOLS, Evaluation
from mammoviewer.models.library import all_recipes, is_shipped
from mammoviewer.models.model_file import Card
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.tasks import TASKS


def recipe_choice() -> tuple[QComboBox, dict[str, Recipe], list[str]]:
    """The user's own first, then paper by paper."""
    recipes, faults = all_recipes()
    recipes.sort(key=lambda r: (is_shipped(r.path), (*PAPERS, "none").index(r.paper), r.name))
    titles = {r.name: r.title if is_shipped(r.path) else f"{r.name} (yours)" for r in recipes}
    box = choice(titles)
    box.setMaxVisibleItems(24)
    return box, {recipe.name: recipe for recipe in recipes}, faults


class TrialDialog(JobDialog):
    """A recipe, a task, and which cases to use."""

    def __init__(self, bench: Application, shelf: Shelf, title: str, verb: str) -> None:
        super().__init__(bench, shelf, title, verb)
        self.recipes, self._known, faults = recipe_choice()
        self.message.setText("\n".join(faults))
        self.about = label(role="muted")
        self.about.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.tasks = choice({})
        self.readers = self.reader_choice("The consensus, or an image's only reading")
        splits = bench.session.project.database.run("SELECT DISTINCT split FROM images ORDER BY 1")
        self.splits = choice(
            {"": "All"} | {name: f"The {name} split" for (name,) in splits if name}
        )
        rows = (("Recipe", self.recipes), ("", self.about), ("Task", self.tasks))
        for name, widget in (*rows, ("Truth", self.readers), ("Cases", self.splits)):
            self.form.addRow(name, widget)
        self.form.setRowVisible(self.splits, self.splits.count() > 1)

    @property
    def recipe(self) -> Recipe:
        return self._known[self.recipes.currentData()]

    @property
    def cases(self) -> dict[str, Any]:
        return {"reader": self.readers.currentData(), "split": self.splits.currentData()}

    def follow_recipe(self, first: str = "") -> None:
        """Call when the form is complete."""
        first = first or str(self.bench.settings.value("models/recipe", "fuzzy-masses"))
        self.recipes.setCurrentIndex(max(self.recipes.findData(first), 0))
        self.recipes.currentIndexChanged.connect(self.recipe_changed)
        self.recipe_changed()

    def recipe_changed(self) -> None:
        self.about.setText(self.recipe.description)
        refill(self.tasks, {task: TASKS[task].title for task in self.recipe.tasks})

    def start_with_recipe(self, title: str, work: str, *arguments: Any, done: Any) -> None:
        recipe, task = self.recipe, self.tasks.currentData()
        self.bench.settings.setValue("models/recipe", recipe.name)
        self.shelf.with_backbones(
            recipe.backbones,
            lambda: self.start(title, work, self.project, recipe, task, *arguments, done=done),
        )


class TrainDialog(TrialDialog):
    def __init__(self, bench: Application, shelf: Shelf) -> None:
        super().__init__(bench, shelf, "Train a model", "Train")
        self.starts = choice({})
        self.name = QLineEdit()
        self.description = QLineEdit(placeholderText="For the model's card. No patient's name.")
        self.form.addRow("Start from", self.starts)
        self.form.addRow("Model's name", self.name)
        self.form.addRow("The data", self.description)
        self.splits.setCurrentIndex(max(self.splits.findData("train"), 0))
        self.follow_recipe()

    def recipe_changed(self) -> None:
        super().recipe_changed()
        self.name.setPlaceholderText(f"my-{self.recipe.name}")
        network = self.recipe.stages.get("network")
        kin = {
            name: f"Fine-tune {name}"
            for name, card in self.shelf.cards.items()
            if network and network.step.fine_tunes
            if (other := card.recipe.stages.get("network")) and other.step == network.step
        }
        refill(self.starts, kin | {"": "Nothing"})
        self.form.setRowVisible(self.starts, bool(kin))

    def begin(self) -> None:
        bench, shelf = self.bench, self.shelf
        target = shelf.place_for(self.name.text().strip() or self.name.placeholderText())
        start = shelf.cards.get(self.starts.currentData())
        options = {
            "description": self.description.text().strip(),
            "start_from": start and start.path,
        }

        def done(card: Card) -> None:
            assert card.path
            shelf.adopt(card.path)
            bench.window.show_dialog(CardDialog(bench, shelf, card))

        if target:
            self.start_with_recipe(
                "Training", "train_model", target, self.cases | options, done=done
            )


class EvaluateDialog(TrialDialog):
    protocols = tuple(PROTOCOLS)

    def __init__(
        self, bench: Application, shelf: Shelf, title: str = "Evaluate a recipe", first: str = ""
    ) -> None:
        super().__init__(bench, shelf, title, "Evaluate")
        self.protocol = choice({})
        self.caution = label(role="warning")
        self.shuffle = QCheckBox("Shuffle the labels, which should give chance")
        for name, widget in (("Protocol", self.protocol), ("", self.caution), ("", self.shuffle)):
            self.form.addRow(name, widget)
        self.protocol.currentIndexChanged.connect(self._warn)
        self.follow_recipe(first)

    def recipe_changed(self) -> None:
        super().recipe_changed()
        possible = {"patient": True, "split": self.splits.findData("test") > 0}
        possible["paper"] = self.recipe.paper in PAPERS
        refill(self.protocol, {name: PROTOCOLS[name] for name in self.protocols if possible[name]})
        self._warn()

    def _warn(self) -> None:
        paper = PAPERS.get(self.recipe.paper) if self.protocol.currentData() == "paper" else None
        self.caution.setText(f"Optimistic: {paper.flaw}." if paper else "")
        self.form.setRowVisible(self.caution, paper is not None)

    @property
    def options(self) -> dict[str, Any]:
        return self.cases | {
            "protocol": self.protocol.currentData(),
            "shuffle": self.shuffle.isChecked(),
        }

    def begin(self) -> None:
        bench, project = self.bench, self.project

        def done(result: Evaluation) -> None:
            from mammoviewer.gui.panels.classify.evaluation import EvaluationWindow

            bench.window.show_dialog(EvaluationWindow(bench, project, result))

        self.start_with_recipe("Evaluating", "evaluate_recipe", self.options, done=done)


class CombinationsDialog(EvaluateDialog):
    protocols = ("patient", "paper")

    def __init__(self, bench: Application, shelf: Shelf) -> None:
        super().__init__(bench, shelf, "Compare the 63 fuzzy combinations", "fuzzy-masses")
        self.form.setRowVisible(self.recipes, False)
        self.about.setText(
            "Seven enhancers, three thresholds and three classifiers, each with its own choice "
            "of features. It takes minutes for a hundred findings."
        )

    def begin(self) -> None:
        bench, task = self.bench, self.tasks.currentData()

        def done(rows: list[dict[str, Any]]) -> None:
            from mammoviewer.gui.panels.classify.combinations import CombinationsWindow

            bench.window.show_dialog(CombinationsWindow(bench, self.shelf, rows))

        title, work = "Comparing 63 combinations", "compare_combinations"
        self.start(title, work, self.project, task, self.options, done=done)
