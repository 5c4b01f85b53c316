"""The list by study: folding, filters, orders, and that its index follows every change."""

import json
import lzma
import random
import sqlite3
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from mammoviewer.domain.report import Facts
from mammoviewer.domain.visibility import Visibility
from mammoviewer.project import backups
from mammoviewer.project.purge import purge
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing, holds_studies
from mammoviewer.project.study_query import StudyOrder, StudyShow, StudyTally, WorklistQuery
from mammoviewer.project.worklist import Query, Show
from tests.project.samples import ANN, BOB, TRUTH, add_record, box, read, score

STORED = Path(__file__).parent / "stored"
FACTS = Facts({}, "5", "", (), (), (), False, True, "")


def add_study(project, patient, year, name="", views=2, age=None, **more):
    number = project.images.count()
    header = {"patient_id": patient, "patient_name": name, "patient_age": age, **more}
    header |= {"study_uid": f"1.{number}", "study_date": year and f"{year}-03-01", "dicom": True}
    return [add_record(project, f"{number}-{i}.dcm", **header) for i in range(views)][0]  # noqa: RUF015


def reports_on(project, image_id, reader=ANN):
    study = project.studies.of(project.images.get(image_id))
    return Reports(project, study.images, reader, project.readings.of_study(study, reader).round)


def sign(project, image_id, assessment, reader=ANN):
    reports = reports_on(project, image_id, reader)
    reports.enter({"assessment": assessment})
    reports.finish(FACTS, reader.name)


def listed(project, unfolded=(), **query):
    return StudyListing(project, WorklistQuery(ANN, **query), unfolded=unfolded).ids.tolist()


def said(project, reader=ANN, visibility=None):
    listing = StudyListing(project, WorklistQuery(reader), visibility)
    return {r.id: (r.status, r.assessment) for r in listing.rows(listing.ids.tolist())}


@pytest.fixture
def project(tmp_path):
    """Zoe has studies 1 (2008), 3 (2024) and 5 (2016), Émilie has 7, and P10 and P9 no name."""
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.database.run("PRAGMA synchronous = OFF")
        for year in (2008, 2024, 2016):
            add_study(project, "Z", year, "Zoe", age=year - 1970)
        add_study(project, "E", 2023, "émilie", age=61)
        add_study(project, "P10", "")
        add_study(project, "P9", 2025, views=4, age=40)
        yield project


def test_priors_are_folded_into_the_latest_study(project):
    listing = StudyListing(project, WorklistQuery(ANN))
    assert [(row.id, row.priors) for row in listing.rows(listing.ids.tolist())] == [
        *((3, 2), (7, 0), (9, 0), (11, 0))
    ]
    assert listing.image_ids().tolist() == [3, 4, *range(7, 15)]
    unfolded = StudyListing(project, WorklistQuery(ANN), unfolded={3})
    assert unfolded.image_ids().tolist()[:8] == [3, 4, 5, 6, 1, 2, 7, 8]
    assert unfolded.latest_ids().tolist() == [3, 7, 9, 11]


def test_equal_or_missing_dates_leave_no_study_out_of_reach(project):
    twin, undated = add_study(project, "Z", 2024, "Zoe"), add_study(project, "Z", "", "Zoe")
    assert listed(project, {3}) == [3, 5, 1, 7, 9, 11, twin, undated]


def test_a_prior_with_a_draft_stays_in_sight(project):
    read(project, 1, BOB, box(10))
    assert listed(project) == [3, 7, 9, 11]
    read(project, 2, ANN, box(10), finished=False)
    assert listed(project) == [3, 1, 7, 9, 11] and listed(project, show=StudyShow.DRAFT) == [1]
    before = StudyListing(project, WorklistQuery(ANN))
    sign(project, 1, "2")
    assert StudyListing(project, before.query, keep=before).ids.tolist() == [3, 1, 7, 9, 11]
    assert listed(project) == [3, 7, 9, 11]


def test_filters_by_status_recall_and_date(project):
    sign(project, 3, "4B")
    sign(project, 7, "3")
    reports_on(project, 9).enter({"assessment": "0"})
    shown = {show.name: listed(project, show=show) for show in StudyShow}
    assert shown == {
        "ALL": [3, 7, 9, 11],
        "UNREAD": [11],
        "DRAFT": [9],
        "NOT_SIGNED": [9, 11],
        "SIGNED": [3, 7],
        "RECALLED": [3],
    }
    reports_on(project, 7).add_addendum("Ann", "On second thoughts", "0")
    assert listed(project, show=StudyShow.RECALLED) == [3, 7]
    assert StudyListing(project, WorklistQuery(ANN)).tally() == StudyTally(4, 1, 2)
    assert listed(project, since="2024-03-01") == [3, 11]
    assert listed(project, since="2016-01-01", until="2023-03-01") == [5, 7]


