import pytest

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit
from mammoviewer.gui.panels.quiz.panel import QuizPanel
from mammoviewer.gui.panels.viewing.corner_text import CornerText
from mammoviewer.gui.widgets import theme
from mammoviewer.teaching import quiz
from mammoviewer.teaching.demo import add_demo
from tests.gui.test_curation import click_row, draw_box, press, shows

pytestmark = pytest.mark.slow


@pytest.fixture
def ui(launch, tmp_path):
    add_demo(tmp_path / "demo.mvproj", shape=(384, 312))
    ui = launch(tmp_path / "demo.mvproj")
    ui.run("teach.quiz")
    ui.quiz = ui.find(QuizPanel)
    ui.quiz.start_page.model.setChecked(False)
    return ui


def truths(ui):
    running, project = ui.quiz.quiz_session, ui.session.project
    readings = (
        quiz.truth_of(project, running.attempt.truth, image) for image in running.case.image_ids
    )
    return [(reading.image_id, finding) for reading in readings for finding in reading.findings]


def answer(ui, rating):
    press(ui.quiz.question.ratings.button(rating))
    press(ui.quiz.question.answer)


def test_a_whole_quiz_on_the_demo(ui):
    project, panel = ui.session.project, ui.quiz
    before = project.readings.of_images(range(1, 21))
    ui.run("readers.others")  # Hidden outlines must not keep the truth from an answer.
    press(panel.start_page.start)
    assert len(panel.quiz_session.attempt.cases) == 5 and not ui.window.sidebar.isVisible()
    assert "only 5 cases" in ui.window.statusBar().currentMessage()
    for _ in range(5):
        ui.settle()
        masses = [(image, f) for image, f in truths(ui) if f.kind == "mass"]
        for image_id, finding in masses[:1]:
            ui.app.navigator.open(image_id)
            assert not shows(ui, theme.OTHERS[0])
            draw_box(ui, finding.outline.bounds[:2], finding.outline.bounds[2:])
        answer(ui, 4 if masses else 1)
        assert shows(ui, theme.OTHERS[0]) == bool(masses)
        press(panel.question.next)

    result = panel.quiz_session.result()
    assert (result.found, result.lesions, result.false_marks) == (2, 3, 0)
    assert 0.7 < result.dice < 0.95
    assert panel.result_page.missed.item(0).text().endswith("calcifications, malignant")
    click_row(panel.result_page.missed, 0)
    ui.settle()
    assert ui.document.record.header.side == "L" and shows(ui, theme.OTHERS[0])

    press(panel.result_page.leave)
    assert (ui.session.visibility.blind, ui.session.reader.name) == (False, "Me")
    assert ui.window.sidebar.isVisible()
    assert project.readings.of_images(range(1, 21)) == before
    assert "2 of 3 lesions" in panel.start_page.earlier.item(0).text()


def test_an_answer_is_final_and_an_attempt_can_be_resumed(ui):
    press(ui.quiz.start_page.start)
    ui.settle()
    answer(ui, 1)
    draw_box(ui, (100, 100), (150, 150))
    assert not ui.findings and "answered" in ui.messages[0]
    ui.open_phantom(shape=(384, 312))
    assert ui.quiz.quiz_session is None and ui.session.reader.name == "Me"
    click_row(ui.quiz.start_page.earlier, 0)
    assert ui.quiz.question.heading.text() == "Case 2 of 5"


def test_blind_mode_offers_no_quiz_and_lists_no_attempt(ui):
    first = ui.quiz.start_page
    ui.press("Start the quiz")
    ui.press("End the quiz")
    ui.press("Leave the quiz")
    assert first.earlier.count() == 1 and first.start.isEnabled()
    ui.app.readers.set_blind(True)
    assert "blind mode" in first.about.text() and not first.start.isEnabled()
    assert first.earlier.count() == first.truth.count() == 0


def test_feedback_holds_no_free_text_of_a_missed_lesion(ui):
    project = ui.session.project
    truth = quiz.truth_readers(project)[0]
    secret = Finding(Outline.point(60, 60), Kind.OTHER, descriptors={"special": "mrs example"})
    for image in project.images.all():
        project.readings.apply(project.readings.get(image.id, truth), Edit("Add", (secret,)))
    ui.press("Start the quiz")
    ui.settle()
    answer(ui, 1)
    assert "Missed: finding" in ui.quiz.question.feedback.text()
    assert "example" not in ui.quiz.question.feedback.text()


def test_the_model_speaks_only_after_the_answer(ui):
    ui.quiz.start_page.model.setChecked(True)
    press(ui.quiz.start_page.start)
    number = next(
        n for n, case in enumerate(ui.quiz.quiz_session.attempt.cases) if 9 in case.image_ids
    )
    ui.quiz.quiz_session.open(number)
    ui.settle()
    assert ui.quiz.question.model.text() == ""
    answer(ui, 2)
    ui.settle()
    assert "LCC, true lesion. Score for malignant" in ui.quiz.question.model.text()
    (refusal,) = (line for line in ui.quiz.question.model.text().splitlines() if "coarse" in line)
    assert set(refusal.partition(":")[0].split(", ")) == {"RCC", "LCC", "RMLO", "LMLO"}
    assert ui.session.project.scores.models() == []


def test_an_earlier_study_is_a_case_like_any_other(ui):
    press(ui.quiz.start_page.start)
    running, studies = ui.quiz.quiz_session, ui.session.project.studies
    cases = enumerate(running.attempt.cases)
    running.open(next(number for number, case in cases if not studies.is_latest(case)))
    ui.settle()
    assert [line.text for line in ui.find(CornerText).top_lines(ui.viewport)[1:2]] == ["SYNTHETIC"]
