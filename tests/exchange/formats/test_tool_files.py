"""Pascal VOC, CVAT, VIA, Open Images, Roboflow, QuPath and ImageJ, as each tool writes them."""

import csv
import io
import json
import math

import numpy as np
import pytest
import shapely
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi, roiwrite
from shapely import affinity

from mammoviewer.domain.geometry import to_geometry
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from tests.dicom_objects import as_stack

SHAPE = (80, 100)
TURNED = affinity.rotate(shapely.box(20, 35, 80, 45), 30)
"""From x towards y, which is clockwise on a screen."""


def is_like(finding, area, within=0.01):
    return (to_geometry(finding.outline) ^ area).area <= within * area.area


def skipped(lab, part="attribute"):
    return set(lab.staged.skipped.get(part, ()))


def own_class(lab, name):
    with Project(lab.project) as project:
        return project.labels.scheme().named(name)


def voc(*objects, name="a.png", size=(100, 80)):
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    inside = "".join(f"<object><name>mass</name>{each}</object>" for each in objects)
    return f"<annotation><filename>{name}</filename>{sides}{inside}</annotation>"


def bndbox(*corners):
    names = ("xmin", "ymin", "xmax", "ymax")
    tags = "".join(f"<{n}>{value}</{n}>" for n, value in zip(names, corners, strict=True))
    return f"<bndbox>{tags}</bndbox>"


def test_voc_counts_pixels_from_one_and_lists_its_splits(lab):
    marks = "<pose>Unspecified</pose><truncated>0</truncated><difficult>1</difficult>"
    part = f"<part><name>core</name>{bndbox(2, 2, 3, 3)}</part>"
    lab.text("Annotations/a.xml", voc(marks + bndbox(1, 1, 100, 80) + part, name="b.png"))
    lab.text("Annotations/b.xml", voc(bndbox(0, 5, 10.5, 20)))
    lab.image("JPEGImages/a.png"), lab.image("JPEGImages/b.png")
    lab.text("ImageSets/Main/train.txt", "a\n"), lab.text("ImageSets/Main/val.txt", "b\n")
    lab.load()
    assert lab.boxes("a.png") == [(0, 0, 100, 80)] and lab.boxes("b.png") == [(0, 5, 10.5, 20)]
    assert lab.findings("a.png")[0].descriptors == {"difficult": "1"} and skipped(lab) == {"part"}
    assert [record.split for record in lab.records().values()] == ["train", "validation"]


def test_voc_turned_boxes_and_other_sizes(lab):
    lab.image("a.png"), lab.image("b.png"), lab.image("c.png")
    turned = f"<cx>50</cx><cy>40</cy><w>60</w><h>10</h><angle>{math.pi / 6}</angle>"
    rotation = "<attribute><name>rotation</name><value>30.0</value></attribute>"
    objects = (
        f"<robndbox>{turned}</robndbox>",
        bndbox(20.0, 35.0, 80.0, 45.001) + f"<attributes>{rotation}</attributes>",
        bndbox(1, 1, 5, 5) + "<angle>1</angle>",
    )
    lab.text("a.xml", voc(*objects))
    lab.text("b.xml", voc(bndbox(21, 41, 60, 80), size=(200, 160)))
    lab.text("c.xml", voc(bndbox(21, 41, 60, 80), name="c.png", size=(200, 200)))
    lab.load()
    assert [is_like(finding, TURNED) for finding in lab.findings("a.png")] == [True, True]
    assert lab.boxes("b.png") == [(10, 20, 30, 40)] and "c.png" not in lab.readings()
    assert "angle" in lab.problems[0] and "is used for its namesake b.png" in lab.problems[1]
    assert "200 x 200, and its image 100 x 80" in lab.problems[2]


def test_xml_entities_are_refused(lab):
    lab.image("a.png")
    with pytest.raises(UserError, match="not sound XML"):
        lab.load(lab.text("a.xml", '<!DOCTYPE a [<!ENTITY n "a.png">]>' + voc(name="&n;")))


