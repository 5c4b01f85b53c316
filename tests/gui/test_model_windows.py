import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from mammoviewer.gui.panels.classify.batch import BatchDialog, ScoresWindow
from mammoviewer.gui.panels.classify.card import CardDialog
from mammoviewer.gui.panels.classify.combinations import CombinationsWindow
from mammoviewer.gui.panels.classify.evaluation import EvaluationWindow
from mammoviewer.gui.panels.classify.recipe_editor import RecipeEditor
from mammoviewer.gui.panels.classify.settings import SettingsDialog
from mammoviewer.gui.panels.classify.training import EvaluateDialog, TrainDialog
from mammoviewer.gui.widgets import controls as widgets
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.model_file import read_card
from mammoviewer.models.settings import ModelSettings
from tests.models.labelled import make_project


@pytest.fixture(autouse=True)
def no_device_query(monkeypatch):
    monkeypatch.setattr("mammoviewer.gui.panels.classify.shelf.Shelf.find_device", lambda _: None)


def shown(ui, kind, command=""):
    if command:
        ui.run(f"models.{command}")
    (dialog,) = [d for d in ui.window.findChildren(QDialog) if type(d) is kind and d.isVisible()]
    return dialog


def pick(box, value):
    assert box.findData(value) >= 0
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def click_first_row(table):
    place = table.visualRect(table.items.index(0, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=place)
    return table.items.item(0, 0).text()


def test_evaluate_train_and_classify_a_project(launch, tmp_path):
    ui = launch(make_project(tmp_path))
    form = shown(ui, EvaluateDialog, "evaluate")
    pick(form.recipes, "texture-roi")
    pick(form.splits, "test")
    form.go.click()
    ui.settle()
    assert form.message.text().startswith("This project: has too few cases")

    pick(form.splits, "")
    form.shuffle.setChecked(True)
    form.go.click()
    assert form.stop.isVisible()
    form.leave.click()
    ui.settle()
    window = shown(ui, EvaluationWindow)
    assert click_first_row(window.wrong) == ui.document.record.name
    assert window.width() < 500 and not window.figures.isVisible()
    window.back.click()
    assert window.width() > 900 and window.figures.isVisible()
    ui.session.set_visibility(presenting=True)
    assert "Secret" not in window.wrong.items.item(0, 0).text()
    ui.session.set_visibility(presenting=False)
    window.close()

    form = shown(ui, TrainDialog, "train")
    form.name.setText("../elsewhere")
    form.go.click()
    assert "letters" in form.message.text()
    form.name.setText("mine")
    form.go.click()
    ui.settle()
    shown(ui, CardDialog).close()
    card = ui.bench.parts["shelf"].chosen
    assert (card.name, card.recipe.name, card.data.cases) == ("mine", "texture-roi", 8)

    shown(ui, BatchDialog, "batch").go.click()
    ui.settle()
    assert click_first_row(shown(ui, ScoresWindow).table) == ui.document.record.name
    ui.settle()
    results = ui.bench.parts["results"]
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
    monkeypatch.setattr(widgets, "confirm", lambda *_: False)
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
    ui.bench.window.show_dialog(
        window := CombinationsWindow(ui.bench, ui.bench.parts["shelf"], rows)
    )
    window.table.sortByColumn(7, Qt.DescendingOrder)
    assert [window.table.items.item(n, 0).text() for n in range(3)] == ["ffs", "ifs", "pfs"]
    click_first_row(window.table)
    window.table.activated.emit(window.table.currentIndex())
    assert shown(ui, RecipeEditor).steps["enhance"].currentData() == "ffs"


def test_the_device_setting_is_the_command_lines_too(ui):
    pick(shown(ui, SettingsDialog, "settings").device, "cpu")
    assert ModelSettings.load().device == "cpu"


def test_a_model_file_is_added_under_its_own_name(ui, tmp_path):
    path = tmp_path / "colleague.mvmodel"
    path.write_bytes(find_model("fuzzy-masses").read_bytes())
    ui.bench.parts["shelf"].add_file(path)
    path.unlink()
    assert ui.window.panels["models"].models.currentText() == "colleague"
    assert find_model("colleague").is_file()
