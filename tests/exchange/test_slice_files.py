"""Importing and exporting stacks of single files, and importing a DICOMDIR."""

import os

import pydicom
import pytest

from mammoviewer.__main__ import main
from mammoviewer.curation.packs import write_pack
from mammoviewer.domain.image import ImageRecord
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project.store import Project, files_of
from tests.imaging.files import write_slices
from tests.project.test_stacks import disc, values  # noqa: F401


def found(path):
    with Project(path) as project:
        (stack,) = project.images.all()
        readings = project.readings.of_image(stack.id)
    assert values(stack) == [100, 200, 300, 400]
    return sorted((f.frame, f.outline.bounds.x0) for reading in readings for f in reading.findings)


@pytest.fixture
def marked(tmp_path):
    """A project with one box on each of two slices, and the slices in order of position."""
    files = write_slices(tmp_path / "in", [0, 1, 2, 3], PatientAge="061Y")
    rows = [f"{files[frame].name},mass,5,6,20,30\n" for frame in (3, 1)]
    (tmp_path / "in/boxes.csv").write_text("".join(["image,finding,x0,y0,x1,y1\n", *rows]))
    staged, _ = import_source(tmp_path / "in", tmp_path / "p.mvproj")
    assert not staged.unused
    return tmp_path / "p.mvproj", files


def test_a_box_on_a_slices_file_lands_on_its_frame(marked, tmp_path):
    path, _ = marked
    assert found(path) == [(1, 5), (3, 5)]
    import_source(tmp_path / "in/boxes.csv", path)
    assert found(path) == [(1, 5), (3, 5)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["dicom-seg", "dicom-sr", "dicom-gsps", "csv"])
def test_an_export_comes_back_on_the_same_frames(marked, tmp_path, kind):
    path, files = marked
    options = ["--project", str(path), "--format", kind, "--identify", "-o", str(tmp_path / "out")]
    assert not main(["export", *options])
    for file, frame in zip(sorted((tmp_path / "out").rglob("*.dcm")), (3, 1), strict=False):
        elements = list(pydicom.dcmread(file).iterall())
        referred = {e.value for e in elements if e.keyword == "ReferencedSOPInstanceUID"}
        assert referred == {pydicom.dcmread(files[frame]).SOPInstanceUID}
        assert "ReferencedFrameNumber" not in {element.keyword for element in elements}
    import_source(files[2], tmp_path / "q.mvproj")
    staged, _ = import_source(tmp_path / "out", tmp_path / "q.mvproj")
    assert (staged.unused, found(tmp_path / "q.mvproj")) == ([], [(1, 5), (3, 5)])


@pytest.mark.slow
def test_a_pack_holds_the_stack_and_no_age_or_file_name(marked, tmp_path, monkeypatch):
    monkeypatch.setattr("mammoviewer.curation.pack_image.kept_region", lambda *_: True)
    with Project(marked[0]) as project:
        assert project.images.get(1).header.patient_age == 61
        pack = write_pack(project, [1], "Ann", tmp_path / "pack")
    with Project(pack.file) as project:
        (stack,) = project.images.all()
    assert (values(stack), stack.header.frame_mm) == ([101, 201, 301, 401], 1)
    assert stack.header.patient_age is None
    assert marked[1][1].name.encode() not in pack.file.read_bytes()


def test_a_dicomdir_is_imported_and_a_missing_file_is_named(disc, tmp_path):  # noqa: F811
    next(disc.rglob("IM000001")).unlink()
    staged, outcome = import_source(disc / "DICOMDIR", tmp_path / "p.mvproj")
    assert outcome.images == 1
    causes = [str(each).rpartition(os.sep)[2] for each in staged.unused]
    assert causes == ["IM000001: does not exist"]


def test_a_first_slice_with_work_on_it_stays_beside_its_stack(tmp_path):
    files, path = write_slices(tmp_path / "in", [0, 1, 2]), tmp_path / "p.mvproj"
    with Project(path, create=True) as project:
        project.records.put(
            "note", "a", 1, image_id=project.images.add(ImageRecord.of_file(files[0])).id
        )
    rows = [f"{files[frame].name},mass,5,6,20,30\n" for frame in (0, 2)]
    (tmp_path / "in/boxes.csv").write_text("".join(["image,finding,x0,y0,x1,y1\n", *rows]))
    for _ in range(2):
        import_source(tmp_path / "in", path)
        with Project(path) as project:
            held = [
                (r.header.frames, [f.frame for f in project.readings.of_image(r.id)[0].findings])
                for r in project.images.all()
            ]
        assert held == [(1, [0]), (3, [2])]


def test_no_output_may_replace_a_slice(marked):
    assert set(marked[1]) < set(files_of(marked[0]))


@pytest.mark.slow
def test_an_exported_table_brings_its_stack_into_a_new_project(marked, tmp_path):
    options = ["--format", "csv", "--identify", "-o", str(tmp_path / "out")]
    assert not main(["export", "--project", str(marked[0]), *options])
    import_source(tmp_path / "out", tmp_path / "q.mvproj")
    assert found(tmp_path / "q.mvproj") == [(1, 5), (3, 5)]


def test_one_normal_slice_does_not_make_its_stack_normal(tmp_path):
    files = write_slices(tmp_path / "in", [0, 1, 2])
    (tmp_path / "in/a.csv").write_text(f"image,pathology\n{files[1].name},normal\n")
    staged, _ = import_source(tmp_path / "in", tmp_path / "p.mvproj")
    assert not any(entry.is_read for entry in staged.entries.values())