CVAT = """<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
<meta><project><labels>
<label><name>clip</name><color>#33DDFF</color><attributes><attribute><name>maker</name>
<input_type>select</input_type><values>__undefined__\nA\nB</values></attribute></attributes></label>
<label><name>normal</name><type>tag</type></label></labels></project></meta>
<image id="0" name="a.png" subset="Train" width="100" height="80">
<box label="clip" occluded="0" xtl="1.5" ytl="2" xbr="9" ybr="8" z_order="2">
<attribute name="maker">B</attribute></box>
<box label="mass" occluded="1" xtl="20" ytl="35" xbr="80" ybr="45" rotation="30.00">
<attribute name="Pathology">malignant</attribute><attribute name="BI-RADS">4</attribute></box>
<ellipse label="mass" cx="50" cy="40" rx="20" ry="5" rotation="90"/>
<polygon label="mass" points="1,1;9,1;9,9"/><points label="calc" points="3,4;5,6"/>
<polyline label="mass" points="10,70.5;30,70.5"/>
<mask label="mass" rle="1, 3, 2" left="60" top="10" width="3" height="2"/>
<cuboid label="mass"/><tag label="dense"/></image>
<image id="1" name="a.png" subset="Test" width="100" height="80"><tag label="normal"/></image>
</annotations>"""


def test_cvat_for_images(lab):
    lab.image("images/Train/a.png"), lab.image("images/Test/a.png")
    lab.load(lab.text("annotations.xml", CVAT))
    train, test = lab.staged.entries.values()
    assert (train.split, test.split, test.is_read) == ("train", "test", True)
    with Project(lab.project) as project:
        findings = project.readings.truth(project.images.all()[0].id).reading.findings
    clip, turned, ellipse, _, _, point, line, mask = findings
    assert (clip.class_name, clip.descriptors["maker"]) == ("clip", "B")
    own = own_class(lab, "clip")
    assert (own.colour, own.attributes[0].terms) == ("#33ddff", ("A", "B"))
    assert is_like(turned, TURNED) and turned.pathology == "malignant"
    assert turned.descriptors == {"occluded": "1", "assessment": "4"}
    assert (ellipse.outline.shape, ellipse.outline.bounds) == ("ellipse", (45, 20, 55, 60))
    assert (point.kind, point.outline.bounds) == ("calcification", (5, 6, 5, 6))
    assert line.outline.bounds == (9.5, 70, 30.5, 71)
    assert mask.outline.mask(SHAPE)[10:12, 60:63].tolist() == [[0, 1, 1], [1, 0, 0]]
    assert skipped(lab) == {"z_order", "the image's tag dense"}
    assert len(lab.problems) == 1 and "cuboid" in lab.problems[0]


def track(source):
    boxes = "".join(
        f'<box frame="{n}" outside="{n // 2}" xtl="{n}" ytl="2" xbr="9" ybr="8"/>' for n in range(3)
    )
    meta = f"<meta><task><source>{source}</source></task></meta>"
    return f'<annotations>{meta}<track id="0" label="mass">{boxes}</track></annotations>'


def test_cvat_tracks_lie_on_frames_pictures_or_on_a_stack(lab):
    lab.image("v/images/frame_000000.PNG"), lab.image("v/images/frame_000001.PNG")
    lab.load(lab.text("v/annotations.xml", track("video.mp4")))
    assert lab.boxes("frame_000001.PNG") == [(1, 2, 9, 8)] and not lab.problems
    as_stack(lab.dicom("s/tomo.dcm", "P"), range(3))
    lab.load(lab.text("s/annotations.xml", track("tomo.dcm")))
    assert [finding.frame for finding in lab.findings("tomo.dcm")] == [0, 1]


VIA = [
    ({"name": "rect", "x": 1, "y": 2, "width": 3, "height": 4}, {"type": "clip", "size": "2"}),
    ({"name": "circle", "cx": 30, "cy": 40, "r": 8}, {"Befund": "benign mass"}),
    ({"name": "ellipse", "cx": 50, "cy": 40, "rx": 30, "ry": 5, "theta": 0.524}, {}),
    (
        {"name": "polyline", "all_points_x": [0, 9, 9, 0, 0], "all_points_y": [0, 0, 9, 9, 1]},
        {"margin": {"spiculated": True, "obscured": False}},
    ),
]


