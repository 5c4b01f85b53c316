"""The review queue, worked by its keys."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

import mammoviewer as mv
from mammoviewer.domain.finding import Origin, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.reading import Status
from mammoviewer.gui.panels.models.batch import PrelabelDialog
from mammoviewer.gui.panels.models.training import TrainDialog
from mammoviewer.gui.panels.review.bar import ReviewBar
from mammoviewer.models.library import user_recipes_folder
from mammoviewer.project.store import Project
from tests.gui.models_panel import pick
from tests.models.own_files import known_recipe
from tests.project.samples import TRUTH, add_picture, box, breast, read
from tests.suggested import classify, detect

EDGE = Outline.polygon([(60 + 20 * np.cos(a), 160 + 20 * np.sin(a)) for a in np.arange(0, 6, 0.3)])


def mark(score):
    return Mark(60, 160, score, 20, outline=EDGE)


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "test.mvproj", create=True) as project:
        for seed in range(1, 4):
            add_picture(project, tmp_path / f"{seed}.png", breast(seed), patient_id=f"p{seed}")
        yield project


def press(ui, *keys):
    for key in keys:
        ui.key(key)
        ui.settle()


def asked(ui):
    return ui.document.record.id, ui.find(ReviewBar).question.text()


def truth(project, image_id):
    return project.readings.truth(image_id).so_far().reading


def test_marks_are_answered_with_one_key_each_and_a_restart_goes_on(launch, project):
    for image_id, score in ((1, 0.9), (2, 0.25), (3, 0.5)):
        detect(project, image_id, mark(score))
    press(ui := launch(), "Shift+R")
    assert asked(ui) == (2, "Mass?") and ui.window.workspaces.current == "curate"
    press(ui, "R")
    assert asked(ui) == (2, "No lesion?") and truth(project, 2) is None
    press(ui, "A", "A")
    assert truth(project, 2).status is Status.CLEAR and asked(ui) == (3, "No other lesion?")
    assert [(f.outline, f.origin) for f in truth(project, 3).findings] == [(EDGE, Origin.MODEL)]
    press(ui, "N")
    assert asked(ui) == (1, "Mass?")
    ui.window.close()

    press(ui := launch(), "Shift+R")
    assert asked(ui) == (1, "Mass?")
    assert ui.window.panels["review"].counts.text() == "2 accepted, 1 rejected"
    press(ui, "A", "A")
    assert asked(ui) == (3, "No other lesion?")


def test_undo_and_back_return_to_the_case(launch, project):
    detect(project, 1, mark(0.3))
    detect(project, 2, mark(0.9))
    press(ui := launch(), "Shift+R", "R", "A", "Ctrl+Z")
    assert asked(ui) == (1, "No lesion?") and truth(project, 1) is None
    press(ui, "Shift+N")
    assert asked(ui) == (1, "Mass?  (rejected)")
    press(ui, "A")
    assert asked(ui) == (1, "No other lesion?") and len(truth(project, 1).findings) == 1
    press(ui, "Ctrl+Z")
    assert asked(ui) == (1, "Mass?") and truth(project, 1) is None
    assert ui.window.panels["review"].counts.text() == ""
    press(ui, "A", "A", "Shift+N", "Shift+N", "R")
    assert asked(ui) == (1, "No lesion?") and truth(project, 1) is None


def test_a_skipped_mark_can_be_rejected_after_going_back(launch, project):
    detect(project, 1, mark(0.3))
    press(ui := launch(), "Shift+R", "N")
    assert ui.find(ReviewBar).question.text() == "That was the last suggestion"
    press(ui, "Shift+N", "R")
    assert asked(ui) == (1, "No lesion?")


def test_an_outline_is_corrected_and_a_missed_lesion_added(launch, project):
    detect(project, 1, mark(0.3))
    press(ui := launch(), "Shift+R", "C")
    assert ui.canvas.tool.name == "redraw" and ui.document.selected.outline == EDGE
    ui.drag((80, 160), (100, 150), (95, 130), (60, 140))
    press(ui, "A", "C")
    assert asked(ui) == (1, "No other lesion?")
    ui.drag((30, 220), (60, 220), (60, 250), (30, 250))
    press(ui, "Ctrl+Z", "C")
    ui.drag((30, 220), (60, 220), (60, 250), (30, 250))
    press(ui, "A")
    corrected, missed = truth(project, 1).findings
    assert corrected.outline.bounds.x1 > 95 and corrected.method
    assert missed.origin is Origin.DRAWN and missed.saw_model
    assert truth(project, 1).summary.finished and ui.canvas.tool.name == "select"


def test_classes_go_into_the_imported_truth_and_the_keys_are_given_back(launch, project):
    read(project, 1, TRUTH, finding := box(40, 140, 40, origin=Origin.IMPORTED))
    classify(project, 1, "malignancy", {"benign": 0.45, "malignant": 0.55}, finding)
    classify(project, 2, "density", {"a": 0.1, "b": 0.6, "c": 0.3})
    classify(project, 3, "density", {"a": 0.1, "b": 0.8, "c": 0.1})
    press(ui := launch(), "Shift+R")
    assert ui.session.reader == TRUTH and ui.document.selected_id == finding.id
    press(ui, "C", "3", "C")
    menu = QApplication.activePopupWidget()
    ui.qtbot.keyClick(menu, "1")
    assert truth(project, 1).findings[0].pathology is Pathology.BENIGN
    assert [truth(project, i).summary.density for i in (2, 3)] == ["c", "a"]
    assert [r.reader for r in project.readings.of_image(1)] == [TRUTH]
    ui.press("Stop")
    press(ui, "R")
    assert ui.canvas.tool.name == "ruler"


def test_leaving_the_case_or_going_blind_ends_the_review(launch, project):
    read(project, 1, TRUTH, box(40, 40, 20, origin=Origin.IMPORTED))
    detect(project, 1, mark(0.3))
    press(ui := launch(), "Shift+R", "PgDown")
    assert not ui.find(ReviewBar).isVisible() and ui.session.reader == ui.app.readers.me
    press(ui, "Shift+R")
    ui.run("readers.blind")
    assert not ui.find(ReviewBar).isVisible() and not ui.app.commands["review.start"].isEnabled()
    assert ui.window.panels["review"].list.count() == 0


def test_results_of_a_command_join_a_review_that_is_under_way(launch, project):
    press(ui := launch(), "Shift+R")
    detect(project, 2, mark(0.3))
    ui.qtbot.waitUntil(lambda: ui.find(ReviewBar).question.text() == "Mass?")


@pytest.mark.slow
def test_from_boxes_to_outlines_to_fine_tuning(ui):
    phantom = ui.open_phantom()
    ui.app.editor.add(ui.document, box(*phantom.rings[0].min(0), np.ptp(phantom.rings[0][:, 0])))
    ui.panel("review")
    ui.press("Pre-label…")
    pick(ui.find(PrelabelDialog).models, "mass-outliner")
    ui.press("Pre-label")
    ui.settle()
    assert ui.findings[0].outline.shape == "box"
    ui.window.activateWindow()
    ui.press("Start reviewing")
    ui.settle()
    ui.press("Accept (A)")
    assert (ui.findings[0].outline.shape, ui.findings[0].method) == ("polygon", "mass-outliner")
    ui.press("Fine-tune on the reviewed cases…")
    assert ui.find(TrainDialog).starts.currentData() == "mass-outliner"


@pytest.mark.slow
def test_a_network_that_was_changed_suggests_nothing_until_it_has_run_again(
    launch, project, command
):
    recipe = known_recipe(user_recipes_folder(), "torch", "Share", "abnormality", "image")
    prelabel = "predict", project.path, "--model", "own", "-o", project.path.with_name("a.csv")
    assert command(*prelabel)[0] == 0
    assert len(mv.review_queue(project.path)) == 3
    press(ui := launch(), "Shift+R")
    assert asked(ui)[1] in ("Normal?", "Abnormal?")

    code = recipe.with_name("net.py")
    code.write_text(code.read_text() + "# Changed.\n")
    assert mv.review_queue(project.path) == []
    ui.app.predictions.networks.read_again()
    ui.settle()
    summary = ui.window.panels["review"].summary
    assert summary.text().endswith("to review. A network has changed since it ran on 3 images.")
    press(ui, "A")
    assert not any(truth(project, image_id) for image_id in (1, 2, 3))

    mv.trust(code)
    assert command(*prelabel)[0] == 0
    assert len(mv.review_queue(project.path)) == 3
