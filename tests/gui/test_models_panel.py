"""A model's input and output decide how the Models panel runs and shows it."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QScrollArea

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.gui.application import user_settings
from mammoviewer.gui.panels.models.training import TrainDialog
from mammoviewer.gui.widgets import theme
from mammoviewer.models.library import find_recipe, user_models_folder
from mammoviewer.models.run import Run
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from tests.gui.models_panel import classification, detection, overlay, pick, store
from tests.gui.models_panel import no_device_search as no_device_search
from tests.models.labelled import clear_left_breasts, make_project
from tests.projects import opened

CLUSTER = Mark(200, 300, 0.9, 30, Kind.CALCIFICATION)


def caption(ui, model):
    """The rows and columns at which a new whole-image result puts the model's colour."""

    def coloured():
        return np.abs(ui.screen().astype(int) - QColor(theme.MODEL).getRgb()[:3]).max(2) < 45

    before = coloured()
    store(ui, Prediction(model, "density", 0.5, "dense"))
    return np.nonzero(coloured() & ~before)


def test_accepting_a_mark_makes_a_finding_of_its_kind(ui):
    ui.open_phantom()
    store(ui, Prediction("finder", "detect", 0.9, marks=(CLUSTER,)))
    part = detection(ui)
    assert part.table.model().index(0, 2).data() == "calcification"
    assert "finder's" in part.outcome.text()
    ui.press("Accept")
    (finding,) = ui.findings
    assert (finding.kind, finding.origin, finding.method) == (CLUSTER.kind, Origin.MODEL, "finder")
    assert finding.outline == Outline.ellipse(170, 270, 230, 330) and not part.accept.isEnabled()


def test_a_rejection_holds_for_its_kind_and_an_earlier_releases_for_masses(ui):
    ui.open_phantom()
    key = f"{ui.document.record.id}/0/{ui.session.reader.id}"
    ui.session.project.records.put("rejected-marks", key, [[205, 300, 30]], image_id=1)
    store(ui, Prediction("finder", "detect", 0.9, marks=(CLUSTER, Mark(200, 300, 0.5, 30))))
    assert [row.state.value for row in detection(ui).table.items] == ["", "Rejected"]
    ui.press("Reject")
    ui.press("Restore")
    assert [row.state.value for row in detection(ui).table.items] == ["", "Rejected"]


def test_a_saved_assist_panel_opens_as_the_models_panel(launch):
    user_settings().setValue("layout/panel", "assist")
    assert launch().window.panels["models"].isVisible()


def test_an_unknown_saved_panel_opens_as_the_findings_panel(launch):
    user_settings().setValue("layout/panel", "gone")
    assert launch().window.panels["findings"].isVisible()


def test_the_fullest_panel_fits_290_pixels(ui):
    ui.open_phantom()
    ui.app.editor.add(ui.document, finding := Finding(Outline.box(200, 560, 340, 720)))
    store(ui, Prediction("finder", "detect", 0.9, marks=(CLUSTER,)))
    details = {"deciding": [{"digest": "gone", "label": "dense", "picture": [[0, 255]]}] * 2}
    outlines, features = (Outline.ellipse(230, 600, 310, 680),), {"a long name " * 9: 1.0}
    full = Prediction("m", "malignancy", 0.7, outlines=outlines, features=features, details=details)
    store(ui, full, finding)
    panel = ui.panel("models")
    assert classification(ui).view.values.isVisible() and detection(ui).table.isVisible()
    parts = (panel.findChild(QScrollArea).widget(), overlay(ui))
    assert max(part.minimumSizeHint().width() for part in parts) <= 290


def test_whole_image_captions_stack_below_the_corner_text_of_a_wide_view(ui):
    ui.open_phantom()
    ui.panel("models")
    (rows, columns), line = caption(ui, "first"), ui.viewport.fontMetrics().height()
    corner = [plate for plate in ui.viewport.reserved if plate.top() < ui.viewport.height() / 2]
    below = max(plate.bottom() for plate in corner)
    assert below < rows.min() and rows.max() < below + 2 * line + 8
    assert min(abs(columns.min() - corner[0].left()), abs(columns.max() - corner[0].right())) < 20
    assert 2 * line + 8 < caption(ui, "second")[0].max() - below < 5 * line


@pytest.mark.parametrize("side", ["L", "R"])
@pytest.mark.slow
def test_in_a_narrow_view_a_caption_avoids_the_corner_text_and_the_chest_wall(ui, side):
    ui.open_phantom(side=side)
    ui.panel("models")
    ui.canvas.setFixedWidth(340)
    ui.settle()
    rows, columns = caption(ui, "a-model-of-breast-density")
    assert rows.min() >= 5 * ui.viewport.fontMetrics().height()
    assert columns.min() > 160 if side == "L" else columns.max() < 180


@pytest.mark.slow
def test_the_outliner_suggests_an_outline_for_a_box(ui):
    truth = Outline.polygon(ui.open_phantom().rings[0])
    ui.app.editor.add(ui.document, Finding(Outline.box(*truth.bounds.grown(15))))
    ui.panel("models")
    ui.press("Trace finding")
    ui.settle()
    ui.press("Accept outline")
    (finding,) = ui.findings
    assert finding.method == "mass-outliner"
    assert np.allclose(finding.outline.bounds, truth.bounds, atol=10)


@pytest.mark.slow
def test_a_study_model_shows_on_each_view_until_the_study_changes(launch, tmp_path):
    path, model = make_project(tmp_path), user_models_folder() / "whole.mvmodel"
    clear_left_breasts(path, range(6))
    model.parent.mkdir(parents=True)
    train(opened(path), find_recipe("texture-image"), "study-abnormality", model, Run())
    ui = launch(path)
    ui.app.navigator.open(2)
    ui.settle()
    pick(classification(ui).models, "whole")
    ui.press("Classify study (K)")
    ui.settle()
    view = classification(ui).view
    score = view.score.text()
    assert view.about.text() == "Study: whole" and score
    ui.app.navigator.open(1)
    ui.settle()
    assert view.isVisible() and view.score.text() == score

    ui.session.set_visibility(blind=True)
    ui.app.editor.summarise(ui.document, "Done", clear=True, finished=True)
    assert not view.isVisible()  # It tells of the other view, which is not read yet.
    ui.session.set_visibility(blind=False)
    assert view.isVisible()

    other = ui.session.project.images.get(2)
    ui.session.correct(replace(other, header=replace(other.header, patient_id="someone else")))
    ui.settle()
    assert not view.isVisible()


@pytest.mark.slow
def test_training_goes_on_when_another_project_is_opened(launch, tmp_path):
    ui = launch(make_project(tmp_path))
    ui.run("models.train")
    pick(ui.find(TrainDialog).recipes, "texture-roi")
    ui.press("Train")
    ui.app.opener.use(Project(tmp_path / "other.mvproj", create=True))
    ui.settle()
    assert classification(ui).chosen.name == "my-texture-roi"