def via_file(lab, form):
    if form.startswith("csv"):
        text = io.StringIO()
        table = csv.writer(text, delimiter=form[3])
        names = "file_size file_attributes region_count region_id region_shape_attributes"
        table.writerow(["#filename", *names.split(), "region_attributes"])
        for number, region in enumerate(VIA):
            table.writerow(["a.png", 9, '{"site":"A"}', 4, number, *map(json.dumps, region)])
        table.writerow(["b.png", 9, "{}", 0, 0, "{}", "{}"])
        return lab.text("via.csv", text.getvalue())
    regions = [{"shape_attributes": shape, "region_attributes": given} for shape, given in VIA]
    regions = dict(enumerate(regions)) if form == "1" else regions
    images = {
        "a.png9": {"filename": "a.png", "regions": regions, "file_attributes": {"site": "A"}},
        "b.png9": {"filename": "b.png", "size": 9, "regions": [], "file_attributes": {}},
    }
    project = {"_via_settings": {}, "_via_img_metadata": images}
    return lab.json("via.json", project if form == "project" else images)


@pytest.mark.parametrize("form", ["csv,", "csv;", "1", "2", "project"])
def test_via(lab, form):
    lab.image("a.png"), lab.image("b.png"), via_file(lab, form)
    lab.load()
    clip, circle, ellipse, loop = lab.findings("a.png")
    assert (clip.class_name, clip.descriptors["size"]) == ("clip", "2")
    assert lab.boxes("a.png")[:2] == [(1, 2, 4, 6), (22, 32, 38, 48)]
    assert (circle.kind, circle.pathology) == ("mass", "benign")
    oval = affinity.scale(shapely.Point(50, 40).buffer(1, 32), 30, 5)
    assert is_like(ellipse, affinity.rotate(oval, 30)) and is_like(loop, shapely.box(0, 0, 9, 9))
    assert loop.descriptors == {"margin": "spiculated"} and skipped(lab) == {"the image's site"}
    assert "b.png" not in lab.readings() and not lab.problems


def test_open_images(lab):
    lab.image("data/0a1b.jpg")
    lab.text("class-descriptions-boxable.csv", "/m/01,Mass\n/m/02,Clip\n")
    rows = (
        "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf",
        "0a1b,xclick,/m/01,1,0.2,0.5,0.4,0.6,1,-1",
        "0a1b,xclick,/m/02,1,0,1,0,1,0,0",
    )
    lab.text("validation-annotations-bbox.csv", "\n".join(rows))
    lab.load()
    assert lab.boxes("0a1b.jpg") == [(20, 32, 50, 48), (0, 0, 100, 80)]
    mass, clip = lab.findings("0a1b.jpg")
    assert (mass.kind, mass.descriptors, clip.class_name) == ("mass", {"occluded": "true"}, "Clip")
    assert lab.records()["0a1b.jpg"].split == "validation" and skipped(lab, "column") == {"Source"}


def roboflow_coco(name):
    return json.dumps(
        {
            "categories": [{"id": 0, "name": "my-project"}, {"id": 1, "name": "mass"}],
            "images": [{"id": 0, "file_name": name, "width": 100, "height": 80}],
            "annotations": [{"image_id": 0, "category_id": 1, "bbox": [20, 32, 30, 16]}],
        }
    )


HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n\n"
ROBOFLOW = {
    "coco": ("_annotations.coco.json", roboflow_coco),
    "voc": ("{}.xml", lambda name: voc(bndbox(21, 33, 50, 48), name=name)),
    "darknet": ("{}.txt", lambda name: "0 0.35 0.5 0.3 0.2"),
    "tensorflow": ("_annotations.csv", lambda name: f"{HEADER}{name},100,80,mass,20,32,50,48\n"),
    "retinanet": ("_annotations.csv", lambda name: f"{name},20,32,50,48,mass\n"),
}


