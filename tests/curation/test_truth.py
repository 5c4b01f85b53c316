"""Which reading is the truth, as exports, training, the list and the audit see it."""

import csv
from dataclasses import replace

import pytest

from mammoviewer.curation.agreement import agreement
from mammoviewer.curation.audit.run import audit
from mammoviewer.curation.repeating import start_rounds
from mammoviewer.curation.settling import (
    accept_all,
    consensus_reader,
    keep,
    propose_all,
)
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.finding import Basis, Finding, Origin, Pathology
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.domain.report import Report
from mammoviewer.errors import UserError
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query
from mammoviewer.reporting.clear import against_clear
from tests.project.samples import ANN, BOB, CEM, TRUTH, add_record, box, read

CANCER = {"pathology": Pathology.MALIGNANT}


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        add_record(project, "a.png")
        yield project


def settle(project, *readers, disputed=False):
    proposal = propose_all(project, Rule.MAJORITY, readers, disputed)
    accept_all(project, proposal, "Cem")
    return proposal


def exported(project, **options):
    folder = project.path.with_name("out")
    export(project, folder, ExportOptions(overwrite=True, **options))
    with (folder / "images.csv").open(newline="") as file:
        return [(r["status"], r["density"], r["image_assessment"]) for r in csv.DictReader(file)]


def flags(project):
    """Whether the list shows it as disputed, and the audit's rules."""
    audit(project)
    rules = {problem.rule for problem in project.problems.all()} - {"file"}
    return len(Listing(project, Query(disagreeing=True))) == 1, rules


def change(project, reader, action="Edit", **edit):
    project.readings.apply(project.readings.get(1, reader), Edit(action, **edit))


def labels(project, **summary):
    read(project, 1, TRUTH, clear=False, finished=False, **summary)


@pytest.fixture
def clear(project):
    read(project, 1, ANN), read(project, 1, BOB)
    settle(project)
    assert exported(project) == [("clear", "", "")] and flags(project) == (False, set())
    return project


