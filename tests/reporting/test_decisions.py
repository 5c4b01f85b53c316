import subprocess
import sys
from dataclasses import replace

import pytest
from pydicom.uid import ComputedRadiographyImageStorage

from mammoviewer.__main__ import main
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Status, Summary
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import ImageLabel
from mammoviewer.errors import UserError
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.reporting.checks import doubts
from mammoviewer.reporting.composition import (
    Composition,
    Source,
    model_compositions,
    prior_compositions,
)
from mammoviewer.reporting.conclusion import comparison_words, completed
from mammoviewer.reporting.decisions import OpenDraft
from mammoviewer.reporting.facts import drawn_facts
from mammoviewer.reporting.impressions import default_templates, filled, unknown_placeholders
from mammoviewer.reporting.pdf import pdf_name
from mammoviewer.reporting.signing import sign, take_back
from tests.reporting.test_report import BOX, Case


@pytest.fixture
def case(tmp_path):
    case = Case(tmp_path)
    yield case
    case.project.close()


def basis(case):
    return OpenDraft(case.study, case.reports.get(), {}, "", default_templates())


def sign_normal(case):
    return sign(case.project, basis(case).normal(), drawn_facts(case.study, {}, {}), "Ann")


def mass(**descriptors):
    return Finding(BOX, Kind.MASS, descriptors=descriptors)


@pytest.mark.parametrize(
    ("right", "left", "overall", "management"),
    [
        ("1", "2", "2", "routine screening"),
        ("3", "0", "0", "additional imaging"),
        ("4A", "0", "4A", "tissue diagnosis"),
        ("6", "3", "6", "treatment of the known cancer"),
        ("1", "", "", ""),
    ],
)
def test_the_conclusion_follows_from_both_breasts(case, right, left, overall, management):
    draft = Report("ann", "Ann", {"R assessment": right, "L assessment": left})
    report = completed(draft, case.study.study)
    assert (report["assessment"], report["management"]) == (overall, management)


def test_the_comparison_says_when_the_prior_was_not_viewed(case):
    record = case.views["RCC"]
    prior = Study((replace(record, header=replace(record.header, study_date="2020-05-06")),))
    assert comparison_words(prior, [prior], {record.id}) == "Prior study of 2020-05-06"
    assert comparison_words(prior, [prior], ()) == "Prior study of 2020-05-06, not viewed"
    assert comparison_words(prior, [], {record.id}) == ""


@pytest.mark.parametrize(
    "entries", [{"L assessment": "2"}, {"assessment": "4A"}, {"management": "additional imaging"}]
)
def test_normal_never_overwrites_what_the_reader_entered(case, entries):
    case.reports.enter(entries)
    with pytest.raises(UserError, match=next(iter(entries.values()))):
        basis(case).normal()


def test_normal_respects_an_images_assessment_and_points_out_free_text(case):
    case.reports.enter({"impression": "Lump on the left"})
    decision = basis(case).normal()
    assert decision.report["impression"] == "Lump on the left" and len(decision.doubts) == 1
    case.mark("LCC", summary=Summary(assessment="4"))
    with pytest.raises(UserError, match="category 4"):
        basis(case).normal()


def test_a_recall_keeps_the_findings_categories(case):
    case.mark("RCC", mass(assessment="4B"))
    case.mark("LCC", mass(assessment="2"))
    assert basis(case).suggested_sides() == ("R",)
    decision = basis(case).recall(["R"])
    names = "R assessment", "L assessment", "assessment", "management"
    assert [decision.report[name] for name in names] == ["4B", "2", "4B", "tissue diagnosis"]
    assert not decision.doubts
    with pytest.raises(UserError, match="right breast is not recalled, but has category 4B"):
        basis(case).recall(["L"])


@pytest.mark.parametrize(
    ("view", "quadrant", "clock", "agrees"),
    [
        ("RCC", "upper outer", "10", True),
        ("LCC", "upper outer", "10", False),
        ("LCC", "upper inner", "12", True),
        ("RCC", "lower inner", "3", True),
        ("RCC", "axillary tail", "4", False),
        ("LCC", "retroareolar", "7", True),
    ],
)
def test_quadrant_is_checked_against_clock_position(case, view, quadrant, clock, agrees):
    case.mark(view, mass(quadrant=quadrant, clock=clock))
    assert len(doubts(case.reports.get(), case.study)) == (not agrees)


