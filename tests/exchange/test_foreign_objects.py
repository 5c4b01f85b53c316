import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.pixels import pack_bits

from mammoviewer.domain.finding import Kind
from tests.archive import write_study
from tests.dicom_objects import (
    DCM,
    Imported,
    add_overlay,
    as_stack,
    code_item,
    dataset,
    image_item,
    item,
    link,
    new_object,
    num,
    position,
    presentation_state,
    reference,
    report,
    saved,
    scoord,
)

LENGTH, AREA = ("G-D7FE", "SRT", "Length"), ("G-A166", "SRT", "Area")
LONG, SHORT = ("G-A185", "SRT", "Long Axis"), ("G-A186", "SRT", "Short Axis")
ELLIPSE = [(10, 40), (50, 40), (30, 30), (30, 50)]


@pytest.fixture
def path(tmp_path):
    return write_study(tmp_path / "study")[0]


def group(*content, tracking="1.2.3"):
    identity = item("HAS OBS CONTEXT", "UIDREF", DCM.TrackingUniqueIdentifier, UID=tracking)
    return item("CONTAINS", "CONTAINER", DCM.MeasurementGroup, identity, *content)


def measured(name, kind, points, *source):
    return num("CONTAINS", name, 12.5, "mm", scoord("INFERRED FROM", None, kind, points, *source))


def box(image, x):
    ring = [(x, 5), (x + 9, 5), (x + 9, 20), (x, 20), (x, 5)]
    return scoord("CONTAINS", DCM.ImageRegion, "POLYLINE", ring, image_item("SELECTED FROM", image))


def write_sr(path, *groups, name="sr.dcm"):
    image = dcmread(path)
    library = item("CONTAINS", "CONTAINER", DCM.ImageLibrary, image_item("CONTAINS", image))
    body = item("CONTAINS", "CONTAINER", DCM.ImagingMeasurements, *groups)
    made = report([image], uid.ComprehensiveSRStorage, DCM.ImagingMeasurementReport, library, body)
    return saved(made, path.with_name(name))


def read(path, *sources):
    return Imported(path.parents[1] / "p.mvproj", path.parent, *sources)


@pytest.mark.parametrize("by_reference", [False, True])
@pytest.mark.parametrize(
    ("shapes", "bounds"),
    [
        ([(LENGTH, "POLYLINE", [(10, 20), (40, 60)])], (0, 15, 50, 65)),
        (
            [(LONG, "POLYLINE", [(10, 40), (60, 40)]), (SHORT, "POLYLINE", [(20, 30), (20, 55)])],
            (10, 30, 60, 55),
        ),
        ([(AREA, "ELLIPSE", ELLIPSE), (LENGTH, "ELLIPSE", ELLIPSE)], (10, 30, 50, 50)),
        ([(AREA, "CIRCLE", [(30, 30), (30, 40)])], (20, 20, 40, 40)),
        ([(AREA, "POLYLINE", [(10, 10), (30, 10), (10, 40), (30, 40)])], (10, 10, 30, 40)),
        ([(("111010", "DCM", "Center"), "POINT", [(7, 8), (90, 90)])], (7, 8, 7, 8)),
    ],
)
def test_coordinates_under_a_measurement(shapes, bounds, by_reference, path):
    image = image_item("SELECTED FROM", dcmread(path))
    source = link("SELECTED FROM", 1, 1, 1) if by_reference else image
    label = code_item("CONTAINS", DCM.Finding, ("CORNERSTONEFREETEXT", "CORNERSTONEJS", "Look"))
    write_sr(path, group(label, *(measured(*shape, source) for shape in shapes)))
    found = read(path)
    assert (found.boxes, found.unused) == ([pytest.approx(bounds)], [])
    assert found.findings[0].kind is Kind.UNSPECIFIED
    assert found.findings[0].note.startswith(f"Look\n{shapes[0][0][2]}: 12.5 mm")
    assert bool(found.notes) == (shapes[0][0] in (LENGTH, LONG))