@pytest.mark.parametrize("form", ROBOFLOW)
def test_roboflow_folders_keep_their_splits(lab, form):
    file, text = ROBOFLOW[form]
    for split in ("train", "valid", "test"):
        stem = f"{split[:2]}_png.rf.0c1d"
        lab.image(f"{split}/{stem}.png"), lab.text(f"{split}/_darknet.labels", "mass")
        lab.text(f"{split}/{file.format(stem)}", text(f"{stem}.png"))
    lab.load()
    assert {name[:2]: record.split for name, record in lab.records().items()} == {
        "tr": "train",
        "va": "validation",
        "te": "test",
    }
    found = [(f.kind, f.outline.bounds) for r in lab.readings().values() for f in r.findings]
    assert found == [("mass", (20, 32, 50, 48))] * 3 and own_class(lab, "my-project") is None


def test_roboflow_masks_take_their_classes_from_its_table(lab):
    values = np.zeros(SHAPE, np.uint8)
    values[5:9, 5:9] = 2
    lab.image("train/a.jpg"), lab.picture("train/a_mask.png", values)
    lab.text("train/_classes.csv", "Pixel Value, Class\n0, background\n1, clip\n2, mass\n")
    lab.load()
    assert lab.findings("a.jpg")[0].kind == "mass" and lab.records()["a.jpg"].split == "train"


def test_coco_turned_boxes_fractions_and_what_is_not_used(lab):
    lab.image("a.png")
    annotations = (
        {"bbox": [20, 35, 60, 10], "attributes": {"occluded": False, "rotation": 30.0}},
        {"bbox": [0.2, 0.4, 0.3, 0.2], "annotator": "Bo", "attributes": {"track_id": 3}},
        {"bbox": [20, 35, 60, 10], "angle": 0.5},
        {"bbox": [1, 1, 2, 2], "category_id": 2},
    )
    content = {
        "categories": [{"id": 1, "name": "mass"}, {"id": 2, "name": "No Finding"}],
        "images": [{"id": 1, "file_name": "a.png", "date_captured": "2020", "license": 0}],
        "annotations": [{"image_id": 1, "category_id": 1} | each for each in annotations],
    }
    lab.load(lab.json("a.json", content))
    turned, shares = lab.findings("a.png")
    assert is_like(turned, TURNED) and shares.outline.bounds == pytest.approx((20, 32, 50, 48))
    assert "angle" in lab.problems[0] and "is no finding" in lab.problems[1]
    assert skipped(lab) == {"annotator", "track_id", "angle", "the image's date_captured"}


def feature(geometry, more=(), **properties):
    geometry = shapely.geometry.mapping(geometry) | dict(more)
    return {"type": "Feature", "id": "7", "geometry": geometry, "properties": properties}


@pytest.mark.parametrize("name", ["a.geojson", "a.png.geojson", "a.json"])
def test_qupath(lab, name):
    ring = shapely.box(10, 10, 40, 40) - shapely.box(20, 20, 30, 30) | shapely.box(50, 5, 60, 9)
    oval = affinity.scale(shapely.Point(50, 40).buffer(1), 30, 5)
    features = [
        feature(ring, classification={"name": "Clip", "color": [200, 0, 16]}, name="first"),
        feature(oval, {"isEllipse": True}, classification={"name": "Wire", "colorRGB": -16776961}),
        feature(shapely.box(1, 2, 3, 4), objectType="annotation", measurements={"Area": 4}),
        feature(shapely.MultiPoint([(1, 2), (3, 4)]), classification={"name": "calc"}),
    ]
    lab.image("a.png")
    collection = {"type": "FeatureCollection", "features": features}
    lab.load(lab.json(name, features if name == "a.json" else collection))
    found = lab.findings("a.png")
    assert [f.outline.shape for f in found] == ["polygon", "ellipse", "box", "point", "point"]
    assert is_like(found[0], ring, 0) and found[0].note == "first"
    assert [own_class(lab, name).colour for name in ("Clip", "Wire")] == ["#c80010", "#0000ff"]
    assert skipped(lab) == {"measurements"}


def test_attributes_that_may_name_a_person_are_no_descriptors(lab):
    given = {"Comment": "Mrs Doe was called", "Patient name": "Jane Doe", "shadow": "faint"}
    lab.image("a.png")
    lab.load(lab.json("a.geojson", [feature(shapely.box(1, 2, 3, 4), metadata=given)]))
    (found,) = lab.findings("a.png")
    assert (found.descriptors, found.note) == ({"shadow": "faint"}, "Mrs Doe was called")
    assert skipped(lab) == {"Patient name"}


