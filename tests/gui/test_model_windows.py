import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog

from mammoviewer.gui.panels.models.batch import BatchDialog, ScoresWindow
from mammoviewer.gui.panels.models.card import CardDialog
from mammoviewer.gui.panels.models.combinations import CombinationsDialog, CombinationsWindow
from mammoviewer.gui.panels.models.evaluation import EvaluateDialog, EvaluationWindow
from mammoviewer.gui.panels.models.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.models.settings import SettingsDialog
from mammoviewer.gui.panels.models.training import TrainDialog
from mammoviewer.gui.widgets import controls
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.model_file import read_card
from mammoviewer.models.settings import ModelSettings
from tests.gui.models_panel import classification, pick
from tests.gui.models_panel import no_device_search as no_device_search
from tests.models.labelled import make_project

pytestmark = pytest.mark.slow


def shown(ui, kind, command=""):
    if command:
        ui.run(f"models.{command}")
    (dialog,) = [d for d in ui.window.findChildren(QDialog) if type(d) is kind and d.isVisible()]
    return dialog


def first_column(table):
    return [table.model().index(row, 0).data() for row in range(len(table.items))]


def click_first_row(table):
    place = table.visualRect(table.model().index(0, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=place)
    return first_column(table)[0]


def test_evaluate_train_and_classify_a_project(launch, tmp_path):
    ui = launch(make_project(tmp_path))
    form = shown(ui, EvaluateDialog, "evaluate")
    pick(form.recipes, "texture-roi")
    pick(form.splits, "test")
    form.go.click()
    ui.settle()
    assert form.status.text().startswith("This project: has too few cases")

    pick(form.splits, "")
    form.shuffle.setChecked(True)
    form.go.click()
    assert form.stop.isVisible()
    form.leave.click()
    ui.settle()
    window = shown(ui, EvaluationWindow)
    window.resize(600, 500)
    assert window.figures.columnWidth(2) >= window.figures.sizeHintForColumn(2)
    assert window.figures.horizontalScrollBar().maximum() == 0
    window.resize(1040, 640)
    assert click_first_row(window.wrong) == ui.document.record.name
    assert window.width() < 500 and not window.figures.isVisible()
    window.back.click()
    assert window.width() > 900 and window.figures.isVisible()
    ui.session.set_visibility(presenting=True)
    assert "Secret" not in first_column(window.wrong)[0]
    ui.session.set_visibility(presenting=False)
    window.close()

    form = shown(ui, TrainDialog, "train")
    form.name.setText("../elsewhere")
    form.go.click()
    assert "letters" in form.status.text()
    form.name.setText("mine")
    form.go.click()
    ui.settle()
    shown(ui, CardDialog).close()
    card = classification(ui).chosen
    assert (card.name, card.recipe.name, card.data.cases) == ("mine", "texture-roi", 8)

    shown(ui, BatchDialog, "batch").go.click()
    ui.settle()
    assert click_first_row(shown(ui, ScoresWindow).table) == ui.document.record.name
    ui.settle()
    results = ui.app.predictions
    stored = results.current(ui.document)
    assert stored.prediction.label == "malignant" and not results.staleness(ui.document, stored)


def test_a_copy_of_a_recipe_is_edited_by_controls_and_by_text(ui):
    editor = shown(ui, RecipeEditor, "recipe")
    pick(editor.steps["classify"], "svm")
    pick(editor.steps["select"], "")
    editor.forms["classify"].controls["cost"].field.setValue(5)
    good = editor.text.toPlainText()
    editor.text.setPlainText(good.replace("otsu", "otzu"))
    assert "[segment] step is 'otzu'" in editor.message.text() and not editor.save.isEnabled()
    editor.text.setPlainText(good.replace("otsu", "global"))
    assert editor.steps["segment"].currentData() == "global"
    editor.name.setText("fuzzy-masses")
    editor.save.click()
    assert "shipped" in editor.message.text()
    editor.name.setText("own")
    editor.save.click()
    ui.settle()
    stages = find_recipe("own").stages
    assert stages["classify"].values["cost"] == 5 and "select" not in stages
    assert stages["enhance"].values == {} and stages["segment"].step.name == "global"
    assert shown(ui, TrainDialog, "train").recipe.name == "own"


def test_edits_to_a_recipe_are_not_dropped_unasked(ui, monkeypatch):
    monkeypatch.setattr(controls, "confirm", lambda *_: False)
    editor = shown(ui, RecipeEditor, "recipe")
    pick(editor.steps["classify"], "svm")
    QTest.keyClick(editor, Qt.Key_Escape)
    assert editor.isVisible()


def test_the_combinations_sort_by_value_and_a_row_becomes_a_recipe(ui):
    figures = read_card(find_model("fuzzy-masses")).figures
    rows = [
        {**figures, "enhancer": name, "threshold": "global", "classifier": "anfis", "f1": f1}
        for name, f1 in (("ifs", 0.3), ("pfs", None), ("ffs", 0.301))
    ]
    shown(ui, CombinationsDialog, "combinations").show_table(rows)
    window = shown(ui, CombinationsWindow)
    window.table.sortByColumn(7, Qt.DescendingOrder)
    assert first_column(window.table) == [
        "Fermatean (FFS)",
        "Intuitionistic (IFS)",
        "Pythagorean (PFS)",
    ]
    click_first_row(window.table)
    window.table.activated.emit(window.table.currentIndex())
    assert shown(ui, RecipeEditor).steps["enhance"].currentData() == "ffs"


def test_the_device_setting_is_the_command_lines_too(ui):
    pick(shown(ui, SettingsDialog, "settings").device, "cpu")
    assert ModelSettings.load().device == "cpu"


def test_a_model_file_is_added_under_its_own_name(ui, tmp_path, monkeypatch):
    path = tmp_path / "colleague.mvmodel"
    path.write_bytes(find_model("fuzzy-masses").read_bytes())
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    ui.run("models.add")
    path.unlink()
    assert classification(ui).models.currentText() == "colleague"
    assert find_model("colleague").is_file()