def test_a_measurement_that_refers_to_the_region_or_lies_on_it_adds_nothing(path):
    image = dcmread(path)
    area = num("CONTAINS", AREA, 9, "mm2", link("INFERRED FROM", 1, 2, 1, 2))
    axis = measured(LONG, "POLYLINE", [(14, 5), (14, 20)], image_item("SELECTED FROM", image))
    write_sr(path, group(box(image, 10), area, axis))
    found = read(path)
    assert (found.boxes, found.unused) == ([(10, 5, 19, 20)], [])


def test_coordinates_that_cannot_be_placed_are_named(path):
    source = image_item("SELECTED FROM", dcmread(path))
    in_space = item("INFERRED FROM", "SCOORD3D", None, GraphicType="POINT", GraphicData=[1, 2, 3])
    write_sr(
        path,
        group(num("CONTAINS", LENGTH, 1, "mm", in_space)),
        group(measured(LENGTH, "POINT", [(1, 1)], link("SELECTED FROM", 1, 7))),
        group(num("CONTAINS", LENGTH, 1, "mm", link("INFERRED FROM", 1, 9, 9))),
        group(measured(LENGTH, "POLYLINE", [(1, 1), (9, 9), (20, 1)], source)),
        measured(LENGTH, "POINT", [(1, 1)], source),
    )
    found = read(path)
    causes = (
        "SCOORD3D",
        "name no image",
        "does not exist",
        "no measurement group",
        "1 graphic left",
    )
    assert found.findings == [] and len(found.unused) == len(causes)
    assert all(cause in line for cause, line in zip(causes, found.unused, strict=True))


@pytest.mark.parametrize("one_report", [True, False])
def test_groups_that_share_a_tracking_uid_stay_apart(one_report, path):
    groups = [group(box(dcmread(path), x)) for x in (10, 50, 90)]
    parts = [groups] if one_report else [[each] for each in groups]
    files = [write_sr(path, *part, name=f"sr{n}.dcm") for n, part in enumerate(parts)]
    first = read(path)
    assert first.boxes == [(x, 5, x + 9, 20) for x in (10, 50, 90)]
    assert sorted(finding.lesion for finding in first.findings) == ["", "", "1.2.3"]
    again = read(path, *reversed(files))
    assert (again.findings, again.outcome.new_findings) == (first.findings, 0)


def write_seg(path, images, depths):
    masks = np.zeros((len(depths), images[0].Rows, images[0].Columns), np.uint8)
    for index, mask in enumerate(masks):
        mask[5:20, 10 * index : 10 * index + 4] = 1
    seg = new_object(images[0], uid.SegmentationStorage, "SEG", SegmentationType="BINARY")
    seg.NumberOfFrames, seg.Rows, seg.Columns = masks.shape
    seg.BitsAllocated, seg.SegmentSequence = 1, [dataset(SegmentNumber=1, SegmentLabel="s")]
    seg.ReferencedSeriesSequence = [dataset(ReferencedInstanceSequence=[*map(reference, images)])]
    groups = [dataset() if depth is None else position(depth) for depth in depths]
    seg.PerFrameFunctionalGroupsSequence = groups
    seg.add_new("PixelData", "OB", pack_bits(masks.ravel()))
    saved(seg, path.with_name("seg.dcm"))


def test_a_segmentation_without_derivation_goes_by_position(path):
    write_seg(path, [as_stack(path, [3, 2, 1, 0])], [0, 2.001])
    found = read(path)
    assert sorted((f.frame, f.outline.bounds.x0) for f in found.findings) == [(1, 10), (3, 0)]


@pytest.mark.parametrize(("depth", "cause"), [(None, "no position"), (1.5, "no frame at hand")])
def test_a_segmentation_that_cannot_be_placed_says_why(depth, cause, path):
    write_seg(path, [as_stack(path, [0, 1, 2])], [0, depth])
    found = read(path)
    assert found.findings == [] and cause in found.unused[0]


