import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mammoviewer as mv
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.report import Facts
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from tests.project.samples import ANN, box, read

PIXELS = np.add.outer(np.arange(100), np.arange(120)).astype(np.uint8)
BOX = (40, 30, 80, 50)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "scans").mkdir()
    for number, name in enumerate(("a_L_CC", "a_R_CC", "b_L_CC")):
        Image.fromarray(PIXELS + number).save(tmp_path / "scans" / f"{name}.png")
    with mv.open_project(str(tmp_path / "p.mvproj"), create=True) as project:
        assert project.add_images(tmp_path / "scans") == [1, 2, 3]
        yield project


@pytest.fixture
def store(project):
    with Project(Path(project), wait=0) as store:
        yield store


def test_studies_and_rows_for_pandas(project):
    assert [study.image_ids for study in project.studies()] == [(1, 2), (3,)]
    row = project.add_finding(
        "a_L_CC.png", reader="Ann", box=BOX, kind="Mass", descriptors={"margin": "spiculated"}
    )
    project.mark_clear(project.studies()[0].view("RCC"), reader="ann")
    images, findings = pd.DataFrame(project.images()), pd.DataFrame(project.findings())
    assert images.status.tolist() == ["findings", "clear", "unread"]
    assert images.study_number.tolist() == images.patient_number.tolist() == [1, 1, 3]
    assert images.side.tolist() == ["L", "R", "L"]
    columns = ["image_id", "read_by", "finding", "margin", "x0", "y0", "x1", "y1"]
    assert findings[columns].to_numpy().tolist() == [[1, "Ann", "mass", "spiculated", *BOX]]
    assert project.findings() == [row] and project.readers() == ["Ann"]
    for key in (findings.iloc[0], next(findings.itertuples())):
        assert project.finding_mask(key).sum() == project.mask(key).sum() == 800
    assert project.mask(images.image_id[0]).any() and not project.mask(images.image[1]).any()
    with pytest.raises(mv.UserError, match="is unread"):
        project.mask(3)


def test_a_disputed_image_is_named_and_each_reader_can_be_asked_for(project):
    project.add_finding(1, reader="Ann", box=BOX)
    project.add_finding(1, reader="Bob", box=(0, 0, 5, 5))
    project.add_finding(2, reader="Bob", box=BOX)
    with pytest.warns(UserWarning, match=r"1 image left out \(a_L_CC.png has several readings"):
        assert [row["image_id"] for row in project.findings()] == [2]
    assert project.images()[0]["status"] == "disputed"
    assert [row["x1"] for row in project.findings(reader="bob")] == [5, 80]
    assert [row["read_by"] for row in project.findings(all_readers=True)] == ["Ann", "Bob", "Bob"]
    assert project.mask(1, reader="Bob").sum() == 25
    with pytest.raises(mv.UserError, match="several readings"):
        project.mask(1)
    with pytest.raises(mv.UserError, match="no reader Cem"):
        project.findings(reader="Cem")


def test_masks_polygons_and_crops_are_exact(project):
    ring = np.zeros(PIXELS.shape, bool)
    ring[30:70, 40:90], ring[40:50, 50:60] = True, False
    row = project.add_finding(1, reader="Ann", mask=ring * np.uint8(255))
    assert np.array_equal(project.mask(1), ring)
    values, mask = project.crop(row)
    assert np.array_equal(mask, ring[20:80, 30:100])
    np.testing.assert_allclose(values, project.read_image(row).values[20:80, 30:100])
    assert project.crop(row, margin=0)[0].shape == (40, 50)
    row = project.add_finding(2, reader="Ann", polygon=[(0, 0), (20, 0), (20, 10), (0, 10)])
    assert project.finding_mask(row).sum() == 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs one of"),
        ({"box": BOX, "mask": PIXELS}, "only one of"),
        ({"box": (1, 2, 3)}, r"must be \(x0, y0, x1, y1\)"),
        ({"box": (1, 2, 3, np.nan)}, "finite"),
        ({"box": (5, 5, 5, 9)}, "no area"),
        ({"polygon": [(0, 0), (5, 5), (9, 9)]}, "no area"),
        ({"box": (200, 0, 300, 9)}, "outside the image"),
        ({"box": (0, 0, 9, 1e9)}, "far outside"),
        ({"polygon": [(0, 0), (1, 1)]}, "three or more"),
        ({"mask": np.ones((3, 3))}, "shape is"),
        ({"mask": PIXELS * 0}, "mask is empty"),
        ({"mask": PIXELS / 255}, "threshold it"),
        ({"box": BOX, "kind": "lump"}, "kind is 'lump'"),
        ({"box": BOX, "frame": 2}, "no frame 2"),
        ({"box": BOX, "reader": " "}, "needs a name"),
        ({"box": BOX, "image": "c.png"}, "no image c.png"),
        ({"box": BOX, "image": 1.5}, "id is 1.5, but must be a whole number"),
    ],
)
def test_an_unsound_finding_changes_nothing(project, arguments, message):
    with pytest.raises(mv.UserError, match=message):
        project.add_finding(**{"image": 1, "reader": "Ann"} | arguments)
    assert (project.findings(), project.readers()) == ([], [])