def test_filters_of_images_find_their_studies(project):
    read(project, 2, TRUTH, box(10))
    assert listed(project, images=Query(text="zoe")) == [3]
    assert listed(project, images=Query(text="2008")) == [1]
    assert listed(project, images=Query(marked=True)) == [1]
    for image_id in (3, 4):
        read(project, image_id, ANN)
    assert listed(project, images=Query(show=Show.NOT_DONE)) == [7, 9, 11]


@pytest.mark.parametrize(
    ("order", "forward", "reverse"),
    [
        ("ADDED", [3, 7, 9, 11], [11, 9, 7, 3]),
        ("PATIENT", [7, 11, 9, 3], [3, 9, 11, 7]),
        ("AGE", [11, 3, 7, 9], [7, 3, 11, 9]),
        ("DATE", [7, 3, 11, 9], [11, 3, 7, 9]),
        ("VIEWS", [11, 3, 7, 9], [3, 7, 9, 11]),
        ("PRIORS", [3, 7, 9, 11], [7, 9, 11, 3]),
        ("STATUS", [9, 11, 3, 7], [3, 7, 9, 11]),
        ("ASSESSMENT", [7, 3, 9, 11], [3, 7, 9, 11]),
        ("SCORE", [11, 7, 3, 9], [7, 11, 3, 9]),
    ],
)
def test_orders_put_studies_without_a_value_last(project, order, forward, reverse):
    sign(project, 3, "2")
    sign(project, 7, "0")
    for image_id, value in {7: 0.5, 11: 0.1, 14: 0.9}.items():
        score(project, image_id, value)
    query = {"order": StudyOrder[order], "images": Query(model="m")}
    assert (listed(project, **query), listed(project, reverse=True, **query)) == (forward, reverse)


def test_a_blind_reader_learns_nothing_of_others_or_models(project):
    sign(project, 7, "5", BOB)
    score(project, 11, 0.9)
    blind = Visibility(ANN, blind=True)
    assert said(project, BOB)[7] == said(project, None)[7] == ("signed", "5")
    assert said(project, BOB, blind)[7] == said(project, None, blind)[7] == ("unread", "")
    query = WorklistQuery(ANN, Query(model="m"), order=StudyOrder.SCORE)
    listing = StudyListing(project, query, blind)
    assert listing.ids.tolist() == [3, 7, 9, 11] and listing.rows([11])[0].score is None


def test_imported_truth_begins_no_study(project):
    read(project, 7, TRUTH, box(10))
    assert said(project, None)[7] == ("unread", "")


def test_another_name_under_one_id_is_pointed_out_but_another_issuer_is_not(project):
    other = add_study(project, "E", 2019, "Roe Jane")
    add_study(project, "Q", 2020, "Ann", patient_issuer="A")
    elsewhere = add_study(project, "Q", 2021, "Bea", patient_issuer="B")
    rows = StudyListing(project, WorklistQuery()).rows([7, other, elsewhere])
    assert [[p.name for p in row.others_with_id] for row in rows] == [["Roe Jane"], ["émilie"], []]
    assert (rows[1].latest, rows[1].under, rows[2].priors) == (False, rows[0].under, 0)
    for show in (StudyShow.ALL, StudyShow.UNREAD):
        assert other in StudyListing(project, WorklistQuery(ANN, show=show)).ids


def test_loose_pictures_are_no_studies(project, tmp_path):
    with Project(tmp_path / "loose.mvproj", create=True) as loose:
        for side in "LR":
            add_record(loose, f"{side}.pgm", patient_id="mias-1", study_uid="mias-1", side=side)
        assert holds_studies(project) and not holds_studies(loose)


def test_a_purge_leaves_no_name_in_the_index(project):
    add_study(project, "Qzid", 2020, "Qzname")
    purge(project.path, "Qzid")
    assert b"qz" not in project.path.read_bytes().lower() and listed(project) == [3, 7, 9, 11]


