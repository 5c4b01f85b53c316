"""A report holds only the model results that its reader put in, as they were shown."""

import pytest
from pypdf import PdfReader

from mammoviewer.cli.run import run_command
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.gui.panels.report.study_form import StudyForm
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import read_card
from tests.gui.driver import LEFT
from tests.gui.models_panel import classification, detection, store
from tests.gui.models_panel import no_device_search as no_device_search

MARKS = tuple(Mark(60, 100 + 90 * n, score, 20) for n, score in enumerate((0.9, 0.5, 0.1, 0.03)))
CLASSES = {"benign": 0.57, "malignant": 0.43}


@pytest.fixture
def judged(ui):
    ui.open_phantom()
    ui.app.editor.add(ui.document, mass := Finding(Outline.box(200, 560, 340, 720), Kind.MASS))
    store(ui, Prediction("mass-detector", "detect", 0.9, "highest mark", marks=MARKS))
    store(ui, Prediction("mass-malignancy", "malignancy", 0.43, "benign", CLASSES), mass)
    return ui


def tick(ui, choice):
    assert choice.box.isVisible()
    ui.qtbot.mouseClick(choice.box, LEFT, pos=choice.box.rect().adjusted(8, 8, 0, 0).topLeft())


def printed(ui, *more):
    """What the `report` command writes."""
    pdf = ui.folder / "report.pdf"
    pdf.unlink(missing_ok=True)
    assert not run_command(
        "report", ["--project", str(ui.session.project.path), "-o", str(pdf), *more]
    )
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


@pytest.mark.slow
def test_a_score_is_in_the_report_only_while_it_is_ticked_and_holds(judged):
    ui, view = judged, classification(judged).view
    assert view.score.text() == "Score for malignant: 0.43"
    assert "Model mass-" not in printed(ui)
    tick(ui, view.report)
    text = printed(ui)
    assert "Model mass-malignancy: finding 1. Score for malignant: 0.43" in text
    assert "benign" not in text and "mass-detector" not in text
    assert view.report.box.isChecked()
    ui.key("Ctrl+R")
    assert "Score for malignant: 0.43" in ui.window.findChild(StudyForm).results.text()

    ui.app.editor.change(ui.document, ui.findings[0], "Set type", kind=Kind.ASYMMETRY)
    assert "0.43" not in printed(ui) and not view.report.box.isVisible()
    ui.key("Ctrl+Z")
    assert "0.43" in printed(ui)
    ui.key("Ctrl+Z")
    assert "0.43" not in printed(ui) and not view.report.box.isChecked()


@pytest.mark.slow
def test_marks_are_reported_at_the_cut_off_at_which_they_were_ticked(judged):
    ui, part = judged, detection(judged)
    assert len(part.table.items) == 2
    part.reject.click()
    tick(ui, part.report)
    part.slider.setValue(part.slider.maximum())
    assert len(part.table.items) == 4
    words = (
        f"2 marks from {read_card(find_model('mass-detector')).cut_off:.2f}: 0.90 (rejected), 0.50"
    )
    assert f"Model mass-detector: whole image. {words} " in printed(ui)
    assert part.report.words.isVisible() and words in part.report.words.text()
