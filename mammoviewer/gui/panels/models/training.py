"""The form that trains a model, and the parts that it shares with those that evaluate."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from mammoviewer.domain.own_columns import CELLS
from mammoviewer.gui.panels.models.job_form import ModelJobForm
from mammoviewer.gui.widgets.controls import choice, label, refill
from mammoviewer.models.evaluation.result import PROTOCOLS
from mammoviewer.models.library import all_recipes, is_shipped
from mammoviewer.models.model_file import Card, read_model
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.tasks import task_named
from mammoviewer.models.tasks.own import own_tasks
from mammoviewer.words import counted

_TESTS = {**PROTOCOLS, "patient": "Tested on new patients (folds by patient)"}


def recipe_choice() -> tuple[QComboBox, dict[str, Recipe], list[str]]:
    """The user's own first, then paper by paper."""
    recipes, faults = all_recipes()
    recipes.sort(key=lambda r: (is_shipped(r.path), (*PAPERS, "none").index(r.paper), r.name))
    titles = {r.name: r.title if is_shipped(r.path) else f"{r.name} (yours)" for r in recipes}
    box = choice(titles)
    box.setMaxVisibleItems(24)
    return box, {recipe.name: recipe for recipe in recipes}, faults


def _architecture(recipe: Recipe) -> tuple[str, ...]:
    """The same for recipes whose networks can take each other's weights."""
    if (network := recipe.stages.get("network")) is None:
        return ()
    file, name = (network.values.get(key, "") for key in ("file", "name"))
    return network.step.name, PureWindowsPath(file).name, name


class CasesForm(ModelJobForm):
    """Asks for a task, and which cases to use."""

    def add_case_rows(self) -> None:
        self.tasks = choice({})
        self.readers = self.reader_choice("The consensus, or an image's only reading")
        splits = self.project.images.splits()
        self.splits = choice({"": "All"} | {name: f"The {name} split" for name in splits if name})
        for name, widget in (("Task", self.tasks), ("Truth", self.readers), ("Cases", self.splits)):
            self.form.addRow(name, widget)
        self.form.setRowVisible(self.splits, self.splits.count() > 1)
        self.own_tasks = self.session.visibility.items(CELLS, own_tasks(self.project))

    def offer_tasks(self, names: Iterable[str]) -> None:
        refill(self.tasks, {name: task_named(name).title for name in names})

    @property
    def cases(self) -> dict[str, Any]:
        return {"reader": self.readers.currentData(), "split": self.splits.currentData()}

    def name_unsettled(self, lines: Sequence[str]) -> None:
        if lines:
            summary = f"Left out {counted(len(lines), 'image')} whose truth is not settled."
            self.main_window.warn("\n".join((summary, *lines)), "unsettled")


class RecipeForm(CasesForm):
    """Also asks for a recipe."""

    only_recipe = ""

    def fill(self) -> None:
        self.recipes, self._known, faults = recipe_choice()
        self.say("\n".join(faults), warning=bool(faults))
        self.about = label(role="muted")
        self.about.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.form.addRow("Recipe", self.recipes)
        self.form.addRow("", self.about)
        self.form.setRowVisible(self.recipes, not self.only_recipe)
        self.add_case_rows()

    @property
    def recipe(self) -> Recipe:
        return self._known[self.recipes.currentData()]

    def follow_recipe(self) -> None:
        """Call when the form is complete."""
        first = self.only_recipe or self.files.catalogue.last_recipe
        self.recipes.setCurrentIndex(max(self.recipes.findData(first), 0))
        self.recipes.currentIndexChanged.connect(self.recipe_changed)
        self.recipe_changed()

    def recipe_changed(self) -> None:
        self.about.setText(self.recipe.description)
        self.offer_tasks([*self.recipe.tasks, *filter(self.recipe.takes, self.own_tasks)])

    def run_recipe(
        self, title: str, work: str, *arguments: Any, done: Callable[[Any], object]
    ) -> None:
        recipe, task = self.recipe, self.tasks.currentData()
        self.files.catalogue.last_recipe = recipe.name
        self.files.with_backbones(
            recipe.backbones,
            lambda: self.run(title, work, recipe, task, *arguments, done=done),
        )