def test_only_the_lexicons_compositions_are_suggested_and_no_models_through_a_prior(case):
    def result(label):
        return [StoredPrediction(1, Prediction("net", "density", 0.9, label))]

    labels = {"RCC": "b", "RMLO": "c", "LCC": "dense"}
    found = model_compositions({case.views[view]: result(x) for view, x in labels.items()})
    assert found == {"R": Composition("c", Source.MODEL, "net")}
    report = Report("ann", "Ann", found["R"].entries("R") | {"L composition": "a"})
    expected = {"L": Composition("a", Source.PRIOR, "2026-03-12")}
    assert prior_compositions([(case.study.study, report)]) == expected


def test_a_study_that_changed_meanwhile_is_not_signed(case):
    decision, facts = basis(case).normal(), drawn_facts(case.study, {}, {})
    case.mark("LMLO", mass())
    with pytest.raises(UserError, match="changed while"):
        sign(case.project, decision, facts, "Ann")
    assert not case.reports.get().entries


@pytest.mark.slow
def test_a_kill_while_signing_leaves_nothing_of_it(case):
    script = """
import os, sys
from pathlib import Path
from tests.reporting.test_decisions import sign_normal
from tests.reporting.test_report import ANN, Case, Project, Reports
case = Case.__new__(Case)
case.project = Project(Path(sys.argv[1]))
case.views = {record.header.label: record for record in case.project.images.all()}
case.reports = Reports(case.project, list(case.views.values()), ANN)
Reports.finish = lambda *_: os._exit(9)
sign_normal(case)
"""
    assert subprocess.run([sys.executable, "-c", script, case.project.path]).returncode == 9
    assert not case.reports.get().entries
    assert {reading.status for _, reading in case.study} == {Status.UNREAD}
    sign_normal(case)
    assert {reading.status for _, reading in case.study} == {Status.CLEAR}


def test_a_signature_is_taken_back_once_and_not_after_an_addendum(case):
    first = sign_normal(case)
    take_back(first)
    (withdrawal,) = case.reports.get().withdrawn
    assert (withdrawal.signed, withdrawal.entries) == (first.report.finished, first.report.entries)
    second = sign_normal(case)
    with pytest.raises(UserError, match="no longer stands"):
        take_back(first)
    case.reports.add_addendum("Ann", "Seen again")
    with pytest.raises(UserError, match="has an addendum"):
        take_back(second)
    assert {reading.status for _, reading in case.study} == {Status.CLEAR}


@pytest.mark.slow
def test_a_report_that_the_command_has_written_is_not_taken_back(case, tmp_path, qapp):
    signature = sign_normal(case)
    assert not main(["report", "--project", str(case.project.path), "-o", str(tmp_path / "r.pdf")])
    with pytest.raises(UserError, match="saved or sent"):
        take_back(signature)


def test_a_value_in_a_template_is_not_filled_again(case):
    report = Report("ann", "Ann", {"comparison": "{date}", "L assessment": "0"})
    assert filled("{comparison} {side} {0}", report, case.study) == "{date} the left breast {0}"
    assert not any(map(unknown_placeholders, default_templates().values()))


def test_the_pdfs_name_is_safe_in_any_script():
    label = ImageLabel("a.dcm", "../O'Neil: Zoë\n", "C:\\12/3")
    assert pdf_name(label, "2026-03-12") == "report_O-Neil-Zoë_C-12-3_2026-03-12.pdf"
    assert pdf_name(ImageLabel("a.dcm", "प्रिया"), "") == "report_प्रिया.pdf"
    assert len(pdf_name(ImageLabel("", "山" * 500, "田" * 500), "2026-03-12").encode()) < 200


def test_another_kind_of_x_ray_is_not_signed_as_a_mammogram(tmp_path):
    leg = Case(
        tmp_path,
        Modality="CR",
        SOPClassUID=ComputedRadiographyImageStorage,
        BodyPartExamined="LEG",
        AnatomicRegionSequence=[],
    )
    with leg.project:
        with pytest.raises(UserError, match="not a mammogram: its DICOM header says body part LEG"):
            sign_normal(leg)
        assert not leg.reports.get().finished
