"""Stacks of single files, DICOMDIRs, and the headers of earlier releases."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pydicom
import pytest
from pydicom import uid
from pydicom.fileset import FileSet

from mammoviewer.curation.removing import remove_patient
from mammoviewer.domain.image import ImageRecord
from mammoviewer.exchange.incoming.adding import add_images
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Orientation, Spacing, SpacingBasis
from mammoviewer.imaging.saved_window import SavedWindow
from mammoviewer.imaging.stack import read_frame
from mammoviewer.models.sources import prompts_in
from mammoviewer.project.headers import update_headers
from mammoviewer.project.relink import relink
from mammoviewer.project.store import Project
from tests.imaging.files import write_slices


def images_of(path, *sources):
    added = add_images(path, sources)
    assert not added.problems
    with Project(path) as project:
        return project.images.all()


def values(record):
    return [int(record.load(frame).pixels[0, 0]) for frame in record.header.frame_order]


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"SOPClassUID": uid.CTImageStorage, "ImageType": "DERIVED\\PRIMARY"},
        {"ImageType": "DERIVED\\PRIMARY\\"},
    ],
)
def test_slices_become_one_stack_in_order_of_position(tmp_path, attributes):
    files = write_slices(tmp_path / "in", [2, 0, 3, 1], **attributes)
    write_slices(tmp_path / "in", [6, 4, 8], series="1.2.4", **attributes)
    first, second = images_of(tmp_path / "p.mvproj", tmp_path / "in")
    assert (values(first), values(second)) == ([100, 200, 300, 400], [500, 700, 900])
    assert (first.header.title, first.header.frame_mm, second.header.frame_mm) == ("RCC tomo", 1, 2)
    assert images_of(tmp_path / "p.mvproj", files[2]) == [first, second]
    assert (read_frame(files[2]).frame, read_frame(files[2]).pixels[0, 0]) == (3, 400)
    assert len(prompts_in(tmp_path / "in", "")) == 2


def test_slices_without_positions_follow_their_numbers_across_folders(tmp_path):
    files = write_slices(tmp_path / "in", [2, 0, 1], ImagePositionPatient=None)
    (tmp_path / "in/more").mkdir()
    shutil.move(files[1], tmp_path / "in/more")
    (stack,) = images_of(tmp_path / "p.mvproj", tmp_path / "in")
    assert values(stack) == [300, 100, 200]


@pytest.mark.parametrize("place", [None, [0, 0, 5]])
def test_repeats_of_a_view_are_never_a_stack(tmp_path, place):
    plain = {"ImageType": "ORIGINAL\\PRIMARY\\", "ImagePositionPatient": place}
    write_slices(tmp_path / "in", [0, 1, 2], **plain)
    for depth in range(3):
        later = {"ImageType": "ORIGINAL\\PRIMARY\\", "AcquisitionTime": f"090{depth}"}
        write_slices(tmp_path / "in", [depth], series="1.2.4", **later)
    assert [r.header.frames for r in images_of(tmp_path / "p.mvproj", tmp_path / "in")] == [1] * 6


def test_two_sweeps_of_one_series_are_two_stacks(tmp_path):
    for time in ("0900", "0905"):
        write_slices(tmp_path / "in", [0, 1, 2], AcquisitionTime=time)
    assert [r.header.frames for r in images_of(tmp_path / "p.mvproj", tmp_path / "in")] == [3, 3]


def test_a_stack_survives_a_move_and_a_relink_and_is_purged(tmp_path):
    write_slices(tmp_path / "a/in", [0, 1, 2])
    (stack,) = images_of(tmp_path / "a/p.mvproj", tmp_path / "a/in")
    (tmp_path / "a").rename(tmp_path / "b")
    with Project(tmp_path / "b/p.mvproj") as project:
        moved = project.images.get(stack.id)
        assert values(moved) == [100, 200, 300]
        for number, file in enumerate(moved.files):
            (tmp_path / f"c/{9 - number}").mkdir(parents=True)
            file.rename(tmp_path / f"c/{9 - number}/x")
        assert relink(project, tmp_path / "c/8").words() == "Relinked 0 of 1 missing images."
        assert relink(project, tmp_path / "c").words() == "Relinked 1 of 1 missing images."
        assert values(project.images.get(stack.id)) == [100, 200, 300]
    assert remove_patient(tmp_path / "b/p.mvproj", "P1").startswith("Purged 1 image,")
    assert stack.header.slices[1].digest.encode() not in (tmp_path / "b/p.mvproj").read_bytes()


def test_a_missing_or_changed_slice_is_named(tmp_path):
    files = write_slices(tmp_path / "in", [0, 1, 2])
    (stack,) = images_of(tmp_path / "p.mvproj", tmp_path / "in")
    status = files[2].stat()
    files[2].write_bytes(files[2].read_bytes()[:-1] + b"\x02")
    os.utime(files[2], ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(ImageError, match=f"slice 3 of 3, {files[2].name}, has changed"):
        stack.load(2)
    files[2].unlink()
    with pytest.raises(ImageError, match=f"slice 3 of 3, {files[2].name}, is missing"):
        stack.load(0)
    assert images_of(tmp_path / "p.mvproj", tmp_path / "in") == [stack]


def test_a_stack_takes_the_place_of_its_parts_unless_there_is_work_on_them(tmp_path):
    files, path = write_slices(tmp_path / "in", [0, 1, 2]), tmp_path / "p.mvproj"
    with Project(path, create=True) as project:
        for record in map(ImageRecord.of_file, files):
            stored = project.images.add(replace(record, header=replace(record.header, side="L")))
        project.records.put("note", "a", "kept", image_id=stored.id)
    assert [r.header.title for r in images_of(path, tmp_path / "in")] == ["LCC slice", "LCC tomo"]
    write_slices(tmp_path / "in", [3])
    kept, stack = images_of(path, tmp_path / "in")
    assert (kept, values(stack)) == (stored, [100, 200, 300, 400])
    with Project(path) as project:
        assert project.studies.of(stack).view("LCC") == stack


@pytest.fixture
def disc(tmp_path):
    required = {"StudyDate": "20200101", "StudyTime": "0900", "StudyID": "1", "SeriesNumber": 1}
    files = FileSet()
    for file in write_slices(tmp_path / "in", [0, 5], ImageType="ORIGINAL\\PRIMARY\\", **required):
        files.add(file)
    files.write(tmp_path / "disc")
    shutil.copy(write_slices(tmp_path / "in", [7], series="1.9")[0], tmp_path / "disc/UNLISTED")
    return tmp_path / "disc"


@pytest.mark.parametrize("shown", [str, str.lower, lambda name: f"{name}.;1"])
def test_a_dicomdir_opens_the_files_that_it_lists(tmp_path, disc, shown):
    for path in sorted(disc.rglob("*"), reverse=True):
        path.rename(path.with_name(shown(path.name)))
    records = images_of(tmp_path / "p.mvproj", disc / shown("DICOMDIR"))
    assert [values(record) for record in records] == [[100], [600]]
    assert len(prompts_in(disc / shown("DICOMDIR"), "")) == 2


@pytest.mark.parametrize("way", ["up", "absolute", "link"])
def test_a_dicomdir_never_leads_out_of_its_folder(tmp_path, disc, way):
    outside = next((tmp_path / "in").iterdir())
    (disc / "LINK").symlink_to(outside)
    dataset = pydicom.dcmread(disc / "DICOMDIR")
    ways = {"up": ["..", "in", outside.name], "absolute": str(outside), "link": "LINK"}
    dataset.DirectoryRecordSequence[-1].ReferencedFileID = ways[way]
    dataset.save_as(disc / "DICOMDIR")
    added = add_images(tmp_path / "p.mvproj", [disc / "DICOMDIR"])
    assert len(added.images) == 1
    assert "lists 1 file outside its folder" in added.problems[disc / "DICOMDIR"]


@pytest.fixture
def older(tmp_path):
    """A project with two stereo images as release 0.3 stored them, the first one corrected."""
    facts = {"ImageType": "DERIVED\\PRIMARY\\STEREO_PLUS", "PatientAge": "061Y"}
    facts |= {"IssuerOfPatientID": "H", "ImageOrientationPatient": [0, -1, 0, 1, 0, 0]}
    write_slices(tmp_path / "in", [0, 0], **facts)
    first, _ = images_of(tmp_path / "p.mvproj", tmp_path / "in")
    corrected = {"view": "ML", "spacing": Spacing(0.2, 0.2, SpacingBasis.USER), "patient_id": "X"}
    corrected["saved_windows"] = (SavedWindow("Soft", 1, 2),)
    with Project(tmp_path / "p.mvproj") as project:
        project.images.update(replace(first, header=replace(first.header, **corrected)))
    with closing(sqlite3.connect(tmp_path / "p.mvproj")) as database, database:
        for image_id, header in database.execute("SELECT id, header FROM images").fetchall():
            new = ("kind", "patient_age", "patient_issuer", "revision", "oriented", "orientation")
            old = json.dumps({key: v for key, v in json.loads(header).items() if key not in new})
            database.execute("UPDATE images SET header = ? WHERE id = ?", (old, image_id))
    return tmp_path / "p.mvproj", corrected


@pytest.mark.parametrize("writable", [True, False])
def test_an_older_header_gains_the_files_facts_and_keeps_its_corrections(older, writable):
    path, corrected = older
    with Project(path) as project:
        project.database.run(f"PRAGMA query_only = {int(not writable)}")
        assert project.images.get(1).load().header.kind == "stereo"
        update_headers(project)
        first, second = (record.header for record in project.images.all())
        assert len(project.images.outdated()) == (0 if writable else 2)
    assert {name: getattr(first, name) for name in corrected} == corrected
    assert (first.kind, first.patient_age) == ("stereo", 61)
    assert first.orientation == Orientation(flip_x=True)
    assert (first.patient_issuer, second.patient_issuer) == ("", "H")


def test_a_missing_or_replaced_file_leaves_its_header_for_later(older, tmp_path):
    with Project(older[0]) as project:
        first, second = project.images.all()
        first.path.rename(tmp_path / "moved")
        write_slices(tmp_path / "other", [3])[0].replace(second.path)
        update_headers(project)
        assert project.images.all() == [first, second]
        relink(project, tmp_path)
        assert project.images.outdated() == [second.id]
