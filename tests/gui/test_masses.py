"""The mass models in the window, worked with real gestures and the real model process."""

import shutil

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.taken_marks import holds
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.project.worklist import Listing, Query
from tests.gui.driver import LEFT
from tests.gui.models_panel import classification, detection
from tests.models.labelled import make_project

pytestmark = pytest.mark.slow


def press(ui, button):
    assert button.isVisible() and button.isEnabled()
    ui.qtbot.mouseClick(button, LEFT)
    ui.settle()


def overlap(first, second):
    a, b = to_geometry(first), to_geometry(second)
    return 2 * a.intersection(b).area / (a.area + b.area)


def drawn_marks(ui):
    (stored,) = ui.app.predictions.drawn(ui.document)
    return ui.session.findChild(MarkReview).drawn(ui.document, stored.prediction)


def test_outlining_by_click_box_and_corrections(ui):
    truth = Outline.polygon(ui.open_phantom().rings[0])
    (x, y), box = truth.bounds.centre, truth.bounds
    beside, within = (box.x1 + 12, y), (box.x0 + 12, y)
    ui.key("S")
    for click in ((x, y), beside, within):  # Faster than the answers come.
        ui.click(*click)
    ui.settle()
    (finding,) = ui.findings
    assert (finding.kind, finding.origin, finding.saw_model) == (Kind.MASS, Origin.MODEL, True)
    assert holds(finding.outline, *beside) and not holds(finding.outline, *within)
    ui.key("Ctrl+Z")
    ui.key("Ctrl+Z")
    assert overlap(ui.findings[0].outline, truth) > 0.85
    ui.key("Ctrl+Z")

    loose = box.grown(15)
    ui.drag(loose[:2], (x, y), release=False)
    ui.settle()
    early = ui.document.draft
    ui.mouse(QEvent.MouseMove, end := ui.viewport.to_screen(*loose[2:]), held=LEFT)
    ui.settle()
    assert overlap(early, truth) < 0.6 < 0.85 < overlap(ui.document.draft, truth)
    assert not ui.findings
    ui.mouse(QEvent.MouseButtonRelease, end, LEFT)
    ui.settle()
    assert overlap(ui.findings[0].outline, truth) > 0.85 and ui.document.draft is None

    ui.drag((60, 400), (120, 460), release=False)
    ui.key("Esc")
    ui.settle()
    assert len(ui.findings) == 1 and ui.document.draft is None

    ui.app.editor.add(ui.document, Finding(Outline.box(100, 400, 160, 460)))
    ui.canvas.use_tool()
    ui.key("S")
    ui.click(170, 430, keys=Qt.ShiftModifier)
    ui.settle()
    assert len(ui.findings) == 2 and holds(ui.findings[1].outline, 170, 430)
    ui.click(800, 40)
    ui.settle()
    assert len(ui.findings) == 2 and "air" in ui.messages[0]


def test_an_outline_that_is_ready_after_the_reader_has_gone_on_is_kept(ui):
    ui.open_phantom(seed=1)
    truth = Outline.polygon(ui.open_phantom().rings[0])
    asked = ui.document.record.id
    ui.key("S")
    ui.click(*truth.bounds.centre)
    ui.key("PgUp")
    ui.settle()
    assert ui.document.record.id != asked and not ui.findings
    ui.key("PgDown")
    ui.settle()
    assert [overlap(finding.outline, truth) > 0.8 for finding in ui.findings] == [True]