def test_a_finding_ends_clear_and_enters_the_history(project, store):
    read(store, 1, ANN, saw_model=True)
    assert project.add_finding(1, reader="Ann", box=BOX)["saw_model"] == 1
    reading = store.readings.get(1, ANN)
    assert reading.findings[0].saw_model and not reading.summary.clear
    last = store.history.of(reading)[-1]
    assert (last.author, last.action) == ("Ann", "Add finding")
    with pytest.raises(mv.UserError, match="it has findings"):
        project.mark_clear(1, reader="Ann")


def test_a_report_binds_its_reader_in_the_whole_study(project, store):
    read(store, 1, ANN, box(10, 10, 20))
    reports = Reports(store, project.studies()[0].images, ANN)
    reports.enter({"assessment": "4"})
    with pytest.raises(mv.UserError, match="category 4"):
        project.mark_clear(2, reader="Ann")
    reports.finish(Facts({}, "", "", (), (), (), False, False, ""), "Ann")
    with pytest.raises(mv.UserError, match=r"Ann has signed .* locked"):
        project.add_finding(2, reader="Ann", box=BOX)
    project.add_finding(2, reader="Bob", box=BOX)
    project.add_finding(3, reader="Ann", box=BOX)


def test_opening_recovers_rescued_edits(project, store):
    outbox, digest = Outbox(store), store.images.get(1).digest
    with closing(sqlite3.connect(project, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert not outbox.submit(digest, Reading(1, ANN), Edit("Add", (box(10, 10, 20),)))
    with pytest.warns(UserWarning, match="Recovered 1 edit"), mv.open_project(project) as again:
        assert len(again.findings()) == 1


def test_a_bad_file_is_an_error_if_named_and_a_warning_in_a_folder(project, tmp_path):
    (bad := tmp_path / "scans" / "cut.png").write_bytes(b"")
    with pytest.warns(UserWarning, match="cut.png: is empty"):
        assert project.add_images(bad.parent) == [1, 2, 3]
    with pytest.raises(mv.UserError, match=r"cut\.png: is empty"):
        project.add_images(bad)


def test_a_closed_project_says_so(project):
    project.close()
    with pytest.raises(mv.UserError, match="is closed"):
        project.findings()


def test_an_export_and_a_data_frame_import_again(project, tmp_path):
    project.add_finding(1, reader="Ann", box=BOX, kind="mass", pathology="benign")
    exported = mv.export_data(project, tmp_path / "out", "COCO", identify=True)
    assert (exported.images, exported.findings, exported.problems) == (1, 1, [])
    pd.DataFrame(project.findings()).to_csv(tmp_path / "frame.csv", index=False)
    for source in (tmp_path / "out", tmp_path / "frame.csv"):
        target = tmp_path / f"{source.stem}.mvproj"
        assert mv.import_data(source, target, dry_run=True).findings == 1 and not target.exists()
        assert mv.import_data(str(source), str(target)).problems == []
        with mv.open_project(target) as other:
            (row,) = other.findings()
        assert [row[key] for key in ("finding", "pathology", "x1")] == ["mass", "benign", 80]
