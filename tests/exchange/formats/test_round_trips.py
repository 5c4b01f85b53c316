"""Exports with shapes: other libraries read them, they follow the scheme, and they import again."""

import json

import cv2
import numpy as np
import pytest
import shapely
import SimpleITK as sitk
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.errors import UserError
from mammoviewer.exchange.shapes import from_ring, one_ring
from mammoviewer.project.store import Project
from tests.dicom_objects import as_stack

SHAPE = (80, 100)
WITH_CLASSES = ("coco", "yolo", "yolo-polygons", "label-maps", "labelme", "geojson", "nrrd")
SCHEME = LabelScheme().joined(
    LabelClass("pectoral muscle", Kind.ANATOMY, "#102030"),
    LabelClass("Öl: cyst #1", Kind.MASS),
    LabelClass("cancer"),
)
RING = Outline.polygons(
    [
        [[(10, 10), (40, 10), (40, 40), (10, 40)], [(20, 20), (30, 20), (30, 30), (20, 30)]],
        [[(70, 60), (90, 60), (90, 75)]],
    ]
)
FINDINGS = (
    Finding(RING, Kind.MASS, Pathology.MALIGNANT, descriptors={"margin": "a|b: c"}),
    Finding(Outline.polygon([(0, 0), (60, 0), (0, 50)]), Kind.ANATOMY, label="pectoral muscle"),
    Finding(Outline.ellipse(50, 20, 80, 45.5), Kind.MASS, Pathology.BENIGN, label="Öl: cyst #1"),
    Finding(Outline.box(50, 50, 60, 70), Kind.OTHER, label="cancer"),
    Finding(Outline.point(90.5, 5.5), Kind.CALCIFICATION),
)
MASKS = [finding.outline.mask(SHAPE) for finding in FINDINGS]


@pytest.fixture
def read(lab):
    with Project(lab.project, create=True) as project:
        project.labels.put(SCHEME)
    lab.read(lab.image("a.png"), *FINDINGS, density="c")
    lab.read(lab.image("clear.png"), FINDINGS[1], clear=True)
    lab.read(lab.image("muscle.png"), FINDINGS[1])
    lab.read(lab.image("unread.png"), density="a")


def imported(project):
    with Project(project) as opened:
        readings = (r for image in opened.images.all() for r in opened.readings.of_image(image.id))
        found = [reading for reading in readings if reading.reader.name != "Ann"]
        return sorted(found, key=lambda r: -len(r.findings)), len(opened.images.all())


@pytest.mark.parametrize("format", WITH_CLASSES)
@pytest.mark.parametrize(
    ("home", "images", "identify"),
    [(True, False, False), (True, True, True), (True, False, True), (False, True, False)],
)
def test_an_export_imports_again(lab, read, format, home, images, identify):
    out = lab.export(format, images=images, identify=identify)
    into = lab.project if home else lab.root / "new.mvproj"
    lab.load(out, into, reader="Again")
    (marked, clear), count = imported(into)
    assert count == (4 if home else 2) and not lab.problems
    assert not any(lab.staged.skipped.values())
    assert (clear.status, marked.summary.density) == ("clear", "c")
    found = {finding.class_name: finding for finding in marked.findings}
    assert len(marked.findings) == len(FINDINGS)
    for finding, mask in zip(FINDINGS, MASKS, strict=True):
        back = found[finding.class_name]
        assert back.kind == finding.kind
        if format == "yolo":
            assert back.outline.bounds == pytest.approx(finding.outline.bounds, abs=0.5)
            continue
        assert np.array_equal(back.outline.mask(SHAPE), mask)
        if format != "nrrd" and (format, finding.outline.shape) != ("yolo-polygons", "point"):
            assert back.outline.shape == finding.outline.shape
        if format != "yolo-polygons":
            assert back.pathology == finding.pathology
            assert finding.descriptors.items() <= back.descriptors.items()
    assert lab.load(out, into, reader="Again").changed_findings == 0


@pytest.mark.parametrize("format", WITH_CLASSES)
def test_anatomy_is_no_pathology(lab, read, format):
    lab.load(lab.export(format, classes="pathology"), reader="Again")
    (marked, _), _ = imported(lab.project)
    assert sorted(f.pathology for f in marked.lesions) == ["benign", "malignant", *["unknown"] * 2]
    assert [f.class_name for f in marked.findings if not f.is_lesion] == ["pectoral muscle"]
    if not format.startswith("yolo"):
        assert {f.class_name for f in marked.findings} == {f.class_name for f in FINDINGS}


@pytest.mark.parametrize("format", WITH_CLASSES)
def test_frames_of_a_stack_come_back(lab, format):
    as_stack(lab.dicom("tomo.dcm", "P"), range(3))
    boxes = [Finding(Outline.box(5, 5, 9 + n, 9), Kind.MASS, frame=n) for n in (0, 2)]
    lab.read(lab.path("tomo.dcm"), *boxes)
    lab.load(lab.export(format), reader="Again")
    (reading,), _ = imported(lab.project)
    assert [(f.frame, f.outline.bounds.x1) for f in reading.findings] == [(0, 9), (2, 11)]


