import pytest

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query, Show
from mammoviewer.teaching import quiz
from tests.project.samples import TRUTH, add_record, box, read


@pytest.fixture
def project(tmp_path):
    """Patients a to e have two views each: a cancer, a benign mass, clear, no place, unread."""
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for patient in "abcde":
            for view in ("CC", "MLO"):
                add_record(project, patient + view, patient_id=patient, side="L", view=view)
        for image_id in (1, 2):
            read(project, image_id, TRUTH, box(100, pathology=Pathology.MALIGNANT, lesion="x"))
        read(project, 3, TRUTH, box(100, pathology=Pathology.BENIGN))
        for image_id in (4, 5, 6, 8):
            read(project, image_id, TRUTH)
        read(project, 7, TRUTH, Finding(None))
        yield project


def answer(project, attempt, case, rating, *marks):
    read(project, case[0], attempt.learner, *marks, assessment=rating)
    read(project, case[1], attempt.learner, assessment=rating)


def test_only_cases_that_can_be_marked_are_drawn(project):
    for seed in range(5):
        cases = quiz.start(project, "Lee", TRUTH, 9, seed).cases
        assert sorted(case.image_ids for case in cases) == [(1, 2), (3, 4), (5, 6)]
    assert len(quiz.start(project, "Lee", TRUTH, 2).cases) == 2


def test_a_project_without_truth_has_no_quiz(tmp_path):
    with Project(tmp_path / "empty.mvproj", create=True) as project:
        assert quiz.truth_readers(project) == []
        with pytest.raises(UserError, match="no case"):
            quiz.start(project, "Lee", TRUTH, 5)


def test_marking(project):
    attempt = quiz.start(project, "Lee", TRUTH, 3)
    answer(project, attempt, (1, 2), "5", box(120), Finding(Outline.point(150, 150)), box(600))
    answer(project, attempt, (3, 4), "4", box(0, 0, 800))
    result = quiz.result(project, quiz.attempts(project)[0])
    assert result.figures() == {
        "Cases": "2 of 3",
        "Sensitivity": "50% (1 of 2 lesions)",
        "False marks": "2 (1.00 a case)",
        "Mean Dice": "0.80",
        "Cancers rated 4 or 5": "1 of 1",
        "Others rated 4 or 5": "1 of 1",
    }
    assert [image for case in result.cases.values() for image, _ in case.missed] == [3]


def test_an_answer_rates_and_locks_every_view_of_its_case(project):
    attempt = quiz.start(project, "Lee", TRUTH, 3)
    case, other = attempt.cases[:2]
    first, draw = case.image_ids[0], Edit("Draw", (box(100),))
    reading = project.readings.get(first, attempt.learner)
    assert quiz.edit_refusal(case, reading, draw) is None
    assert "no part" in quiz.edit_refusal(other, reading, draw)
    finish = Edit("Finish", summary=Summary(finished=True))
    assert "by answering" in quiz.edit_refusal(case, reading, finish)
    project.readings.apply(reading, draw)
    assert quiz.result(project, attempt).next_case == 0

    quiz.answer(project, attempt, case, "4")
    readings = [project.readings.get(image_id, attempt.learner) for image_id in case.image_ids]
    assert [(r.summary.assessment, r.summary.clear) for r in readings] == [
        ("4", False),
        ("4", True),
    ]
    assert all("answered" in quiz.edit_refusal(case, r, draw) for r in readings)
    assert quiz.result(project, attempt).next_case == 1


def test_a_stored_attempt_keeps_its_cases(project):
    stored = {"name": "Lee", "started": "2026-03-01T09:00:00+00:00", "truth": TRUTH.id}
    project.records.put("quiz", "lee", stored | {"cases": [[3], [99], [1, 2]]})
    (attempt,) = quiz.attempts(project)
    assert [case.image_ids for case in attempt.cases] == [(3,), (1, 2)]


def test_attempts_never_mix_with_ground_truth(project):
    before = [project.readings.of_image(image_id) for image_id in range(1, 11)]
    attempt = quiz.start(project, "Truth", TRUTH, 3)
    answer(project, attempt, (5, 6), "5", box(100, note="guess"))
    answer(project, attempt, (9, 10), "5", box(100))
    assert [project.readings.of_image(image_id) for image_id in range(1, 11)] == before
    assert project.readers.all() == [TRUTH] and project.readings.truth(9).readings == ()
    assert Listing(project, Query(show=Show.FINDINGS)).ids.tolist() == [1, 2, 3, 7]
    assert not len(Listing(project, Query(disagreeing=True)))
    assert not len(Listing(project, Query(text="guess")))
