"""Own classes and anatomy in agreement, consensus, the truth rule and a quiz."""

import pytest
from sklearn.metrics import cohen_kappa_score

from mammoviewer.curation.agreement import agreement
from mammoviewer.curation.settling import accept_all, propose_all
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.reading import Status
from mammoviewer.domain.truth import Doubt
from mammoviewer.project.store import Project
from mammoviewer.teaching import quiz
from tests.project.own_labels import SCHEME, own
from tests.project.samples import ANN, BOB, CEM, TRUTH, add_record, box, read

MUSCLE = own("pectoral muscle", 0, 0, 400)


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.labels.put(SCHEME)
        for name in "abcdef":
            add_record(project, name, patient_id=name)
        yield project


def settled(project, **options):
    accept_all(project, propose_all(project, Rule.MAJORITY, **options), "Dee")
    return project.readings.truth(1)


def test_kappas_of_classes_and_attributes_are_scikit_learns(project):
    classes = (
        ["cyst", "cyst", "cyst", "cyst", "scar", "scar"],
        ["cyst", "cyst", "cyst", "cyst", "scar", "fibroadenoma"],
    )
    grades = ["low", "low", "high", "high"], ["low", "high", "high", "high"]
    for reader, names, given in zip((ANN, BOB), classes, grades, strict=True):
        for place, name in enumerate(names):
            said = {"grade": given[place]} if name == "cyst" else {}
            read(project, place + 1, reader, own(name, 100, descriptors=said))
    result = agreement(project)
    kappas = result.pairs[0].cohen
    assert kappas["kind"].value == pytest.approx(cohen_kappa_score(*classes))
    assert kappas["attribute:grade"].value == pytest.approx(cohen_kappa_score(*grades))
    assert result.tables()[1][0][-1] == "Grade"


def test_anatomy_is_compared_with_its_own_class_alone(project):
    read(project, 1, ANN, MUSCLE, own("nipple", 600), clear=True)
    read(project, 1, BOB, own("pectoral muscle", 200, 0, 400), clear=True)
    read(project, 2, ANN, MUSCLE, clear=True)
    read(project, 2, BOB, box(0, 0, 400))
    (pair,) = agreement(project).pairs
    assert (pair.matched, pair.missed_by_first, pair.missed_by_second) == (0, 1, 0)
    assert list(pair.anatomy) == ["pectoral muscle"]
    muscle = pair.anatomy["pectoral muscle"]
    assert (muscle.matched, muscle.unmatched, muscle.mean_dice) == (1, 0, 0.5)


def test_a_consensus_votes_on_class_and_attributes_and_keeps_anatomy(project):
    read(project, 1, ANN, own("cyst", 100, descriptors={"grade": "low"}), MUSCLE)
    read(project, 1, BOB, own("cyst", 100, descriptors={"grade": "low"}))
    read(project, 1, CEM, own("scar", 100, descriptors={"age": "old"}))
    assert settled(project).doubt is Doubt.SEVERAL
    found = settled(project, disputed=True).reading.findings
    assert [(f.class_name, f.descriptors) for f in found] == [
        ("cyst", {"grade": "low"}),
        ("pectoral muscle", {}),
    ]


def test_readers_who_differ_only_in_drawing_anatomy_settle_as_clear(project):
    read(project, 1, ANN, MUSCLE, clear=True)
    read(project, 1, BOB)
    truth = settled(project).reading
    assert (truth.status, len(truth.anatomy)) == (Status.CLEAR, 1)
    read(project, 1, BOB, own("nipple", 600), clear=True)
    assert project.readings.truth(1).doubt is None
    read(project, 1, BOB, own("pectoral muscle", 0, 0, 200), clear=True)
    assert project.readings.truth(1).doubt is Doubt.UNSETTLED


def test_anatomy_alone_is_no_second_opinion_and_joins_the_truth(project):
    read(project, 1, TRUTH, box(100))
    read(project, 1, ANN, MUSCLE, finished=False)
    truth = project.readings.truth(1).reading
    assert [f.class_name for f in truth.findings] == ["mass", "pectoral muscle"]


def test_a_project_of_anatomy_alone_is_compared_and_settled_and_stays_unread(project):
    read(project, 1, ANN, MUSCLE, finished=False)
    read(project, 1, BOB, own("pectoral muscle", 4, 0, 400), finished=False)
    assert project.readings.truth(1).doubt is Doubt.SEVERAL
    assert agreement(project).pairs[0].anatomy["pectoral muscle"].mean_dice == 0.99
    truth = settled(project).reading
    assert (truth.status, len(truth.anatomy)) == (Status.UNREAD, 1)


def test_in_a_quiz_anatomy_is_neither_missed_nor_a_false_mark(project):
    read(project, 1, TRUTH, MUSCLE, own("nipple", 600), own("cyst", 100), own("scar", 100, 600))
    read(project, 2, TRUTH, MUSCLE, clear=True)
    attempt = quiz.start(project, "Lee", TRUTH, 2)
    marks = own("pectoral muscle", 200, 0, 400), own("cyst", 100), own("nipple", 100, 600)
    read(project, 1, attempt.learner, *marks, assessment="2")
    read(project, 2, attempt.learner, box(100, kind=Kind.UNSPECIFIED), assessment="2")
    figures = quiz.result(project, attempt).figures()
    assert figures["Sensitivity"] == "50% (1 of 2 lesions)"
    assert figures["False marks"] == "1 (0.50 a case)"
    assert (figures["Right class"], figures["Anatomy's Dice"]) == ("1 of 1", "0.25")