def test_marks_are_ranked_accepted_and_rejected_for_good(launch):
    ui = launch()
    truth = Outline.polygon(ui.open_phantom().rings[0])
    part = detection(ui)
    assert "not searched" in part.outcome.text()
    ui.key("D")
    ui.settle()
    best = drawn_marks(ui)[0]
    assert holds(truth, best.x, best.y) and not ui.findings
    part.slider.setValue(part.slider.maximum())
    assert len(drawn_marks(ui)) == len(part.table.items) > 0
    assert "false marks a " in part.expected.text() and " image (" in part.expected.text()

    press(ui, part.accept)
    assert overlap(ui.findings[0].outline, truth) > 0.85 and ui.findings[0].saw_model
    assert best not in drawn_marks(ui)
    ui.run("edit.undo")
    assert best in drawn_marks(ui) and part.table.chosen.mark == best
    press(ui, part.reject)
    image_id = ui.document.record.id
    ui.window.close()

    ui = launch()
    ui.app.navigator.open(image_id)
    ui.settle()
    part = detection(ui)
    assert best not in drawn_marks(ui) and part.table.model().index(0, 3).data() == "Rejected"
    part.table.selectRow(0)
    press(ui, part.reject)
    assert best in drawn_marks(ui)


def test_nothing_found_and_failed_look_different(ui):
    ui.open_phantom(lesions=(), density=0)
    part = detection(ui)
    part.slider.setValue(0)
    press(ui, part.run)
    assert "does not mean normal" in part.outcome.text() and not part.problem.isVisible()
    ui.open_phantom(seed=3)
    ui.document.record.path.unlink()
    press(ui, part.run)
    assert "failed" in part.problem.text() and not part.outcome.isVisible()


@pytest.fixture
def project(launch, tmp_path):
    ui = launch(make_project(tmp_path))
    ui.app.readers.edit(ui.session.project.readers.named("Truth"))
    ui.app.navigator.open(3)
    ui.settle()
    return ui


def test_a_score_comes_with_its_meaning_similar_cases_and_refusals(project):
    ui = project
    part, finding = classification(ui), ui.findings[0]
    ui.key("Shift+S")
    ui.settle()
    assert part.view.score.text().startswith("Score for malignant: 0.")
    assert "Not this patient's risk: 49% of" in part.view.notes.text()
    press(ui, part.compare)
    assert [t.text() for t in part.similar.buttons[:2] if t.isVisible()] == ["Malignant"] * 2
    assert "Secret" in part.similar.buttons[0].toolTip()
    ui.session.set_visibility(presenting=True)
    assert "Secret" not in part.similar.buttons[0].toolTip()

    ui.session.set_visibility(presenting=False, blind=True)
    assert not any(widget.isVisible() for widget in (part.view.score, *part.similar.buttons))
    assert not part.compare.isEnabled() and not ui.app.commands["assist.screen"].isEnabled()
    ui.key("S")
    ui.click(60, 150)
    ui.settle()
    assert len(ui.findings) == 1
    ui.session.set_visibility(blind=False)

    ui.app.editor.change(ui.document, finding, "Move", outline=finding.outline.moved(2, 0))
    assert "Stale" in part.view.stale.text() and not part.similar.buttons[0].isVisible()
    ui.app.editor.change(ui.document, finding, "Retype", kind=Kind.CALCIFICATION)
    assert not part.view.score.isVisible()
    press(ui, part.run)
    assert part.problem.text().startswith("Refused") and not part.view.score.isVisible()

    press(ui, part.card)
    (card,) = [dialog for dialog in ui.window.findChildren(QDialog) if dialog.isVisible()]
    words = " ".join(label.text() for label in card.findChildren(QLabel))
    assert "CC BY 3.0" in words and "biopsy-like" in words and "AUC" in words


def test_the_listed_cases_are_searched_and_sorted(project):
    ui = project
    ui.run("cases.by_image")
    ui.window.sidebar.findChild(QLineEdit).setText("Secret1")
    ui.qtbot.waitUntil(lambda: len(ui.app.navigator.listed) == 6)
    listed = ui.app.navigator.listed
    gone = ui.session.project.images.get(listed[0])
    shutil.move(gone.path, gone.path.with_suffix(".moved"))
    press(ui, detection(ui).many)
    rows = Listing(ui.session.project, Query(model="mass-detector")).rows(ui.app.navigator.listed)
    scores = [row.score for row in rows[:-1]]
    assert len(rows) == 6 and scores == sorted(scores, reverse=True)
    assert [row.image.header.side for row in rows[:2]] == ["L", "L"]
    assert rows[-1].score is None and any("Not searched" in text for text in ui.messages)