def test_a_shape_on_a_stack_needs_its_frame(lab):
    as_stack(lab.dicom("tomo.dcm", "P"), range(3))
    box, plane = shapely.box(1, 2, 3, 4), {"plane": {"c": -1, "z": 2, "t": 0}}
    lab.load(lab.json("tomo.geojson", [feature(box, plane), feature(box)]))
    assert [finding.frame for finding in lab.findings("tomo.dcm")] == [2]
    assert "has 3 frames, and the shape names none" in lab.problems[0]
    lab.load(lab.text("tomo.txt", "0 .5 .5 .1 .1"))
    assert "names none" in lab.problems[0]
    roi = ImagejRoi.frompoints([[1, 1], [9, 1], [9, 9]], position=1)
    roi.tofile(lab.path("tomo.roi"))
    lab.load(lab.path("tomo.roi"), lab.root / "other.mvproj")
    assert lab.readings(lab.root / "other.mvproj")["tomo.dcm"].findings[0].frame == 1


def path_of(*rings):
    steps = [[[min(n, 1), x, y] for n, (x, y) in enumerate(ring)] + [[4]] for ring in rings]
    return np.array([n for ring in steps for step in ring for n in step], np.float32)


@pytest.mark.parametrize("name", ["case/RoiSet.zip", "case/a_RoiSet.zip", "rois/a.png.zip"])
def test_imagej_sets(lab, name):
    corners = {"left": 20, "top": 48, "right": 50, "bottom": 72}
    exact = {"xd": 20.5, "yd": 48, "widthd": 29, "heightd": 24}
    path = path_of([(0, 0), (9, 0), (9, 9), (0, 9)], [(3, 3), (6, 3), (6, 6), (3, 6)])
    points = ImagejRoi.frompoints([[3, 4], [5, 6]], name="calc")
    points.roitype = ROI_TYPE.POINT
    rois = [
        ImagejRoi(roitype=ROI_TYPE.RECT, name="0060-0035", group=2, **corners),
        ImagejRoi(
            roitype=ROI_TYPE.OVAL,
            name="mass-1",
            options=ROI_OPTIONS.SUB_PIXEL_RESOLUTION,
            version=228,
            **corners | exact,
        ),
        ImagejRoi.frompoints([[1.5, 1], [9, 1], [9, 9]], name="clip"),
        ImagejRoi(
            roitype=ROI_TYPE.RECT, name="m", multi_coordinates=path, shape_roi_size=len(path)
        ),
        points,
        ImagejRoi(roitype=ROI_TYPE.LINE, name="ruler", x2=9, y2=9),
    ]
    lab.image("case/a.png"), roiwrite(lab.path(name), rois)
    lab.load()
    found = lab.findings("a.png")
    assert lab.boxes("a.png")[:3] == [(20, 48, 50, 72), (20.5, 48, 49.5, 72), (1.5, 1, 9, 9)]
    assert [f.class_name for f in found[:3]] == ["unspecified", "mass", "clip"]
    assert found[1].outline.shape == "ellipse" and found[3].outline.mask(SHAPE).sum() == 72
    assert len(found) == 6 and "measurement (line)" in lab.problems[0] and skipped(lab) == {"group"}


@pytest.mark.parametrize(
    ("case", "source", "name", "boxes"),
    [
        ("coco-rotation", "a.json", "a.png", [(45, 30, 55, 90)]),
        ("folder-imagej", "", "a.png", [(20, 48, 50, 72)]),
        ("folder-nifti", "", "a.png", [(20, 48, 50, 72)]),
        ("folder-yolo", "", "a.png", [(20, 48, 50, 72)]),
        (
            "via-csv",
            "",
            "P1_L_DM_CC.jpg",
            [(10, 20, 30, 40), (40, 44, 60, 56), (22, 72, 38, 88), (60, 90, 60, 90)],
        ),
    ],
)
def test_field_cases(lab, data, case, source, name, boxes):
    lab.load(data / "field-cases" / case / source)
    assert lab.boxes(name) == boxes and len(lab.records()) == 1 and not lab.problems