CHANGES = {
    "a reader adds a cancer": lambda p: read(p, 1, ANN, box(10, **CANCER)),
    "a biopsy is imported": lambda p: read(p, 1, TRUTH, Finding(None, basis=Basis.BIOPSY)),
    "an assessment is imported": lambda p: labels(p, assessment="5"),
    "a reader gives a density": lambda p: read(p, 1, BOB, density="d"),
    "a reader takes it back": lambda p: change(p, BOB, summary=Summary()),
    "a third reader differs": lambda p: read(p, 1, CEM, box(10)),
    "a second round differs": lambda p: read(p, 1, ANN, box(10), round=2),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_changed_reading_unsettles_a_consensus(clear, what):
    CHANGES[what](clear)
    with pytest.raises(UserError, match=r"a\.png has a consensus that its readings have changed"):
        exported(clear)
    with pytest.raises(UserError, match="no image could be exported"):
        exported(clear, reader="Consensus")
    disputed, rules = flags(clear)
    (row,) = Listing(clear, Query()).rows([1])
    assert disputed and "unsettled" in rules and (row.settled, row.unsettled) == (False, True)


NO_CHANGES = {
    "a model is seen": lambda p: read(p, 1, ANN, saw_model=True),
    "a third reader agrees": lambda p: read(p, 1, CEM),
    "a second round is begun": lambda p: read(p, 1, ANN, box(1), round=2, finished=False),
    "a second round agrees": lambda p: read(p, 1, ANN, round=2),
    "a slip is undone": lambda p: (
        change(p, ANN, put=(box(1, id="x"),)),
        change(p, ANN, remove=("x",)),
    ),
}


@pytest.mark.parametrize("what", NO_CHANGES)
def test_what_says_nothing_new_leaves_it_settled(clear, what):
    NO_CHANGES[what](clear)
    assert exported(clear) == [("clear", "", "")] and flags(clear) == (False, set())


def test_settling_again_gives_the_cancer_and_undoing_that_unsettles(clear):
    for reader in (ANN, BOB):
        read(clear, 1, reader, box(10, **CANCER))
    consensus = consensus_reader(clear)
    before = clear.readings.get(1, consensus)
    ((_, edit),) = settle(clear).edits
    assert exported(clear) == [("findings", "", "")] and flags(clear) == (False, set())
    clear.readings.apply(before, before.inverse(edit, f"Undo: {edit.action}"))
    assert clear.readings.get(1, consensus).status == "clear"
    assert clear.readings.truth(1).reading is None


def test_only_a_decision_settles_it_again(clear):
    read(clear, 1, ANN, box(10))
    consensus = consensus_reader(clear)
    change(clear, consensus, "See model", summary=Summary(True, True, saw_model=True))
    assert clear.readings.truth(1).reading is None
    keep(clear, 1, "Cem")
    assert exported(clear) == [("clear", "", "")]


def test_a_proposal_is_not_stored_over_readings_that_changed_meanwhile(project):
    read(project, 1, ANN), read(project, 1, BOB)
    proposal = propose_all(project, Rule.MAJORITY)
    read(project, 1, BOB, box(10, **CANCER))
    accept_all(project, proposal, "Cem")
    assert {r.reader for r in project.readings.of_image(1)} == {ANN, BOB}


def test_a_round_counts_once_it_is_finished(project):
    first = box(10, **CANCER)
    read(project, 1, ANN, first, density="c"), read(project, 1, BOB, replace(first, id="b"))
    start_rounds(project, [1], ANN)
    read(project, 1, ANN, round=2, clear=False, finished=False, density="a")
    assert exported(project, reader="Ann") == [("findings", "c", "")]
    read(project, 1, ANN, box(500), round=2, finished=False)
    assert project.readings.truth(1, ANN).reading.findings == (first,)
    (pair,) = agreement(project).pairs
    assert (pair.mean_dice, flags(project)[0]) == (1, False)
    change(project, ANN, summary=Summary(finished=True))
    assert project.readings.truth(1, ANN).reading.round == 2


def test_imported_density_and_assessment_reach_the_truth(project):
    labels(project, density="c", assessment="4")
    read(project, 1, ANN, box(10))
    assert exported(project) == [("findings", "c", "4")]
    assert exported(project, reader="Ann") == [("findings", "", "")]
    read(project, 1, BOB, box(12))
    settle(project)
    assert exported(project, reader="Consensus") == [("findings", "c", "4")]
    assert project.readings.get(1, consensus_reader(project)).summary.density == "c"


@pytest.mark.parametrize("assessment", ["5", "4a", "0", "BI-RADS 4"])
@pytest.mark.parametrize("disputed", [False, True])
def test_readers_who_miss_an_imported_suspicion_settle_nothing(project, assessment, disputed):
    labels(project, assessment=assessment)
    read(project, 1, ANN)
    with pytest.raises(UserError, match="read as clear against an imported BI-RADS"):
        exported(project)
    read(project, 1, BOB)
    for readers in ((), (ANN, BOB)):
        proposal = settle(project, *readers, disputed=disputed)
        assert (proposal.edits, proposal.left) == ([], 1)
    assert flags(project) == (True, {"labels"})


def test_an_imported_benign_assessment_agrees_with_clear(project):
    labels(project, assessment="2")
    read(project, 1, ANN), read(project, 1, BOB)
    settle(project)
    assert exported(project) == [("clear", "", "2")] and flags(project) == (False, set())


def test_readers_outvote_neither_a_biopsy_nor_an_imported_cancer(project):
    read(project, 1, ANN), read(project, 1, BOB)
    cancer = box(10, origin=Origin.IMPORTED, **CANCER)
    read(project, 1, TRUTH, cancer)
    assert settle(project, disputed=True).left == 1
    read(project, 1, TRUTH, replace(cancer, basis=Basis.BIOPSY))
    settle(project, disputed=True)
    (kept,) = project.readings.truth(1).reading.findings
    assert (kept.outline, kept.pathology) == (cancer.outline, "malignant")


def test_agreement_keeps_rounds_read_after_a_model_apart(project):
    found = box(10)
    read(project, 1, ANN), read(project, 1, BOB, found)
    read(project, 1, ANN, saw_model=True)  # Shown once her blind reading was done.
    (pair,) = agreement(project).pairs
    assert (pair.first, pair.missed_by_first, pair.unaided) == ("Ann", 1, True)
    start_rounds(project, [1], ANN)
    read(project, 1, ANN, found, round=2, saw_model=True)
    result = agreement(project)
    aided = "Ann (after seeing a model)"
    assert [(p.first, p.second, p.matched, p.unaided) for p in result.pairs] == [
        ("Ann", aided, 0, False),
        ("Ann", "Bob", 0, True),
        (aided, "Bob", 1, False),
    ]
    assert result.fleiss["presence"].n == 1 and result.fleiss["presence"].value == -1


def test_a_reading_changed_after_a_model_was_seen_is_not_unaided(project):
    read(project, 1, ANN), read(project, 1, BOB)
    read(project, 1, ANN, saw_model=True)
    read(project, 1, ANN, box(10), saw_model=True)
    assert [pair.unaided for pair in agreement(project).pairs] == [False]


@pytest.mark.parametrize(
    ("assessment", "flagged"), [("0", True), ("BI-RADS 4", True), ("2", False), ("normal", False)]
)
def test_the_audit_and_the_report_agree_on_what_contradicts_clear(project, assessment, flagged):
    read(project, 1, ANN, assessment=assessment)
    assert ("labels" in flags(project)[1]) == flagged
    summary = project.readings.get(1, ANN).summary
    assert bool(against_clear(summary, "L", Report("ann", "Ann"))) == flagged
