from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from mammoviewer.domain.finding import Finding, Kind, Origin, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.gui.widgets import controls, theme
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Orientation
from mammoviewer.models import backbones
from mammoviewer.project.database import StoreError
from mammoviewer.project.predictions import StoredPrediction
from tests.gui.models_panel import classification, overlay, pick, store
from tests.gui.models_panel import no_device_search as no_device_search


def results(ui):
    return ui.app.predictions.results(ui.document)


def in_model_colour(ui):
    colour = QColor(theme.MODEL).getRgb()[:3]
    return int((np.abs(ui.screen().astype(int) - colour).max(2) < 45).sum())


def with_result(ui):
    """A finding with a made-up result, which needs no model process."""
    ui.open_phantom()
    finding = Finding(Outline.box(200, 560, 340, 720))
    ui.app.editor.add(ui.document, finding)
    prediction = Prediction(
        "m", "malignancy", 0.7, "b", {"a": 0.3, "b": 0.7}, (Outline.ellipse(230, 600, 310, 680),)
    )
    stored = StoredPrediction(ui.document.record.id, prediction, finding.id, finding.outline)
    ui.app.predictions.add([stored])
    return stored


@pytest.mark.slow
def test_draw_classify_edit_and_come_back(launch):
    ui = launch()
    box = Outline.polygon(ui.open_phantom().rings[0]).bounds.grown(20)
    pick(classification(ui).models, "fuzzy-masses")
    ui.key("K")
    assert "Draw round it" in classification(ui).problem.text()
    assert not [job for job in ui.app.jobs.active if isinstance(job.work, str)]

    ui.key("B")
    ui.drag((box.x0, box.y0), (box.x1, box.y1))
    before = in_model_colour(ui)
    ui.key("K")
    assert overlay(ui).cancel.isVisible()
    ui.settle()
    view = classification(ui).view
    score = view.score.text()
    assert score.startswith("Score for malignant: 0.")
    assert view.figure.text().startswith("Tested on new patients") and "AUC" in view.figure.text()
    assert len(view.values.items) == 9 and "CPU" in view.notes.text()
    assert in_model_colour(ui) > before + 100 and ui.document.reading.summary.saw_model
    assert not view.stale.isVisible()

    ui.drag((box.x1, box.y1), (box.x1 + 40, box.y1 + 40))
    assert view.stale.isVisible() and not view.accept.isEnabled() and in_model_colour(ui) == before
    ui.key("Ctrl+Z")
    assert not view.stale.isVisible()
    ui.app.editor.change(ui.document, ui.findings[0], "Set type", kind=Kind.CALCIFICATION)
    assert "type of finding" in view.stale.text() and view.stale.isVisible()
    ui.key("Ctrl+Z")

    ui.key("B")
    ui.drag((700, 40), (800, 140))
    ui.key("K")
    ui.settle()
    assert (
        "Refused. The region lies in air" in classification(ui).problem.text()
        and not view.isVisible()
    )

    image_id = ui.document.record.id
    ui.window.close()
    again = launch()
    again.app.navigator.open(image_id)
    again.settle()
    assert (
        classification(again).view.score.text() == score and in_model_colour(again) > before + 100
    )


@pytest.mark.slow
def test_a_map_fills_in_and_a_cancel_or_a_failure_leaves_no_result(ui):
    ui.open_phantom()
    pick(classification(ui).models, "ant-cuckoo-windows")
    partial_maps = []

    def cancel_at_the_first_map():
        # Polling can miss it, since the whole map takes a fraction of a second.
        if not partial_maps and (growing := ui.app.predictions.growing(ui.document)):
            partial_maps.append(growing)
            QTest.mouseClick(overlay(ui).cancel, Qt.LeftButton)

    ui.app.predictions.changed.connect(cancel_at_the_first_map)
    ui.key("Shift+K")
    ui.qtbot.waitUntil(lambda: bool(partial_maps), timeout=120_000)
    ui.settle()
    assert not results(ui) and ui.app.predictions.growing(ui.document) is None

    ui.app.navigator.close()
    ui.open_phantom(seed=1)
    ui.document.record.path.unlink()
    ui.key("Shift+K")
    ui.settle()
    assert classification(ui).problem.text().startswith("The model failed")
    assert not results(ui)


