import shutil

import pytest
from pydicom import dcmread

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reader
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.greyscale import Look
from mammoviewer.project.store import Project
from tests.dicom_objects import (
    DENSITY,
    Imported,
    cad_finding,
    cad_report,
    dataset,
    presentation_state,
    saved,
)
from tests.exchange.test_foreign_objects import write_seg
from tests.imaging.files import write_slices


@pytest.fixture
def files(tmp_path):
    """Their frames are 2, 0 and 1."""
    return write_slices(tmp_path / "slices", [2, 0, 1])


def test_import_joins_slices_and_a_row_lies_on_the_slice_that_it_names(files, tmp_path):
    table = tmp_path / "slices/truth.csv"
    table.write_text(f"image,x0,y0,x1,y1\n{files[0].name},1,2,9,9\n{files[2].name},1,2,9,9\n")
    found = Imported(tmp_path / "p.mvproj", table.parent, table.parent)
    assert [record.header.frames for record in found.records.values()] == [3]
    assert sorted(finding.frame for finding in found.findings) == [1, 2]


def test_objects_find_a_slice_of_the_projects_stack(files, tmp_path):
    images, folder = [dcmread(file) for file in files], tmp_path / "objects"
    folder.mkdir()
    write_seg(folder / "seg.dcm", images, [2, 1])
    saved(cad_report(images, cad_finding(DENSITY, 1, (9, 9))), folder / "cad.dcm")
    window = dataset(WindowCenter=70, WindowWidth=30)
    saved(presentation_state(images[:1], window), folder / "state.dcm")
    found = Imported(tmp_path / "p.mvproj", files[0].parent, folder, folder)
    (record,) = found.records.values()
    assert (found.unused, found.outcome.new_findings) == ([], 0)
    assert sorted((f.frame, f.outline.bounds.x0) for f in found.findings) == [(1, 10), (2, 0)]
    marks = {s.frame: len(s.prediction.marks) for s in found.results[record.name]}
    assert marks == {0: 0, 1: 0, 2: 1}
    assert [record.load(n).greyscale.window(Look())[0] for n in range(3)] == [512, 512, 70]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["seg", "sr", "gsps"])
def test_our_objects_refer_to_the_slices_own_file(kind, files, tmp_path):
    (record,) = Imported(tmp_path / "p.mvproj", files[0].parent).records.values()
    findings = tuple(Finding(Outline.box(5, 6, 20, 30), frame=frame) for frame in (1, 2))
    with Project(tmp_path / "p.mvproj") as project:
        reading = project.readings.get(record.id, Reader("ann", "Ann"))
        project.readings.apply(reading, Edit("Draw", findings))
        export(project, tmp_path / "out", ExportOptions(f"dicom-{kind}"))
    named = {
        (element.keyword, element.value)
        for path in (tmp_path / "out").glob("*.dcm")
        for element in dcmread(path).iterall()
        if element.keyword in ("ReferencedSOPInstanceUID", "ReferencedFrameNumber")
    }
    assert named == {("ReferencedSOPInstanceUID", dcmread(files[n]).SOPInstanceUID) for n in (0, 2)}
    shutil.copytree(files[0].parent, tmp_path / "out/slices")
    back = Imported(tmp_path / "q.mvproj", tmp_path / "out")
    assert tuple(sorted(back.findings, key=lambda finding: finding.frame)) == findings
