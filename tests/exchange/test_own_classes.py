"""Own classes and anatomy in DICOM objects."""

import highdicom as hd
import pytest
from pydicom import dcmread
from pydicom.sr.codedict import codes

from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project.store import Project
from tests.archive import validation_errors, write_study
from tests.exchange.test_dicom_objects import exported
from tests.project.own_labels import SCHEME, own
from tests.projects import opened

FINDINGS = (
    own("cyst", 10, 10, 30, descriptors={"grade": "low"}),
    own("fibroadenoma", 60, 10, 30),
    own("pectoral muscle", 10, 60, 80),
    own("nipple", 110, 10, 10),
)


def objects(folder, kind):
    with Project(folder / "a.mvproj", create=True) as project:
        project.labels.put(SCHEME)
    return exported(folder, write_study(folder / "study")[0], kind, FINDINGS)


def imported(folder):
    import_source(folder / "out", folder / "b.mvproj")
    project = opened(folder / "b.mvproj")
    return project.labels.scheme(), project.readings.truth(1).reading.findings


@pytest.mark.parametrize("kind", ["seg", "sr", "gsps"])
def test_classes_come_back_with_their_colours_and_attributes(tmp_path, kind):
    (file,) = objects(tmp_path, kind)
    scheme, findings = imported(tmp_path)
    assert findings == FINDINGS
    assert [scheme.class_of(f) for f in findings] == [SCHEME.class_of(f) for f in FINDINGS]
    assert validation_errors(file) == []


@pytest.mark.parametrize("kind", ["seg", "sr"])
def test_the_standard_attributes_alone_give_the_classes(tmp_path, kind):
    (file,) = objects(tmp_path, kind)
    dataset = dcmread(file)
    dataset.remove_private_tags()
    dataset.save_as(file)
    found = imported(tmp_path)[1]
    assert [(f.kind, f.label) for f in found] == [(f.kind, f.label) for f in FINDINGS]


def test_highdicom_finds_anatomy_by_its_public_codes(tmp_path):
    seg = hd.seg.segread(objects(tmp_path, "seg")[0])
    anatomical = codes.cid7150.AnatomicalStructure
    assert seg.get_segment_numbers(segmented_property_category=anatomical) == [3, 4]
    assert seg.get_segment_numbers(segmented_property_type=codes.SCT.Nipple) == [4]
    assert seg.get_segment_numbers(segmented_property_type=codes.SCT.PectoralisMajorMuscle) == [3]
    lab = seg.SegmentSequence[0].RecommendedDisplayCIELabValue
    colour = hd.color.CIELabColor.from_dicom_value(lab).to_rgb()
    assert colour == pytest.approx(tuple(bytes.fromhex(SCHEME.named("cyst").colour[1:])), abs=1)
