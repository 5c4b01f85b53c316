"""The Assist panel and its tool, worked with real gestures and the real model process."""

import shutil

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QLabel

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.panels.cases import worklist_of
from mammoviewer.gui.panels.masses.tool import holds
from tests.gui.driver import LEFT
from tests.models.labelled import make_project


def press(ui, button):
    assert button.isVisible() and button.isEnabled()
    ui.qtbot.mouseClick(button, LEFT)
    ui.settle()


def overlap(first, second):
    a, b = to_geometry(first), to_geometry(second)
    return 2 * a.intersection(b).area / (a.area + b.area)


def drawn_marks(ui):
    results = ui.bench.parts["results"]
    said = results.drawn(ui.document)[0].prediction
    for adjust in results.adjusters:
        said = adjust(ui.document, said)
    return said.marks


def assist(ui):
    ui.window.panels.choose("assist")
    return ui.window.panels["assist"]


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

    ui.bench.editor.add(ui.document, Finding(Outline.box(100, 400, 160, 460)))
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
    part = assist(ui).detection
    assert "not searched" in part.outcome.text()
    ui.key("D")
    ui.settle()
    best = drawn_marks(ui)[0]
    assert holds(truth, best.x, best.y) and not ui.findings
    part.slider.setValue(part.slider.maximum())
    assert len(drawn_marks(ui)) == part.table.items.rowCount() > 0
    assert "false marks an image" in part.expected.text()

    press(ui, part.accept)
    assert overlap(ui.findings[0].outline, truth) > 0.85 and ui.findings[0].saw_model
    assert best not in drawn_marks(ui)
    ui.run("edit.undo")
    assert best in drawn_marks(ui)
    press(ui, part.reject)
    image_id = ui.document.record.id
    ui.window.close()

    ui = launch()
    ui.bench.navigator.open(image_id)
    ui.settle()
    part = assist(ui).detection
    assert best not in drawn_marks(ui) and part.table.items.item(0, 2).text() == "Rejected"
    part.table.setCurrentIndex(part.table.items.index(0, 0))
    press(ui, part.reject)
    assert best in drawn_marks(ui)


def test_nothing_found_and_failed_look_different(ui):
    ui.open_phantom(lesions=(), density=0)
    part = assist(ui).detection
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
    ui.bench.readers.edit(ui.session.project.readers.named("Truth"))
    ui.bench.navigator.open(3)
    ui.settle()
    return ui


def test_a_score_comes_with_its_meaning_similar_cases_and_refusals(project):
    ui = project
    part, finding = assist(ui).malignancy, ui.findings[0]
    ui.key("Shift+S")
    ui.settle()
    assert part.score.text().startswith("Score for malignant: 0.")
    assert "Not this patient's risk: 49% of" in part.meaning.text()
    press(ui, part.similar)
    assert [t.text() for t in part.thumbnails[:2] if t.isVisible()] == ["Malignant"] * 2
    assert "Secret" in part.thumbnails[0].toolTip()
    ui.session.set_visibility(presenting=True)
    assert "Secret" not in part.thumbnails[0].toolTip()

    ui.session.set_visibility(presenting=False, blind=True)
    assert not any(widget.isVisible() for widget in (part.score, *part.thumbnails))
    assert not part.similar.isEnabled() and not ui.bench.commands["assist.screen"].isEnabled()
    ui.key("S")
    ui.click(60, 150)
    ui.settle()
    assert len(ui.findings) == 1
    ui.session.set_visibility(blind=False)

    ui.bench.editor.change(ui.document, finding, "Move", outline=finding.outline.moved(2, 0))
    assert "Stale" in part.meaning.text() and not part.thumbnails[0].isVisible()
    ui.bench.editor.change(ui.document, finding, "Retype", kind=Kind.CALCIFICATION)
    assert not part.score.isVisible()
    press(ui, part.run)
    assert part.problem.text().startswith("Refused") and not part.score.isVisible()

    press(ui, part.card)
    (card,) = ui.window.findChildren(QDialog)
    words = " ".join(label.text() for label in card.findChildren(QLabel))
    assert "CC BY 3.0" in words and "biopsy-like" in words and "AUC" in words


def test_the_listed_cases_are_searched_and_sorted(project):
    ui, worklist = project, worklist_of(project.bench)
    worklist.search.setText("Secret1")
    worklist.reload()
    listed = [int(image_id) for image_id in worklist.model.ids]
    gone = ui.session.project.images.get(listed[0])
    shutil.move(gone.path, gone.path.with_suffix(".moved"))
    press(ui, assist(ui).detection.many)
    rows = [worklist.model.row(place) for place in range(len(listed))]
    scores = [row.score for row in rows[:-1]]
    assert len(rows) == 6 and scores == sorted(scores, reverse=True)
    assert [row.image.header.side for row in rows[:2]] == ["L", "L"]
    assert rows[-1].score is None and any("Not searched" in text for text in ui.messages)