def test_hide_key_opacity_and_blind_mode(ui):
    with_result(ui)
    shown = in_model_colour(ui)
    ui.key("L")
    bare = in_model_colour(ui)
    assert bare < shown - 100 and not classification(ui).view.isVisible()
    ui.key("L")
    shown = in_model_colour(ui)
    overlay(ui).opacity.setValue(10)
    assert bare < in_model_colour(ui) < shown
    ui.session.set_visibility(blind=True)
    assert in_model_colour(ui) <= bare and not classification(ui).view.isVisible()
    assert not any(ui.app.commands[f"models.{n}"].isEnabled() for n in ("run", "evaluate", "batch"))


def test_a_hidden_result_does_not_count_as_seen(ui):
    ui.run("models.hide")
    with_result(ui)
    assert not ui.document.reading.summary.saw_model
    ui.run("models.hide")
    assert ui.document.reading.summary.saw_model


def test_accepting_takes_the_outline_but_never_the_score(ui):
    stored = with_result(ui)
    classification(ui).view.accept.click()
    (finding,) = ui.findings
    assert finding.outline == stored.prediction.outlines[0] and finding.saw_model
    assert (finding.origin, finding.method, finding.pathology) == (
        Origin.MODEL,
        "m",
        Pathology.UNKNOWN,
    )
    ui.run("edit.undo")
    assert ui.findings[0].outline == stored.region
    ui.run("edit.delete")
    assert "finding is gone" in classification(ui).view.stale.text()
    overlay(ui).discard.click()
    assert not results(ui) and not ui.session.project.records.all("prediction")


@pytest.mark.parametrize("classes", [(), ("unmarked", "mass")])
@pytest.mark.parametrize("turn", [Orientation(), Orientation(True, True, False)])
def test_a_map_and_a_mark_lie_on_their_pixels_however_the_view_is_turned(ui, classes, turn):
    ui.open_phantom()
    record = ui.document.record
    ui.session.correct(replace(record, header=replace(record.header, orientation=turn)))
    ui.settle()
    values = np.full((8, 8), 255 if classes else 0, np.uint8 if classes else float)
    values[4:, :2] = 1
    prediction = Prediction(
        "m",
        "t",
        maps=(Map("map", Box(0, 300, 400, 900), values, classes),),
        marks=(Mark(600, 500, 0.5, 40),),
    )
    store(ui, prediction)
    ui.wheel(-3)  # The view fits the breast, and the mark lies beyond it.

    def tint(x, y):
        red, _, blue = ui.colour_at(x, y)
        return red - blue

    assert max(tint(x, 750) for x in range(90, 104, 2)) > 40  # The hot spot's contour.
    assert tint(50, 750) == tint(350, 750) == tint(50, 400) == 0
    assert max(tint(600 + 40 * np.cos(a), 500 + 40 * np.sin(a)) for a in np.arange(0, 6, 0.4)) > 60


def test_a_result_that_cannot_be_stored_is_still_shown(ui, monkeypatch):
    def full(project, _):
        raise StoreError(project.path, "the disk is full")

    monkeypatch.setattr("mammoviewer.gui.state.predictions.store_prediction", full)
    with_result(ui)
    assert "disk is full" in ui.messages[0] and classification(ui).view.score.text().endswith(
        "0.70"
    )


def test_a_download_is_asked_for_and_no_means_no(ui, monkeypatch):
    asked = []
    monkeypatch.setattr(backbones, "local_file", lambda name: None)
    monkeypatch.setattr(controls, "confirm", lambda _, question, __: asked.append(question))
    ui.open_phantom()
    pick(classification(ui).models, "hanman-1r-pca")
    ui.key("K")
    assert asked == ["This needs ResNet-18 (47 MB from huggingface.co). Download?"]
    assert not [job for job in ui.app.jobs.active if isinstance(job.work, str)]


def test_a_deciding_image_opens_with_a_click(ui):
    ui.open_phantom(seed=1)
    other = ui.document.record
    ui.open_phantom()
    cases = [{"digest": d, "label": "dense", "picture": [[0, 255]]} for d in (other.digest, "gone")]
    prediction = Prediction("m", "density", 0.5, "dense", details={"deciding": cases})
    store(ui, prediction)
    here, elsewhere = classification(ui).view.deciding.buttons
    ui.settle()
    assert "not in this project" in elsewhere.toolTip()
    here.click()
    assert ui.document.record.id == other.id
