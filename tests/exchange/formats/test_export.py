import hashlib
import json
import os
import subprocess
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Role
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.formats import coco_shapes
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.exchange.outgoing.splits import split_by_patient
from mammoviewer.exchange.pixels import kept_region
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.store import Project
from tests.archive import tool
from tests.projects import opened

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
SHAPE = (80, 100)
RESEARCH = ("csv", "coco", "masks", "yolo", "crops")
RING = Outline.polygon(
    [(10, 10), (40, 10), (40, 40), (10, 40)], [[(20, 20), (30, 20), (30, 30), (20, 30)]]
)
FINDINGS = (
    Finding(
        RING,
        Kind.MASS,
        Pathology.MALIGNANT,
        Basis.BIOPSY,
        "=1+1",
        descriptors={"shape": "@oval", "density": "high", "clock": "3", "assessment": "4B"},
        edition="5",
    ),
    Finding(Outline.point(70.25, 5.75), Kind.CALCIFICATION, Pathology.BENIGN),
    Finding(Outline.ellipse(-5, 50, 30, 75.5), Kind.OTHER),
    Finding(Outline.box(50, 50, 60.125, 70)),
    Finding(Outline.polygons([[[(70, 20), (95, 22), (80, 45)]], [[(70, 60), (90, 60), (90, 75)]]])),
)


@pytest.fixture
def read(lab):
    lab.read(lab.image("a.png"), *FINDINGS, density="c", assessment="4")
    lab.read(lab.image("clear.png"), clear=True)
    lab.read(lab.image("unread.png"), density="a")