def by_the_owners(project, reader):
    """What `StudyReading.status` and `Reports` say, without the index."""
    found = {}
    for study in project.studies.all():
        report = reports_on(project, study.image_ids[0], reader).get()
        status = project.readings.of_study(study, reader).status(report)
        assessment = report.concluded("assessment") if report.finished else ""
        place = project.studies.is_latest(study), len(project.studies.priors(study))
        found[study.image_ids[0]] = (status, assessment, *place)
    return found


def by_the_index(project, reader):
    listing = StudyListing(project, WorklistQuery(reader), unfolded=range(1000))
    rows = listing.rows(listing.ids.tolist())
    return {row.id: (row.status, row.assessment, row.latest, row.priors) for row in rows}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_index_agrees_with_the_owners_of_its_rules_after_any_change(project, seed):
    rng = random.Random(seed)
    for _ in range(80):
        record, reader = rng.choice(project.images.all()), rng.choice([ANN, BOB])
        reports = reports_on(project, record.id, reader)
        match rng.choice(["add", "move", "move", "remove", "read", "again", "enter", "sign"]):
            case "add":
                add_study(project, rng.choice("ZE"), rng.randint(2020, 2026))
            case "move":
                other = rng.choice(project.images.all()).header
                project.images.update(replace(record, header=other))
            case "remove":
                project.images.remove(record.id)
            case "read":
                read(project, record.id, reader)
            case "again":
                read(project, record.id, reader, round=2, clear=False, finished=False)
            case "enter" if not reports.get().finished:
                reports.enter({"impression": rng.choice(["", "Words"])})
            case "sign" if not reports.get().finished:
                sign(project, record.id, rng.choice(["0", "1", "4A"]), reader)
        for each in (ANN, BOB):
            assert by_the_index(project, each) == by_the_owners(project, each)


def unpacked(stem, folder):
    path = folder / "old.mvproj"
    path.write_bytes(lzma.decompress((STORED / f"{stem}.sqlite.xz").read_bytes()))
    return path


@pytest.mark.parametrize("stem", ["1-reading-room", "2-reading-room", "3-worklist", "4-worklist"])
def test_an_older_project_lists_when_read_only_upgraded_and_as_a_backup(
    stem, tmp_path, monkeypatch
):
    def check(path, format):
        with Project(path) as project:
            found = by_the_index(project, ANN)
            assert found == by_the_owners(project, ANN) and found[9][0] == "signed"
            assert sorted(listed(project, range(21), order=StudyOrder.PATIENT)) == sorted(found)
            assert project.database.format() == format

    path, connect = unpacked(f"format-{stem}", tmp_path), sqlite3.connect
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(
            sqlite3, "connect", lambda p, **k: connect(f"file:{p}?mode=ro", uri=True, **k)
        )
        check(path, int(stem[0]))
    assert path.read_bytes() == before
    check(path, 5)
    check(backups.backups_of(path)[0].path, int(stem[0]))


def test_format_3_keeps_its_reports_and_gains_the_prior_that_a_middle_initial_hid(tmp_path):
    expected = json.loads(lzma.decompress((STORED / "format-3-worklist.json.xz").read_bytes()))
    assert expected[0]["priors"] == 0
    with Project(unpacked("format-3-worklist", tmp_path)) as project:
        for study, was in zip(project.studies.all(), expected, strict=True):
            assert list(study.image_ids) == was["images"]
            for reader in (ANN, BOB):
                status, report = was[reader.id]
                now = json.loads(json.dumps(asdict(Reports(project, study.images, reader).get())))
                kept = report.keys() - {"id"}  # An empty report gets a new id each time.
                assert {key: now[key] for key in kept} == {key: report[key] for key in kept}
                assert by_the_index(project, reader)[study.image_ids[0]][0] == status
        assert by_the_index(project, ANN)[1] == ("signed", "4B", True, 1)
        assert listed(project) == [1, 5, 9, 13, 17] and said(project, BOB)[9] == ("signed", "3")


def test_a_project_that_stays_in_format_3_follows_edits_and_an_upgrade_by_another(tmp_path):
    path = unpacked("format-3-worklist", tmp_path)
    with Project(path, upgrade=False) as project:
        assert said(project)[17] == ("unread", "")
        read(project, 17, ANN)
        assert said(project)[17] == ("draft", "")
        with Project(path) as other:
            sign(other, 17, "1")
        assert said(project)[17] == ("signed", "1")
