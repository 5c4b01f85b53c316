"""Evaluating a trained model and training on an own column, in the window."""

import pytest
from PySide6.QtWidgets import QLabel

from mammoviewer.gui.panels.models.card import CardDialog
from mammoviewer.gui.panels.models.evaluation import EvaluateModelDialog
from mammoviewer.gui.panels.models.evaluation_window import EvaluationWindow
from mammoviewer.gui.panels.models.training import TrainDialog
from mammoviewer.gui.widgets.table import Table
from tests.gui.models_panel import classification, pick
from tests.gui.models_panel import no_device_search as no_device_search
from tests.gui.test_model_windows import first_column, shown
from tests.models.labelled import make_project, patient_number, set_column

pytestmark = pytest.mark.slow


@pytest.fixture
def ui(launch, tmp_path):
    path = make_project(tmp_path)
    set_column(path, "site", lambda record: ("North", "South")[patient_number(record) % 4 > 1])
    return launch(path)


def tabs(window):
    return [window.pages.tabText(index) for index in range(window.pages.count())]


def test_two_models_are_compared_and_broken_down_by_a_column_that_modes_hide(ui):
    form = shown(ui, EvaluateModelDialog, "measure")
    pick(form.models, "fuzzy-masses")
    assert form.others.findData("rank-r") < 0
    for box, value in ((form.others, "fourier-svm"), (form.splits, ""), (form.by, "site")):
        pick(box, value)
    form.go.click()
    ui.settle()
    window = shown(ui, EvaluationWindow)
    assert tabs(window) == ["All cases", "Beside fourier-svm", "By site"]
    assert first_column(window.pages.currentWidget().findChild(Table)) == ["North *", "South *"]
    assert any("on the same 12 patients" in each.text() for each in window.findChildren(QLabel))
    ui.session.set_visibility(presenting=True)
    assert tabs(window) == ["All cases", "Beside fourier-svm"]
    assert shown(ui, EvaluateModelDialog, "measure").by.findData("site") < 0


def test_a_model_is_trained_on_a_column_and_classifies_the_open_image(ui):
    form = shown(ui, TrainDialog, "train")
    pick(form.recipes, "texture-image")
    pick(form.tasks, "column:site")
    form.go.click()
    ui.settle()
    shown(ui, CardDialog).close()
    assert classification(ui).chosen.classes == ("North", "South")
    ui.app.navigator.open(1)
    ui.settle()
    ui.run("models.run")
    ui.settle()
    assert ui.app.predictions.current(ui.document).prediction.label == "North"


def test_fine_tuning_starts_from_the_reviewed_model_and_spares_the_test_split(ui):
    ui.app.commands["models.fine_tune"].setData("mass-detector")
    form = shown(ui, TrainDialog, "fine_tune")
    assert (form.recipe.name, form.starts.currentData()) == ("mass-detector", "mass-detector")
    assert form.cases == {"reader": "", "split": "train"} and form.go.text() == "Fine-tune"