def tree(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def labels(finding):
    return replace(finding, id="", origin="", method="")


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("format", ["csv", "coco", "masks"])
def test_a_round_trip_keeps_holes_points_labels_and_clear_images(lab, read, format, images):
    out, again = lab.export(format, images=images, notes=True), lab.root / "again.mvproj"
    assert lab.load(out, into=again, images=None if images else lab.folder).images == 2 + (
        format == "csv"
    )
    marked, clear, *labelled = lab.readings(again).values()
    assert [(r.status, r.summary.density) for r in labelled] == [("unread", "a")] * (
        format == "csv"
    )
    assert [labels(finding) for finding in marked.findings] == [labels(f) for f in FINDINGS]
    assert (marked.summary.density, marked.summary.assessment) == ("c", "4")
    assert clear.status == "clear" and not lab.problems


def test_a_box_edited_in_the_table_wins_over_the_stored_outline(lab, read):
    table = lab.export("csv") / "findings.csv"
    table.write_text(table.read_text().replace("10,10,40,40", "11,10,40,40"))
    lab.load(table)
    assert lab.findings("a.png")[0].outline == Outline.box(11, 10, 40, 40)


def test_pycocotools_reads_the_same_areas(lab, read):
    coco = COCO(str(lab.export("coco") / "annotations.json"))
    assert [len(coco.getAnnIds(imgIds=image)) for image in coco.getImgIds()] == [5, 0]
    for annotation, finding in zip(coco.anns.values(), FINDINGS, strict=True):
        theirs, ours = coco.annToMask(annotation) > 0, finding.outline.mask(SHAPE)
        allowed = 0 if isinstance(annotation["segmentation"], dict) else 0.03
        assert (theirs ^ ours).sum() <= allowed * ours.sum() and annotation["area"] == ours.sum()
        assert annotation["bbox"] == pytest.approx(cv2.boundingRect(np.uint8(theirs)), abs=2)
        assert coco.cats[annotation["category_id"]]["name"] == finding.kind


@pytest.mark.slow
@given(st.tuples(*[st.integers(-3, 1)] * 2, *[st.integers(7, 11)] * 2))
def test_run_lengths_hold_at_the_images_edges(box):
    ring = Outline.box(*box).parts[0][0]
    outline = Outline.polygon(ring, [[(3, 3), (5, 3), (5, 5), (3, 5)]])
    runs = coco_shapes.encode(outline, (8, 9))["segmentation"]
    assert np.array_equal(coco_mask.decode(coco_mask.frPyObjects(runs, 8, 9)), outline.mask((8, 9)))
    (back,) = coco_shapes.decode({"segmentation": runs}, (8, 9))
    assert np.array_equal(back.mask((8, 9)), outline.mask((8, 9)))


def test_masks_yolo_and_crops_hold_the_findings(lab, read):
    marked, clear = sorted(
        (cv2.imread(str(path), 0) for path in lab.export("masks").glob("masks/*")),
        key=lambda mask: -mask.any().astype(int),
    )
    assert np.array_equal(marked > 0, np.any([f.outline.mask(SHAPE) for f in FINDINGS], axis=0))
    assert (marked[5, 70], marked[25, 25], clear.max()) == (255, 0, 0)
    yolo = lab.export("yolo", "yolo", classes="pathology")
    empty, boxes = sorted(path.read_text() for path in yolo.glob("labels/*/*"))
    assert not empty and boxes.startswith("2 0.2500000 0.3125000 0.3000000 0.3750000\n")
    assert "2: malignant" in (yolo / "data.yaml").read_text()
    crops = lab.export("crops", "crops")
    row = lab.rows(crops / "crops.csv")[0]
    assert (row["crop_x0"], row["crop_y1"]) == ("4", "46") and "/malignant/" in row["crop"]
    mask = cv2.imread(str(crops / row["crop"].replace("crops", "crop-masks")), 0)
    assert np.array_equal(mask > 0, RING.mask(SHAPE)[4:46, 4:46])


@pytest.mark.parametrize("format", RESEARCH)
def test_unread_and_unplaced_never_look_like_negatives(lab, read, format):
    lab.read(lab.image("unplaced.png"), Finding(None, pathology=Pathology.MALIGNANT))
    out = lab.export(format, identify=True)
    data = {path: text for path, text in tree(out).items() if text and path.suffix != ".md"}
    text = str(data).replace(lab.root.name, "")
    assert ("unread" in text) == ("unplaced" in text) == (format == "csv")
    if format == "csv":
        row = lab.rows(out / "findings.csv")[-1]
        assert (row["x0"], row["y1"], row["pathology"]) == ("", "", "malignant")
    else:
        assert "Left out: unplaced" in (out / f"datasheet-{format}.md").read_text()


def test_an_export_of_nothing_is_an_error(lab, capsys):
    lab.load(lab.image("a.png"))
    assert lab.run("export", "--format", "csv", "-o", lab.root / "out") == 1
    assert "no image could be exported: none is read" in capsys.readouterr().err
    assert not (lab.root / "out").exists()


def test_the_consensus_or_the_only_reading_or_the_named_readers(lab, read):
    lab.read(lab.path("a.png"), FINDINGS[1], reader="Bo")
    assert not lab.rows(lab.export("csv", "unsettled") / "findings.csv")
    assert len(lab.rows(lab.export("csv", reader="bo") / "findings.csv")) == 1
    lab.read(lab.path("a.png"), *FINDINGS[:2], reader="Consensus", role=Role.CONSENSUS)
    assert len(lab.rows(lab.export("csv", "agreed") / "findings.csv")) == 2


@pytest.fixture
def patient(lab):
    """A DICOM phantom with its patient in the header, the path, the pixels and a note."""
    image = draw_phantom(side="L", view="CC", shape=(512, 416)).image
    text = cv2.putText(np.zeros(image.shape, np.uint8), "ZELDA", (290, 40), 0, 1, 1, 2) > 0
    dataset = phantom_dataset(replace(image, pixels=np.where(text, 4095, image.pixels)))
    dataset.update({"PatientID": "ID4711", "PatientName": "Quux^Zelda"})
    path = lab.path("Quux folder/ID4711 Zelda.dcm")
    dataset.save_as(path, enforce_file_format=True)
    finding = Finding(
        RING.moved(50, 230), note="Ask Dr Who about Zelda", lesion="ID4711/1", method="id4711.png"
    )
    lab.read(path, replace(finding, descriptors={"shape": "as in Quux"}))
    return image, text, dataset


@pytest.mark.parametrize("format", RESEARCH)
def test_no_identity_leaves_by_default(lab, patient, format):
    image, text, dataset = patient
    out = lab.export(format, images=True)
    everything = str(tree(out)).casefold()
    secrets = ("quux", "zelda", "id4711", "dr who", str(lab.root), dataset.StudyInstanceUID)
    assert not [secret for secret in secrets if secret.casefold() in everything]
    with Image.open(next((out / "images").rglob("*.png"))) as picture:
        pixels = np.asarray(picture)
        assert not picture.info and pixels.dtype == np.uint16
    breast = image.pixels > 1200
    assert not pixels[text].any() and pixels[breast].all()
    assert np.corrcoef(pixels[breast], image.pixels[breast])[0, 1] > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(("air", "noise"), [(0, 0), (300, 100), (400, 200)])
def test_text_goes_also_from_noisy_air_and_a_crop_stays_whole(air, noise):
    phantom = draw_phantom(side="L", view="CC")
    image = phantom.image
    text = cv2.putText(np.zeros(image.shape, np.uint8), "DOE JANE", (560, 60), 0, 1.2, 1, 3) > 0
    pixels = np.random.default_rng(0).normal(np.maximum(image.pixels, air), noise)
    pixels = np.where(text, 4095, pixels).clip(0, 4095).astype(np.uint16)
    kept = kept_region(replace(image, pixels=pixels))
    assert not kept[text].any() and kept[phantom.breast].mean() > 0.99
    header = replace(image.header, rows=200, columns=200)
    assert kept_region(replace(image, header=header, pixels=pixels[400:600, :200])).all()


def test_identity_leaves_when_asked_and_the_key_stays_outside(lab, patient, capsys):
    (row,) = lab.rows(lab.export("csv", identify=True, notes=True) / "findings.csv")
    assert (row["patient_id"], row["note"]) == ("ID4711", "Ask Dr Who about Zelda")
    command = ("export", "--format", "csv", "-o", lab.root / "new", "--key")
    assert lab.run(*command, lab.root / "new" / "key.csv") == 1
    assert lab.run(*command, lab.root / "key.csv") == 0
    (key,), (row,) = lab.rows(lab.root / "key.csv"), lab.rows(lab.root / "new" / "findings.csv")
    assert (key["patient"], key["source_patient_id"]) == (row["patient_id"], "ID4711")
    lab.load(lab.root / "new")
    assert [record.header.patient_id for record in lab.records().values()] == ["ID4711"]


def test_a_pseudonym_is_stable_and_cannot_be_made_from_the_id_alone(lab):
    def pseudonym(name):
        with Project(lab.root / name, create=True) as project:
            return Pseudonyms(project).of("pat", "ID4711")

    assert pseudonym("one.mvproj") == pseudonym("one.mvproj") != pseudonym("two.mvproj")


def test_a_view_shown_mirrored_is_exported_as_stored(lab):
    dataset = phantom_dataset(draw_phantom(side="L", view="CC", shape=(128, 100)).image)
    dataset.PatientOrientation = ["P", "R"]
    dataset.save_as(lab.path("a.dcm"), enforce_file_format=True)
    lab.read(lab.path("a.dcm"), Finding(Outline.box(80, 5, 90, 15)))
    assert lab.records()["a.dcm"].header.orientation.flip_x
    out = lab.export("csv", images=True)
    (row,) = lab.rows(out / "findings.csv")
    pixels = cv2.imread(str(out / row["image"]), cv2.IMREAD_UNCHANGED)
    assert (row["x0"], row["x1"]) == ("80", "90") and pixels[64, 5] > pixels[64, 95]


def test_no_cell_is_a_formula(lab, read):
    rows = lab.rows(lab.export("csv", notes=True) / "findings.csv")
    assert (rows[0]["note"], rows[0]["shape"], rows[2]["x0"]) == ("'=1+1", "'@oval", "-5")


def test_the_data_sheet_counts_and_its_checksums_hold(lab, read):
    out = lab.export("masks")
    sheet = (out / "datasheet-masks.md").read_text()
    assert "| all | 2 | 2 | 1 | 0 | 0 | 1 | 5 |" in sheet and "not in this export: 1." in sheet
    assert hashlib.sha256((out / "checksums-masks.sha256").read_bytes()).hexdigest() in sheet
    check = [tool("sha256sum"), "-c", "checksums-masks.sha256"]
    assert subprocess.check_output(check, cwd=out, text=True).count(": OK") == 6


def test_nothing_is_overwritten_unasked_and_replacing_leaves_no_stale_file(lab, read):
    (lab.root / "out").mkdir()
    mine = lab.root / "out" / "findings.csv"
    mine.write_text("mine")
    with pytest.raises(UserError, match=r"findings\.csv: already exists"):
        lab.export("masks")
    assert list(tree(mine.parent).values()) == [b"mine"]
    mine.rename(mine.with_name("mine.csv"))
    out = lab.export("masks", identify=True)
    with pytest.raises(UserError, match="already exists"):
        lab.export("masks", identify=True)
    lab.export("masks", overwrite=True)
    assert [path.name[:4] for path in out.glob("masks/*")] == ["img-"] * 2
    assert (out / "mine.csv").read_text() == "mine"


@pytest.mark.parametrize("fault", ["cancel", "disk"])
def test_a_failed_export_leaves_the_folder_as_it_was(lab, read, monkeypatch, fault):
    out = lab.export("masks", identify=True)
    before, move, calls = tree(out), os.replace, Counter()

    def failing(source, target):
        calls["moves"] += 1
        if calls["moves"] == 10 and fault == "disk":
            raise OSError(28, "No space left on device")
        move(source, target)

    def progress(done, text):
        if fault == "cancel" and text.startswith("Writing image 2"):
            raise Cancelled

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(Cancelled if fault == "cancel" else UserError):
        export(opened(lab.project), out, ExportOptions("masks", overwrite=True), progress)
    assert tree(out) == before


def test_an_image_whose_file_has_gone_is_left_out_and_said_to_be(lab, read, capsys):
    lab.path("clear.png").unlink()
    assert lab.run("export", "--format", "coco", "--images", "-o", lab.root / "out") == 0
    assert "clear.png: left out, because its file is missing" in capsys.readouterr().err
    assert len(json.loads((lab.root / "out" / "annotations.json").read_text())["images"]) == 1


def test_splits_are_by_patient_stratified_and_seeded():
    rng = np.random.default_rng(0)
    patients = [f"p{number}" for number in rng.integers(0, 300, 900)]
    labels = [3 if int(patient[1:]) % 10 == 0 else 0 for patient in patients]
    splits = split_by_patient(patients, labels, (70, 15, 15), 1)
    assert len(set(zip(patients, splits, strict=True))) == len(set(patients))
    for label in (0, 3):
        own = Counter(s for s, other in zip(splits, labels, strict=True) if other == label)
        due = np.multiply((0.7, 0.15, 0.15), own.total())
        assert [own["train"], own["validation"], own["test"]] == pytest.approx(due, abs=6)
    assert splits == split_by_patient(patients[::-1], labels[::-1], (70, 15, 15), 1)[::-1]
    assert splits != split_by_patient(patients, labels, (70, 15, 15), 2)
    assert len(set(split_by_patient("abc", (0, 0, 0), (98, 1, 1), 0))) == 3


def test_splits_reach_the_files(lab, read):
    assert lab.run("export", "--format", "coco", "--split", "50/50", "-o", lab.root / "out") == 0
    parts = [json.loads(path.read_text()) for path in (lab.root / "out").glob("splits/*.json")]
    assert sorted((len(p["images"]), len(p["annotations"])) for p in parts) == [(1, 0), (1, 5)]
    assert lab.load(lab.root / "out", reader="Again").findings == 5


@pytest.mark.slow
@pytest.mark.parametrize("format", ["dicom-seg", "dicom-sr", "dicom-gsps"])
def test_dicom_objects_go_through_the_same_commands(lab, patient, format):
    assert lab.run("export", "--format", format, "-o", lab.folder / "objects") == 0
    (file,) = lab.folder.glob("objects/*.dcm")
    for source, images in ((lab.folder, None), (file, lab.folder)):
        again = lab.root / f"{source.name}.mvproj"
        assert lab.load(source, into=again, images=images).images == 1
        (reading,) = lab.readings(again).values()
        assert reading.findings[0].outline == RING.moved(50, 230)
