import base64
import io
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pydicom.sr.codedict import codes
from pypdf import PdfReader

from mammoviewer.__main__ import main
from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.reading import Edit, Reader, Summary
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study
from mammoviewer.domain.wording import describe
from mammoviewer.errors import UserError
from mammoviewer.exchange.pdf import Pdf, typeset
from mammoviewer.project.landmarks import store_correction
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.checks import doubts, gaps
from mammoviewer.reporting.chosen import entry_name, entry_value
from mammoviewer.reporting.facts import gather
from mammoviewer.reporting.lesions import lesions_of, state_of
from mammoviewer.reporting.pages import pages_of
from mammoviewer.reporting.studies import named_study
from tests.archive import tool, write_study

ANN = Reader("ann", "Ann")
BOX = Outline.box(200, 100, 240, 120)
MASS = Finding(BOX, Kind.MASS, descriptors={"shape": "oval", "assessment": "4B"}, lesion="a")
WHOLE = {"R composition": "b", "L composition": "b", "R assessment": "4B", "L assessment": "1"}
WHOLE |= {"assessment": "4B", "management": "tissue diagnosis"}


class Case:
    def __init__(self, folder, **attributes):
        self.project = Project(folder / "p.mvproj", create=True)
        paths = write_study(folder / "study", ImagerPixelSpacing=[0.5, 0.5], **attributes)
        records = [self.project.images.add(ImageRecord.of_file(path)) for path in paths]
        self.views = {record.header.label: record for record in records}
        self.reports = Reports(self.project, records, ANN)

    @property
    def study(self):
        return self.project.readings.of_study(self.project.studies.of(self.views["RCC"]), ANN)

    def mark(self, view, *findings, reader=ANN, summary=None):
        reading = self.project.readings.get(self.views[view].id, reader)
        self.project.readings.apply(reading, Edit("Draw", findings, summary=summary))

    def facts(self):
        return gather(self.project, self.study)

    def pdf(self):
        report = self.reports.get()
        return typeset(pages_of(report, report.facts or self.facts()))


@pytest.fixture
def case(tmp_path, qapp):
    case = Case(tmp_path)
    with case.project:
        yield case


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf.data)).pages]


def test_the_lexicons_codes_are_those_of_the_standard():
    descriptors = birads().descriptors
    groups = {"composition": 6000, "shape": 6004, "margin": 6006, "morphology": 6010}
    groups |= {"distribution": 6012, "clock": 6018, "depth": 6024, "management": 6028}
    for name, group in groups.items():
        standard = {
            (c.scheme_designator, c.value, c.meaning)
            for c in getattr(codes, f"cid{group}").concepts.values()
        }
        assert {term.code for term in descriptors[name].terms} <= standard
    for descriptor in descriptors.values():
        assert len({term.key for term in descriptor.terms}) == len(descriptor.terms)


def test_terms_of_other_editions_are_said_as_given():
    terms = {"shape": "LOBULATED", "margin": "Spiculated", "assessment": "4a", "subtlety": "3"}
    assert describe(Finding(None, Kind.MASS, descriptors=terms)) == (
        "Mass: LOBULATED shape, spiculated margin, subtlety: 3. "
        "BI-RADS 4A: low suspicion for malignancy."
    )


def test_a_linked_lesion_is_reported_once_with_each_views_size(case):
    case.mark("RCC", MASS)
    other = Finding(Outline.box(200, 150, 230, 160), descriptors={"depth": "middle"}, lesion="a")
    case.mark("RMLO", other)
    case.mark("LCC", replace(MASS, descriptors={}))
    for view, nipple in (("RCC", (132.8, 192.0)), ("RMLO", (123.2, 233.9))):
        store_correction(case.project, case.views[view].id, ANN.id, Correction(nipple))
    right, left = case.facts().lesions
    assert (right.title, right.side, left.side) == ("Mass", "R", "L")
    assert right.lines["Appearance"] == "Oval shape"
    # The boxes lie 59.9 and 60.5 mm from those nipples.
    assert right.lines["Location"] == "Middle third, 6.0 cm from the nipple"
    sizes = [(sighting.view, sighting.size) for sighting in right.sightings]
    assert sizes == [("RCC", "20.0 × 10.0 mm, 200.0 mm²"), ("RMLO", "15.0 × 5.0 mm, 75.0 mm²")]
    case.mark("RMLO", replace(other, descriptors={"shape": "round"}))
    assert case.facts().lesions[0].lines["Appearance"] == "Oval shape (RCC); round shape (RMLO)"
    assert len(lesions_of(case.study)) == 2


