"""Editing a copy of a recipe, with controls or as text."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import shiboken6
import tomli_w
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.training import recipe_choice
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import controls
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.gui.widgets.parameter_form import ParameterForm
from mammoviewer.models.library import is_shipped, user_path, user_recipes_folder
from mammoviewer.models.recipe import Recipe, parse_recipe
from mammoviewer.models.steps.registry import steps_of
from mammoviewer.models.steps.step import STAGES


class RecipeEditor(QDialog):
    """Edits a recipe's TOML text, which is what gets saved. The controls write into it."""

    def __init__(
        self, window: MainWindow, session: Session, files: ModelFiles, recipe: Recipe | None = None
    ) -> None:
        super().__init__()
        self.setWindowTitle("Edit a recipe")
        self._window, self._session, self._catalogue = window, session, files.catalogue
        self.sources, self._known, self._faults = recipe_choice()
        self.name = QLineEdit()
        self.text = QPlainTextEdit()
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.message = label(role="warning")
        self.save = button("Save to my recipes", self._save, primary=True)
        self.steps: dict[str, QComboBox] = {}
        self.forms: dict[str, ParameterForm] = {}
        self._held: dict[str, dict[str, Any]] = {}
        self._controls = QWidget()
        stages = QFormLayout(self._controls)
        for stage in STAGES:
            titles = {name: step.title for name, step in steps_of(stage).items()}
            box = self.steps[stage] = choice({"": "–"} | titles)
            form = self.forms[stage] = ParameterForm()
            box.activated.connect(lambda _, stage=stage: self._step_chosen(stage))
            form.changed.connect(lambda stage=stage: self._value_changed(stage))
            stages.addRow(stage.capitalize(), cell := column(box, form))
            if stage == "enhance":
                cell.addWidget(
                    label("What you leave unset is searched for in each image.", "muted")
                )
        area = QScrollArea(widgetResizable=True)
        area.setWidget(self._controls)
        head = row(
            label("Start from", wrap=False), self.sources, label("Name", wrap=False), self.name
        )
        buttons = row(None, button("Close", self.reject), self.save)
        self.setLayout(
            layout := column(head, middle := row(area, self.text), self.message, buttons)
        )
        for box_layout, place in ((head, 1), (head, 3), (middle, 0), (middle, 1), (layout, 1)):
            box_layout.setStretch(place, 1)
        self.save.setDefault(True)
        self.resize(980, 640)
        self.text.textChanged.connect(self._read_text)
        self.sources.activated.connect(lambda: self._load(self._known[self.sources.currentData()]))
        self.sources.setCurrentIndex(max(self.sources.findData(self._catalogue.last_recipe), 0))
        self._saved = ""
        self._load(recipe or self._known[self.sources.currentData()], from_file=recipe is None)
        self.message.setText("\n".join(self._faults))

    def reject(self) -> None:
        if self._session.closed or self._may_drop():
            super().reject()

    def _may_drop(self) -> bool:
        same = self.text.toPlainText() == self._saved
        return same or controls.confirm(self, "Drop your changes to this recipe?", "Drop")

    def _load(self, recipe: Recipe, *, from_file: bool = True) -> None:
        if self._may_drop():
            path = recipe.path if from_file else None
            self._own = None if is_shipped(path) else path
            self.name.setText(f"my-{recipe.name}" if is_shipped(path) else recipe.name)
            self.text.setPlainText(path.read_text("utf-8-sig") if path else recipe.to_toml())
            self._saved = self.text.toPlainText()

    def _parsed(self) -> Recipe:
        return parse_recipe(self.text.toPlainText(), self.name.text().strip())

    def _tables(self) -> dict[str, Any]:
        """The text's keys, with each stage as a table."""
        given = tomllib.loads(self.text.toPlainText())
        return given | {
            stage: value if isinstance(value, dict) else {"step": value}
            for stage, value in given.items()
            if stage in STAGES
        }

    def _read_text(self) -> None:
        self._check()
        try:
            tables = self._tables()
        except (tomllib.TOMLDecodeError, RecursionError):
            self._controls.setEnabled(False)
            return
        self._controls.setEnabled(True)
        for stage, box in self.steps.items():
            given = tables.get(stage, {})
            step = steps_of(stage).get(str(given.get("step")))
            box.setCurrentIndex(box.findData(step.name if step else ""))
            form, parameters = self.forms[stage], step.parameters if step else ()
            form.set_parameters(parameters)
            form.setVisible(bool(parameters))
            for parameter in parameters:
                try:
                    form.set_values({parameter.name: parameter.checked(given[parameter.name])})
                except (KeyError, UserError):
                    continue
            self._held[stage] = form.values()

    def _check(self) -> None:
        try:
            self._parsed()
            self.message.clear()
        except UserError as error:
            self.message.setText(str(error))
        self.save.setEnabled(not self.message.text())

    def _step_chosen(self, stage: str) -> None:
        tables, name = self._tables(), self.steps[stage].currentData()
        if name != tables.get(stage, {}).get("step", ""):
            tables[stage] = {"step": name}
            if not name:
                del tables[stage]
            self.text.setPlainText(_toml(tables))

    def _value_changed(self, stage: str) -> None:
        """Only what the user moved is written, so an enhancer still searches for the rest."""
        tables, values = self._tables(), self.forms[stage].values()
        for name, value in values.items():
            if value != self._held[stage][name]:
                tables[stage][name] = float(f"{value:.4g}") if isinstance(value, float) else value
        self._held[stage] = values
        with QSignalBlocker(self.text):
            self.text.setPlainText(_toml(tables))
        self._check()

    def _save(self) -> None:
        try:
            target = user_path(user_recipes_folder(), self.name.text().strip(), ".toml")
            recipe, text = replace(self._parsed(), path=target), self.text.toPlainText()
        except UserError as error:
            self.message.setText(str(error))
            return
        question = f"You have a recipe called {recipe.name}. Replace it?"
        if (
            target.exists()
            and target != self._own
            and not controls.confirm(self, question, "Replace")
        ):
            return

        def failed(error: Exception) -> None:
            if shiboken6.isValid(self):
                self.message.setText(str(error).removeprefix(f"{target}: "))

        self.message.setText("Checking…")
        self._session.jobs.start(
            "Checking the recipe",
            MODEL_JOBS + "check",
            recipe,
            done=lambda _: self._write(target, text),
            failed=failed,
        )

    def _write(self, target: Path, text: str) -> None:
        with writing(target) as scratch:
            scratch.write_text(text, "utf-8")
        self._catalogue.last_recipe = target.stem
        self._window.notify("The recipe is saved. Train or evaluate it from the Models menu.")
        self._catalogue.reload()
        if shiboken6.isValid(self) and self.text.toPlainText() == text:
            self.accept()


def _toml(tables: dict[str, Any]) -> str:
    order = [key for key in tables if key not in STAGES] + [s for s in STAGES if s in tables]
    short = {
        stage: table["step"]
        for stage, table in tables.items()
        if stage in STAGES and list(table) == ["step"]
    }
    return tomli_w.dumps({key: (tables | short)[key] for key in order})