class TrainDialog(RecipeForm):
    """Trains a model from the start, or fine-tunes one."""

    title, verb = "Train a model", "Train"

    def fill(self) -> None:
        super().fill()
        self.starts = choice({})
        self.name = QLineEdit()
        self.description = QLineEdit(placeholderText="For the model's card. No patient's name.")
        self.form.addRow("Start from", self.starts)
        self.form.addRow("Model's name", self.name)
        self.form.addRow("The data", self.description)
        self.splits.setCurrentIndex(max(self.splits.findData("train"), 0))
        self.starts.currentIndexChanged.connect(self._name_action)
        self.follow_recipe()

    def _name_action(self) -> None:
        verb = "Measure and pack" if self.recipe.pretrained else self.verb
        self.go.setText("Fine-tune" if self.starts.currentData() else verb)

    def recipe_changed(self) -> None:
        super().recipe_changed()
        self.name.setPlaceholderText(f"my-{self.recipe.name}")
        kin = {
            name: f"Fine-tune {name}"
            for name, card in self.files.catalogue.cards.items()
            if self.recipe.for_tuning(card.task)
            and _architecture(card.recipe) == _architecture(self.recipe)
        }
        refill(self.starts, kin | {"": "Nothing"})
        self.form.setRowVisible(self.starts, bool(kin))
        self._name_action()

    def continue_from(self, card: Card | None) -> None:
        """Set the form to learn from the reviewed cases: to fine-tune `card`, if it can be."""
        self.readers.setCurrentIndex(0)
        if card is None or card.path is None:
            self.say("No reviewed model is at hand. Choose what to train.", warning=True)
            return
        recipe = card.recipe
        if recipe.name not in self._known:
            self._known[recipe.name] = read_model(card.path)[0].recipe
            self.recipes.addItem(f"The recipe of {card.name}", recipe.name)
        self.recipes.setCurrentIndex(self.recipes.findData(recipe.name))
        self.tasks.setCurrentIndex(max(self.tasks.findData(card.task), 0))
        self.starts.setCurrentIndex(max(self.starts.findData(card.name), 0))
        if not recipe.for_tuning(card.task):
            self.say(f"{card.name} {recipe.why_no_tuning}.", warning=True)

    def begin(self) -> None:
        files = self.files
        target = files.place_for(self.name.text().strip() or self.name.placeholderText())
        start = files.catalogue.cards.get(self.starts.currentData())
        description = self.description.text().strip()
        options = self.cases | {"description": description, "start_from": start and start.path}

        def done(card: Card) -> None:
            assert card.path
            beside = card.figures.get("comparison")
            if beside and (beside["difference"][beside["figure"]] or 0) < 0:
                files.catalogue.reload()  # Its parent stays the chosen model.
            else:
                files.adopt(card.path)
            files.show_card(card)
            self.name_unsettled(card.unsettled)

        if target:
            self.run_recipe("Training", "train_model", target, options, done=done)


class ProtocolForm(RecipeForm):
    """Also asks how the cases are to be divided."""

    verb = "Evaluate"
    protocols = tuple(PROTOCOLS)

    def fill(self) -> None:
        super().fill()
        self.protocol = choice({})
        self.caution = label(role="warning")
        self.shuffle = QCheckBox("Shuffle the labels, which should give chance")
        for name, widget in (("Test", self.protocol), ("", self.caution), ("", self.shuffle)):
            self.form.addRow(name, widget)
        self.protocol.currentIndexChanged.connect(self._warn)
        self.follow_recipe()

    def recipe_changed(self) -> None:
        super().recipe_changed()
        possible = {"patient": True, "split": self.splits.findData("test") > 0}
        possible["paper"] = self.recipe.paper in PAPERS
        refill(self.protocol, {name: _TESTS[name] for name in self.protocols if possible[name]})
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
