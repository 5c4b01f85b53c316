"""Several results at once: queueing, what is drawn, accepting, and presentation mode."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.gui.widgets import theme
from mammoviewer.models.jobs import find_similar
from mammoviewer.models.library import default_model
from mammoviewer.progress import silent
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query
from tests.gui.models_panel import classification, detection, overlay, pick, store
from tests.gui.models_panel import no_device_search as no_device_search
from tests.project.samples import TRUTH, add_picture, box, breast, read

TRACING = Outline.polygon([(220, 580), (330, 600), (320, 700), (230, 690)])


def models_on(ui, image_id):
    return sorted(s.prediction.model for s in predictions_of(ui.session.project, image_id))


@pytest.mark.slow
def test_runs_queue_and_outlast_a_change_of_case(ui):
    ui.open_phantom(seed=1)
    truth = Outline.polygon(ui.open_phantom().rings[0])
    ui.app.editor.add(ui.document, Finding(truth, Kind.MASS))
    ui.key("D")
    ui.key("Shift+S")
    assert "Waiting: mass-malignancy" in overlay(ui).status.text()
    ui.run("assist.detect")
    ui.app.navigator.open(1)
    ui.settle()
    assert models_on(ui, 2) == ["mass-detector", "mass-malignancy"] and not ui.messages
    assert not ui.session.project.readings.get(2, ui.session.reader).summary.saw_model

    ui.app.navigator.open(2)
    ui.settle()
    scored, detected = classification(ui), detection(ui)
    assert scored.view.score.isVisible() and detected.table.isVisible()
    ui.app.editor.add(ui.document, Finding(Outline.box(700, 40, 800, 140)))
    ui.key("Shift+S")
    ui.key("D")
    ui.settle()
    assert "lies in air" in scored.problem.text() and detected.table.isVisible()
    assert overlay(ui).picker.currentText() == "Image: mass-detector"


def test_a_later_result_leaves_the_marks_on_the_image(ui):
    def ring_is_drawn():
        colour, screen = QColor(theme.MODEL).getRgb()[:3], ui.screen().astype(int)
        ring = (
            ui.viewport.to_screen(200 + 40 * np.cos(a), 300 + 40 * np.sin(a)) for a in range(60)
        )
        return any(np.abs(screen[int(p.y()), int(p.x())] - colour).max() < 60 for p in ring)

    ui.open_phantom()
    ui.app.editor.add(ui.document, finding := Finding(TRACING))
    assert not ring_is_drawn()
    store(ui, Prediction("finder", "detect", 0.9, marks=(Mark(200, 300, 0.9, 40),)))
    assert ring_is_drawn()
    store(ui, Prediction("scorer", "malignancy", 0.4), finding)
    assert ring_is_drawn() and classification(ui).view.score.text() == "Score: 0.40"
    assert overlay(ui).picker.count() == 2


def test_the_list_loses_a_score_with_its_finding_and_undo_brings_it_back(ui):
    def listed():
        return Listing(ui.session.project, Query(model="m")).rows([1])[0].score

    ui.open_phantom()
    ui.app.editor.add(ui.document, finding := Finding(TRACING, Kind.MASS))
    store(ui, Prediction("m", "malignancy", 0.7), finding)
    ui.viewport.setFocus()
    ui.key("Del")
    assert listed() is None
    ui.key("Ctrl+Z")
    assert listed() == 0.7


@pytest.mark.slow
def test_a_window_models_square_is_not_offered_as_an_outline(ui):
    ui.open_phantom()
    ui.app.editor.add(ui.document, Finding(TRACING, Kind.MASS))
    pick(classification(ui).models, "ant-cuckoo-windows")
    ui.key("K")
    ui.settle()
    view = classification(ui).view
    assert view.score.isVisible() and not view.accept.isVisible()
    view.accept.click()
    assert [finding.outline for finding in ui.findings] == [TRACING]


def test_accepting_twice_adds_nothing_and_keeps_what_the_reader_said(ui):
    ui.open_phantom()
    own = Finding(TRACING, Kind.MASS, Pathology.BENIGN, note="firm", descriptors={"shape": "oval"})
    ui.app.editor.add(ui.document, own)
    outlines = TRACING.moved(5, 5), TRACING.moved(0, -300)
    store(ui, Prediction("m", "malignancy", 0.7, outlines=outlines), own)
    for _ in range(2):
        classification(ui).view.accept.click()
    first, second = ui.findings
    assert (first.outline, second.outline) == outlines
    assert replace(first, outline=TRACING, origin=own.origin, method="", saw_model=False) == own


@pytest.mark.slow
def test_a_map_shows_no_burned_in_text_while_presenting(ui):
    ui.open_phantom()
    image = ui.document.image
    store(ui, Prediction("m", "t", maps=(Map("map", image.box, np.full((8, 8), 0.49)),)))
    ui.app.predictions.set_opacity(1)
    in_air, in_breast = (750, 200), (150, 500)
    assert ui.colour_at(*in_air) != [0, 0, 0]
    ui.run("teach.present")
    assert ui.colour_at(*in_air) == [0, 0, 0]
    ui.settle()
    red, _, blue = ui.colour_at(*in_breast)
    assert ui.colour_at(*in_air) == [0, 0, 0] and red > blue + 40


def lettered():
    """A breast, the same with a name beside its skin, and where the name lies."""
    plain = breast(0)
    letters = np.zeros(plain.shape, np.uint8)
    cv2.putText(letters, "JANE DOE", (128, 164), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 1, 2)
    return plain, np.where(letters, plain.max(), plain), letters.astype(bool)


@pytest.mark.slow
def test_a_deciding_image_shows_no_burned_in_text(ui, tmp_path):
    def greys(button):
        image = button.icon().pixmap(208).toImage().convertToFormat(QImage.Format_RGB32)
        return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 0].copy()

    _, named, letters = lettered()
    other = add_picture(ui.session.project, tmp_path / "named.png", named)
    ui.open_phantom()
    stored_map = [[0, 255], [255, 0]]
    cases = [{"digest": d, "label": "dense", "picture": stored_map} for d in (other.digest, "gone")]
    store(ui, Prediction("m", "density", 0.5, "dense", details={"deciding": cases}))
    here, elsewhere = classification(ui).view.deciding.buttons
    ui.settle()
    before = greys(elsewhere)
    ui.run("teach.present")
    ui.settle()
    shown = cv2.resize(greys(here), letters.shape[::-1])
    assert np.mean(shown[letters] > 40) < 0.1 and shown[160, 40] > 40
    assert not np.array_equal(greys(elsewhere), before)


@pytest.mark.slow
def test_a_similar_case_shows_no_burned_in_text(tmp_path):
    plain, named, _ = lettered()
    mass = box(90, 135, 50, pathology=Pathology.BENIGN)
    model, quiet = default_model("malignancy"), {"progress": silent, "emit": lambda _: None}
    pictures = {}
    for name, pixels in (("plain.png", plain), ("named.png", named)):  # Copies are shown once.
        with Project(tmp_path / f"{name}.mvproj", create=True) as project:
            asked = add_picture(project, tmp_path / "asked.png", breast(1))
            read(project, add_picture(project, tmp_path / name, pixels).id, TRUTH, mass)
            (match,) = find_similar(project, model, asked, mass, **quiet)
        pictures[name] = match.picture.astype(int)
    assert pictures["named.png"].max() > 200
    assert np.mean(pictures["named.png"] - pictures["plain.png"] > 100) < 0.005


@pytest.mark.slow
def test_a_failure_names_no_file_while_presenting(ui):
    ui.open_phantom()
    ui.document.record.path.unlink()
    ui.key("D")
    ui.settle()
    problem = detection(ui).problem
    assert "phantom-0" in problem.text()
    ui.run("teach.present")
    assert problem.text() == "The model failed."