@pytest.mark.parametrize(("stored", "x", "y"), [("P\\L", 0.705, 0.286), ("A\\R", 0.295, 0.714)])
def test_a_key_image_shows_the_outline_where_the_window_does(stored, x, y, tmp_path):
    case = Case(tmp_path, PatientOrientation=stored)
    case.mark("RCC", MASS)
    caption, jpeg = case.facts().overviews[0]
    case.project.close()
    picture = np.array(Image.open(io.BytesIO(base64.b64decode(jpeg))), int)
    rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 80)
    scale = 560 / 312
    assert caption == "RCC"
    assert (columns.min() + columns.max()) / 2 == pytest.approx(x * 560, abs=3)
    assert rows.max() == pytest.approx((720 - 384 * scale) / 2 + (y * 384 + 10) * scale, abs=3)


@pytest.mark.slow
def test_a_finished_report_is_frozen_and_gains_only_addenda(case):
    case.mark("RCC", MASS)
    case.reports.enter(WHOLE)
    assert "DRAFT" in pages(case.pdf())[0]
    with pytest.raises(UserError, match="still a draft"):
        case.reports.add_addendum("Ann", "Too soon")
    finished = case.reports.finish(case.facts(), "Dr Ann Lee")
    before = pages(case.pdf())
    assert "DRAFT" not in before[0] and "Finished by Dr Ann Lee" in before[-1]

    case.mark("RCC", replace(MASS, outline=BOX.scaled(1.2, 1.2)))
    assert state_of(case.study) != finished.facts.state
    for record in case.views.values():
        record.path.unlink()
    for change in (
        lambda: case.reports.enter({"assessment": "1"}),
        lambda: case.reports.finish(finished.facts, "x"),
    ):
        with pytest.raises(UserError, match="add an addendum"):
            change()
    assert case.reports.get() == finished and pages(case.pdf()) == before

    case.reports.add_addendum("Bo", "Biopsy: fibroadenoma.", "2", "routine screening")
    text = " ".join(pages(case.pdf()))
    order = (
        "Amended",
        "BI-RADS 2: benign",
        "fibroadenoma",
        "ORIGINAL",
        "BI-RADS 4B",
        "20.0 × 10.0",
    )
    assert sorted(order, key=text.index) == list(order)
    assert not Reports(case.project, case.reports.images, Reader("bo", "Bo")).get().entries
    assert not Reports(case.project, case.reports.images, ANN, round=2).get().entries


def test_a_models_result_is_marked_and_never_becomes_an_assessment(case):
    finding = Finding(BOX, Kind.MASS, origin=Origin.MODEL, method="outliner")
    case.mark("RCC", finding)
    said = Prediction("net", "malignancy", 0.99, "benign", performance="AUC 0.61")
    stored = StoredPrediction(case.views["RCC"].id, said, finding.id, BOX)
    store_prediction(case.project, stored)
    case.mark("RCC", summary=Summary(saw_model=True))
    assert not case.facts().model_results, "the reader has not chosen it"
    case.reports.enter({entry_name(stored): entry_value(stored, "Score for malignant: 0.99")})
    text = " ".join(pages(case.pdf()))
    assert "Model net: finding 1. Score for malignant: 0.99 AUC 0.61" in text
    assert "benign" not in text
    assert "proposed by a model (outliner)" in text
    assert "Not given yet" in text and text.count("BI-RADS") == text.count("BI-RADS fifth")
    case.mark("RCC", replace(finding, outline=BOX.moved(9, 0)))
    assert not case.facts().model_results, "it is about another outline"
    case.mark("RCC", replace(finding, kind=Kind.CALCIFICATION))
    assert not case.facts().model_results, "it is about a mass"
    case.mark("RCC", finding)
    store_prediction(case.project, StoredPrediction(stored.image_id, said, finding.id, BOX))
    assert case.facts().model_results, "a later run gave the same answer"
    store_prediction(case.project, replace(stored, prediction=replace(said, score=0.1)))
    assert not case.facts().model_results, "the reader has not chosen this answer"


def test_a_chosen_result_keeps_the_hash_that_stored_reports_hold():
    stored = StoredPrediction(1, Prediction("net", "masses", marks=(Mark(1.0, 2.0, 0.5, 3.0),)))
    assert entry_value(stored, "One mark") == "a1347278f10d255f One mark"


