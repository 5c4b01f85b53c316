import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study_result import DENSE_SHARE, DENSITY
from mammoviewer.gui.panels.density.panel import DensityPanel
from mammoviewer.gui.panels.localising.grips import _ALONG
from mammoviewer.gui.panels.report.decision_bar import DecisionBar
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.models.library import find_model
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from tests.archive import write_study
from tests.gui.test_deciding import A, add_density, pdf_text, press, room, show, stored

__all__ = ["room"]
pytestmark = pytest.mark.slow

MM = 0.625
# In the left views of `write_study`.
MASS, FAT, MUSCLE = (np.array(place) / MM for place in ((59, 156), (30, 190), (12, 50)))


@pytest.fixture
def study(ui, tmp_path):
    ui.open(*write_study(tmp_path / "study"))
    go(ui, "LMLO")
    return ui


def go(ui, view):
    ui.app.navigator.open(ui.app.navigator.study.view(view).id)
    ui.settle()
    ui.viewport.setFocus()


def opened(ui):
    ui.key("Shift+W")
    ui.settle()
    return ui.find(DensityPanel)


def percent(panel):
    return int(panel.share.text().removesuffix(" %"))


def tinted(ui, place):
    red, green, _ = map(int, ui.colour_at(*place)[:3])
    return green - red > 30


def drag_slider(slider, share):
    def at(part):
        return QPoint(round(6 + part * (slider.width() - 12)), slider.height() // 2)

    QTest.mousePress(slider, Qt.LeftButton, pos=at(slider.value() / slider.maximum()))
    QTest.mouseMove(slider, at(share))
    return lambda: QTest.mouseRelease(slider, Qt.LeftButton, pos=at(share))


def test_one_key_shows_the_models_dense_area_and_hides_it_again(study):
    study.window.panels.choose("findings")
    panel = opened(study)
    assert panel.isVisible() and panel.title.text() == "Dense area of LMLO"
    assert [tinted(study, place) for place in (MASS, FAT, MUSCLE)] == [True, False, False]
    said = predict(load_model(find_model(DENSITY), Run()), study.document.image, None, Run())
    assert percent(panel) == round(100 * said.details[DENSE_SHARE])
    assert f"LMLO: {percent(panel)} %" in panel.views.text().split("\n")
    study.key("Shift+W")
    study.settle()
    assert study.window.panels.current == "findings" and not tinted(study, MASS)


def test_the_threshold_is_live_stays_with_its_view_and_returns_to_automatic(study):
    panel = opened(study)
    automatic, others = percent(panel), panel.views.text().split("\n")
    assert not panel.automatic.isEnabled()
    release = drag_slider(panel.slider, 1)
    assert percent(panel) == 1 and not tinted(study, MASS + 20)
    release()
    drag_slider(panel.slider, 0)()
    lowest = percent(panel)
    assert lowest > 75 and not tinted(study, MUSCLE)
    assert set(panel.views.text().split("\n")) - set(others) == {
        f"LMLO: {lowest} %, your threshold"
    }
    go(study, "RCC")
    assert not panel.automatic.isEnabled() and panel.slider.value() > 10
    go(study, "LMLO")
    assert percent(panel) == lowest
    study.press("Automatic")
    assert percent(panel) == automatic and not panel.automatic.isEnabled()


def test_the_area_follows_the_readers_pectoral_line_and_its_undo(study):
    panel = opened(study)
    before = percent(panel)
    study.key("Shift+P")
    study.settle()
    wall = np.array(study.app.editor.landmarks.of(study.document.record).wall)
    grip = wall[0] + _ALONG[0] * (wall[1] - wall[0])
    study.drag(tuple(grip), tuple(grip - (35, 0)))
    study.settle()
    assert tinted(study, (35, 70)) and percent(panel) != before
    study.key("Ctrl+Z")
    study.settle()
    assert not tinted(study, (35, 70)) and percent(panel) == before


def test_a_blind_reader_sees_it_only_after_finishing_the_image(study):
    study.run("readers.blind")
    go(study, "LMLO")
    panel = opened(study)
    assert "%" not in panel.share.text() + panel.views.text() and not panel.slider.isEnabled()
    assert "Hidden until" in panel.reason.text() and not tinted(study, MASS)
    study.run("cases.done")
    go(study, "LMLO")
    assert percent(panel) > 0 and tinted(study, MASS)


def test_an_image_for_processing_gets_a_reason_and_no_number(ui, data):
    ui.open(data / "dicom/mg/ge_ds_processing_header.dcm")
    panel = opened(ui)
    assert panel.share.text() == "–" and panel.reason.text().startswith(
        "This image is FOR PROCESSING"
    )


def test_the_density_model_is_signed_whatever_a_papers_model_says_later(room, monkeypatch):
    for image_id in range(A, A + 4):
        label = {"R": "b", "L": "c"}[room.session.project.images.get(image_id).header.side]
        result = Prediction(DENSITY, "density", 0.6, label, details={DENSE_SHARE: 0.3})
        store_prediction(room.session.project, StoredPrediction(image_id, result))
    add_density(room, "d")
    source = room.find(DecisionBar).source
    assert source.text() == "R: b, from a model\nL: c, from a model"
    assert "c, that of the denser breast" in source.toolTip()
    press(room, "F7")
    report = stored(room)[0]
    assert [report[f"{side} composition"] for side in "RL"] == ["b", "c"]
    assert {report[f"{side} composition source"] for side in "RL"} == {"model breast-density"}
    show(room, A)
    text = pdf_text(room, monkeypatch)[1]
    assert "c, that of the denser breast" in text and "by a model (breast-density)" in text


def test_the_study_tab_shows_what_a_model_proposes_until_the_reader_answers(room):
    add_density(room, "c")
    press(room, "Ctrl+R")
    sources = room.find(StudyForm).sources
    assert sources.text().count("a model proposes c") == 2
    room.run("report.composition.b")
    assert not sources.text()