def test_chosen_columns_come_back(lab):
    lab.image("a.png")
    lab.load(lab.text("t.csv", "image,x0,y0,x1,y1,dose\na.png,1,2,9,9,-1.5\n"))
    lab.load(lab.export("geojson", images=True, columns=("dose",)), lab.root / "new.mvproj")
    with Project(lab.root / "new.mvproj") as project:
        assert project.own_columns.of(project.images.all()[0].id).image == {"dose": "-1.5"}


def marked_file(out, pattern):
    return max(out.glob(pattern), key=lambda file: file.stat().st_size)


def test_a_binary_mask_holds_only_lesions(lab, read):
    out = lab.export("masks")
    masks = sorted((cv2.imread(str(file), 0) > 0 for file in out.glob("masks/*")), key=np.sum)
    assert len(masks) == 2 and not masks[0].any()
    assert np.array_equal(masks[1], np.any(MASKS[:1] + MASKS[2:], axis=0))
    crops = lab.export("crops", "crops")
    assert len(list(crops.glob("crops/anatomy/*"))) == len(list(crops.glob("crops/unknown/*"))) == 2


def test_anatomy_alone_gives_no_binary_mask(lab):
    lab.read(lab.image("muscle.png"), Finding(FINDINGS[1].outline, Kind.ANATOMY, label="muscle"))
    with pytest.raises(UserError, match="only anatomy"):
        lab.export("masks")
    lab.load(lab.export("yolo"), reader="Again")
    assert [reading.status for reading in imported(lab.project)[0]] == ["unread"]


def test_a_label_map_has_a_value_for_each_class_and_its_folder_imports(lab, read):
    out = lab.export("label-maps")
    values = cv2.imread(str(marked_file(out, "label-maps/*")), cv2.IMREAD_UNCHANGED)
    assert [values[y, x] for x, y in ((15, 15), (2, 2), (25, 25), (65, 30), (55, 60))] == [
        *(2, 7, 7, 8, 9)
    ]
    assert '7 16 32 48 1 1 1 "pectoral muscle"' in (out / "label-values.txt").read_text()
    lab.load(out / "label-maps", reader="Again")
    (marked, _), _ = imported(lab.project)
    assert {f.class_name for f in marked.findings} == {f.class_name for f in FINDINGS}


def test_opencv_fills_yolo_polygons_with_their_holes(lab, read):
    out = lab.export("yolo-polygons")
    names = yaml.safe_load((out / "data.yaml").read_text())["names"]
    lines = [line.split() for line in marked_file(out, "labels/*/*").read_text().splitlines()]
    assert [names[int(line[0])] for line in lines] == [f.class_name for f in FINDINGS]
    ring = np.array(lines[0][1:], float).reshape(-1, 2) * (1000, 800)
    filled = cv2.fillPoly(np.zeros((800, 1000), np.uint8), [ring.round().astype(np.int32)], 1)
    assert (filled[5::10, 5::10] != MASKS[0]).sum() < 0.02 * MASKS[0].sum()


def test_shapely_reads_the_geojson(lab, read):
    text = marked_file(lab.export("geojson"), "annotations/*").read_text()
    ring, muscle, *_ = shapes = shapely.get_parts(shapely.from_geojson(text))
    assert shapely.is_valid(shapes).all() and (ring.area, muscle.area) == (950, 1500)
    properties = json.loads(text)["features"][1]["properties"]
    assert properties["classification"] == {"name": "pectoral muscle", "color": [16, 32, 48]}


def test_itk_reads_the_segments_on_the_pictures_grid(lab, read):
    out = lab.export("nrrd", images=True)
    file = marked_file(out, "annotations/*")
    volume = sitk.ReadImage(file)
    picture = sitk.ReadImage(out / "images" / file.name.replace(".seg.nrrd", ".png"))
    assert volume.GetSize() == (*picture.GetSize(), 1) and volume.GetSpacing() == (1, 1, 1)
    assert volume.GetDirection() == tuple(np.eye(3).ravel())
    for number, (finding, mask) in enumerate(zip(FINDINGS, MASKS, strict=True)):
        name, layer, value = (
            volume.GetMetaData(f"Segment{number}_{key}") for key in ("Name", "Layer", "LabelValue")
        )
        assert name == finding.class_name
        assert np.array_equal(
            sitk.GetArrayFromImage(volume)[0, ..., int(layer)] == int(value), mask
        )


@given(st.lists(st.booleans(), min_size=42, max_size=42).filter(any))
def test_one_ring_covers_the_same_pixels(bits):
    mask = np.reshape(bits, (6, 7))
    ring = one_ring(from_mask(mask))
    assert np.array_equal(Outline.polygon(ring).mask(mask.shape), mask)
    assert np.array_equal(from_ring(ring).mask(mask.shape), mask)