def test_a_report_has_the_files_own_patient_id(case):
    own = case.views["RCC"].header.patient_id
    for view, record in case.views.items():
        case.views[view] = replace(record, header=replace(record.header, patient_id="P_00042"))
        case.project.images.update(case.views[view])
    text = " ".join(pages(case.pdf()))
    assert own in text and "P_00042" not in text


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({}, None),
        ({"assessment": "4"}, None),
        ({"assessment": "0", "management": "additional imaging"}, "overall assessment is 0"),
        ({"R assessment": "3"}, "on RCC is 4B, but its breast is 3"),
        ({"R assessment": "1"}, "assessed as negative"),
        ({"management": "routine screening"}, "does not usually lead"),
    ],
)
def test_contradictions_are_pointed_out(case, change, doubt):
    case.mark("RCC", MASS)
    report = Report("ann", "Ann", WHOLE | change)
    found = doubts(report, case.study)
    assert not gaps(report, case.study)
    assert doubt in " ".join(found) if doubt else not found


def test_only_the_imaged_breast_needs_an_assessment(case):
    left = case.project.readings.of_study(Study((case.views["LCC"],)), ANN)
    assert gaps(Report("ann", "Ann", {"L composition": "a"}), left) == [
        "the left breast's assessment",
        "the overall assessment",
        "the management",
    ]


def test_names_in_any_script_and_markup_stay_text(tmp_path, qapp):
    if not subprocess.run([tool("fc-list"), ":lang=ja"], capture_output=True).stdout:
        tool("a Japanese font")
    case = Case(tmp_path, PatientName="Ωμέγα^Žofie=山田^花子", PatientID="{page}<b>&amp;")
    case.reports.enter({"impression": "<img src=x> Иванова فاطمة"})
    pdf = case.pdf()
    (tmp_path / "r.pdf").write_bytes(pdf.data)
    text = subprocess.check_output([tool("pdftotext"), tmp_path / "r.pdf", "-"], text=True)
    for words in ("Ωμέγα Žofie", "山田", "花子", "<img src=x> Иванова"):
        assert words in text
    assert text.count("{page}<b>&amp;") >= 2 and not pdf.warning
    case.reports.enter({"impression": "\U000e0aaa\U0003fff0"})
    assert "No installed font" in case.pdf().warning
    case.project.close()


@pytest.mark.slow
def test_long_text_and_many_findings_lose_nothing_between_pages(case):
    words = [f"w{number}x" for number in range(1500)]
    case.reports.enter({"impression": " ".join(words)})
    case.mark("RCC", *(Finding(BOX.moved(0, n), note=f"note{n}x") for n in range(23)))
    texts = pages(case.pdf())
    assert set(" ".join(texts).split()) >= {*words, *(f"Note{n}x" for n in range(23))}
    for number, text in enumerate(texts, 1):
        assert f"Page {number} of {len(texts)}" in text and "P1" in text


def test_a_study_and_its_reader_are_never_guessed(case, tmp_path):
    case.mark("RCC", MASS)
    assert named_study(case.project, "")[1] == ANN
    case.mark("LCC", MASS, reader=Reader("bo", "Bo"))
    with pytest.raises(UserError, match="read by Ann and Bo"):
        named_study(case.project, "P1")
    case.project.images.add(ImageRecord.of_file(write_study(tmp_path, date="20200101")[0]))
    with pytest.raises(UserError, match="P1 fits several studies"):
        named_study(case.project, "P1", "ann")
    assert len(named_study(case.project, "P1-20260312-LMLO.dcm", "ann")[0]) == 4


@pytest.mark.slow
def test_the_command_needs_no_screen(case, tmp_path):
    case.mark("RCC", MASS)
    bare = {k: v for k, v in os.environ.items() if k not in ("QT_QPA_PLATFORM", "DISPLAY")}
    arguments = ["report", "--project", case.project.path, "-o", tmp_path / "r.pdf"]
    command = [sys.executable, "-m", "mammoviewer", *arguments]
    result = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(PdfReader(tmp_path / "r.pdf").pages[0].images) >= 4
    again = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert again.returncode == 1 and "already exists" in again.stderr


def test_every_report_signed_on_studies_that_became_one_is_in_the_pdf(case, tmp_path, capsys):
    for view, impression in (("RCC", "First visit"), ("LCC", "Second visit")):
        reports = Reports(case.project, [case.views[view]], ANN)
        reports.enter(WHOLE | {"impression": impression})
        reports.finish(case.facts(), "Ann")
    assert case.reports.get()["impression"] in ("First visit", "Second visit")
    assert len(case.reports.earlier()) == 1
    assert not Reports(case.project, case.reports.images, ANN, round=2).earlier()
    output = tmp_path / "both.pdf"
    assert main(["report", "--project", str(case.project.path), "-o", str(output)]) == 0
    assert "report by Ann, and 1 earlier signed report" in capsys.readouterr().out
    text = " ".join(pages(Pdf(output.read_bytes(), False)))
    assert text.count("First visit") == text.count("Second visit") == 1