@pytest.mark.parametrize(
    ("corner", "directions", "bounds"),
    [
        ((0, 383 * 0.5, 1), (1, 0, 0, 0, -1, 0), (0, 364, 4, 379)),
        ((311 * 0.25, 0, 1), (-1, 0, 0, 0, 1, 0), (308, 5, 312, 20)),
        ((311 * 0.25, 383 * 0.5, 1), (-1, 0, 0, 0, -1, 0), (308, 364, 312, 379)),
        ((7, 0, 1), (1, 0, 0, 0, 1, 0), None),
    ],
)
def test_a_flipped_mask_is_flipped_back_and_a_shifted_one_named(corner, directions, bounds, path):
    def shared(cosines):
        axes, measures = dataset(ImageOrientationPatient=cosines), dataset(PixelSpacing=[0.5, 0.25])
        return [dataset(PlaneOrientationSequence=[axes], PixelMeasuresSequence=[measures])]

    stack = as_stack(path, [0, 1, 2])
    stack.SharedFunctionalGroupsSequence = shared([1, 0, 0, 0, 1, 0])
    write_seg(saved(stack, path), [stack], [1])
    seg = dcmread(path.with_name("seg.dcm"))
    seg.SharedFunctionalGroupsSequence = shared(list(directions))
    seg.PerFrameFunctionalGroupsSequence[0].PlanePositionSequence[0].ImagePositionPatient = [
        *corner
    ]
    saved(seg, path.with_name("seg.dcm"))
    found = read(path)
    assert [(f.frame, f.outline.bounds) for f in found.findings] == [(1, bounds)] * bool(bounds)
    assert ["turned or shifted" in line for line in found.unused] == [True] * (not bounds)


def test_a_placeholder_author_is_no_reader(path):
    for x, author in ((10, "unknown^unknown"), (50, "Roe^Ann"), (90, "Poe^Bo")):
        file = write_sr(path, group(box(dcmread(path), x), tracking=f"1.{x}"), name=f"{x}.dcm")
        document = dcmread(file)
        observer = item("HAS OBS CONTEXT", "PNAME", DCM.PersonObserverName, PersonName=author)
        document.ContentSequence.append(observer)
        saved(document, file)
    assert sorted(read(path).outcome.readers) == ["Imported DICOM", "Poe Bo", "Roe Ann"]


def test_only_saved_windows_that_are_added_are_counted(path):
    image = dcmread(path)
    centre, width = np.ravel(image.WindowCenter)[0], np.ravel(image.WindowWidth)[0]
    for name, shift in (("same", 0), ("other", 300)):
        voi = dataset(WindowCenter=float(centre + shift), WindowWidth=float(width))
        saved(presentation_state([image], voi), path.with_name(f"{name}.dcm"))
    assert [read(path).outcome.saved_windows for _ in range(2)] == [1, 0]


def test_an_roi_overlay_is_a_finding_and_graphics_are_named(path):
    image = add_overlay(dcmread(path), np.ones((24, 30)), "R", origin=(49, 21))
    saved(add_overlay(image, np.ones((4, 4)), group=0x6002), path)
    found = read(path, path)
    assert (found.boxes, found.findings[0].note) == ([(20, 48, 50, 72)], "Garnet")
    assert (found.outcome.readers, found.outcome.new_findings) == (["DICOM overlay"], 0)
    assert ["ROI" in found.notes[0], "graphics" in found.notes[1]] == [True, True]


def test_a_multi_frame_roi_overlay_gives_each_frame_its_finding(path):
    masks = np.zeros((2, 7, 9))
    masks[0, 1:3, 2:5] = masks[1, 4:7, 0:9] = 1
    saved(add_overlay(as_stack(path, range(4)), masks, "R", first_frame=3), path)
    found = sorted((f.frame, f.outline.bounds) for f in read(path).findings)
    assert found == [(2, (2, 1, 5, 3)), (3, (0, 4, 9, 7))]


def test_an_roi_overlay_does_not_dispute_a_tables_truth(path):
    saved(add_overlay(dcmread(path), np.ones((9, 9)), "R"), path)
    table = path.with_name("truth.csv")
    table.write_text(f"image,x0,y0,x1,y1\n{path.name},1,2,30,40\n")
    found = Imported(path.parents[1] / "p.mvproj", table)
    assert len(found.readings) == 1 and "not read as a finding" in found.notes[-1]
