"""COCO, labelme and masks that other programs have made."""

import base64
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from mammoviewer.errors import UserError

SHAPE = (80, 100)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def coco(lab, *annotations, size=SHAPE):
    lab.image("images/a.png"), lab.image("images/b.png")
    images = [
        {"id": number, "file_name": name, "height": size[0], "width": size[1]}
        for number, name in enumerate(("a.png", "b.png"))
    ]
    content = {
        "images": images,
        "annotations": [{"image_id": 0, "category_id": 7} | each for each in annotations],
        "categories": [{"id": 7, "name": "Malignant_Mass"}],
    }
    return lab.json("annotations/instances.json", content)


@pytest.mark.parametrize("seed", range(4))
def test_coco_run_lengths_agree_with_pycocotools(lab, seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(SHAPE), (0, 0), 4)
    mask = noise > np.quantile(noise, 0.3 + 0.22 * seed)
    runs = coco_mask.encode(np.asfortranarray(mask.astype(np.uint8)))
    lab.load(coco(lab, {"segmentation": runs | {"counts": runs["counts"].decode()}}))
    (finding,) = lab.findings("a.png")
    assert np.array_equal(finding.outline.mask(SHAPE), mask)
    assert (finding.kind, finding.pathology) == ("mass", "malignant")


def test_coco_uses_what_it_can_and_lists_the_rest(lab):
    source = coco(
        lab,
        {"bbox": [1, 2, 30, 40], "segmentation": []},
        {"bbox": [0, 0, 1, 1], "segmentation": [[5, 5, 9, 5, 9, 9], [20, 20, 30, 20, 30, 30]]},
        {"keypoints": [3, 4, 2, 0, 0, 0]},
        {"bbox": [1, 2, 3, 4], "category_id": 8},
        {"bbox": [1, 2, 3, 4], "image_id": 5},
        {"segmentation": {"size": SHAPE, "counts": [5, 10**12]}},
    )
    lab.load(source)
    assert lab.boxes("a.png") == [(1, 2, 31, 42), (5, 5, 30, 30), (3, 4, 3, 4)]
    assert [problem.split(": ")[0][-1] for problem in lab.problems] == ["4", "6", "5"]
    assert "b.png" not in lab.readings()
    lab.load(source, empty_is_clear=True)
    assert lab.readings()["b.png"].status == "clear"


def test_coco_made_on_resized_copies_is_scaled(lab):
    lab.load(coco(lab, {"bbox": [1, 2, 10, 10]}, size=(40, 50)))
    assert lab.boxes("a.png") == [(2, 4, 22, 24)] and not lab.problems
    assert any("is 50 x 40, and its image 100 x 80" in note for note in lab.staged.notes)


def test_coco_made_on_copies_of_other_proportions_is_stretched_only_if_asked(lab):
    source = coco(lab, {"bbox": [1, 2, 10, 10]}, size=(40, 25))
    lab.load(source)
    assert "is 25 x 40, and its image 100 x 80" in lab.problems[0] and not lab.readings()
    lab.load(source, resample_masks=True)
    assert lab.boxes("a.png") == [(4, 4, 44, 24)]


def test_tangles_and_speckle_are_refused(lab):
    rng = np.random.default_rng(0)
    lab.load(coco(lab, {"segmentation": [rng.uniform(0, 80, 100_000).tolist()]}))
    assert "too long" in lab.problems[0]
    lab.image("big.png", (1000, 1000))
    lab.picture("big_mask.png", rng.random((1000, 1000)) > 0.5)
    lab.load(lab.path("big_mask.png"))
    assert "too speckled" in lab.problems[0]


def test_text_that_cannot_be_stored_is_refused(lab):
    with pytest.raises(UserError, match="not valid JSON"):
        lab.load(coco(lab, {"bbox": [1, 2, 3, 4], "attributes": {"shape": "\ud800"}}))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux names files with any bytes")
def test_a_file_name_that_cannot_be_stored_is_refused(lab):
    for name in ("a", "b", "M\udcfcller"):
        lab.image(f"images/{name}.png")
    assert lab.load(lab.path("images")).images == 2 and "rename it" in lab.problems[0]


def test_json_of_another_kind_is_refused(lab):
    with pytest.raises(UserError, match="is not a COCO, labelme"):
        lab.load(lab.json("other.json", {"a": 1}))


def shape(kind, *points, label="mass", **more):
    return {"label": label, "shape_type": kind, "points": points} | more


def test_labelme_shapes_groups_and_holes(lab):
    lab.image("img/a.png"), lab.image("img/b.png"), lab.image("img/c.png")
    patch = base64.b64encode(lab.mask("../patch.png", (1, 0, 3, 2), (2, 3)).read_bytes()).decode()
    shapes = [
        shape("rectangle", (40, 40), (10, 10), flags={"benign": True}, description="firm"),
        shape("rectangle", (20, 20), (30, 30), label="_background_"),
        shape("circle", (60, 60), (63, 64)),
        shape("point", (5, 6), label="calc"),
        shape("polygon", (0, 0), (4, 0), (4, 4), group_id=1),
        shape("polygon", (90, 0), (94, 0), (94, 4), group_id=1),
        shape("mask", (70, 10), (72, 11), mask=patch),
        shape("line", (0, 0), (5, 5)),
    ]
    lab.json("ann/a.json", {"shapes": shapes, "imagePath": "..\\img\\a.png", "imageWidth": 100})
    lab.json("ann/b.json", {"shapes": [], "imagePath": "old.png", "flags": {"normal": True}})
    lab.json("ann/c.json", {"shapes": [], "imagePath": "../img/c.png"})
    lab.load()
    boxes = [(10, 10, 40, 40), (55, 55, 65, 65), (5, 6, 5, 6), (0, 0, 94, 4), (71, 10, 73, 12)]
    assert lab.boxes("a.png") == boxes
    first = lab.findings("a.png")[0]
    assert (first.outline.mask(SHAPE).sum(), first.pathology, first.note) == (800, "benign", "firm")
    assert lab.problems == ['a.json, shape 8: is a "line", not a region or a point']
    assert lab.readings()["b.png"].status == "clear" and "c.png" not in lab.readings()


@pytest.mark.parametrize("turn", range(1, 9))
def test_labelme_on_a_turned_photograph_lands_on_the_stored_pixels(lab, turn):
    from PIL.ImageOps import exif_transpose

    pixels = np.zeros(SHAPE, np.uint8)
    pixels[8:24, 16:56] = 255
    exif = Image.Exif()
    exif[0x0112] = turn
    with Image.open(lab.picture("a.jpg", pixels, exif=exif)) as picture:
        shown = exif_transpose(picture).point(lambda value: 255 * (value > 127))
    x0, y0, x1, y1 = shown.getbbox()
    size = {"imageWidth": shown.width, "imageHeight": shown.height}
    shapes = [shape("rectangle", (x0, y0), (x1, y1))]
    lab.load(lab.json("a.json", {"shapes": shapes, "imagePath": "a.jpg"} | size))
    assert lab.boxes("a.jpg") == [(16, 8, 56, 24)]


@pytest.mark.parametrize(
    ("image", "mask", "source"),
    [
        ("images/a.jpg", "masks/a.png", ""),
        ("images/a.jpg", "masks/a.png", "masks"),
        ("images/train/a.jpg", "masks/train/a.png", ""),
        ("a.jpg", "a_mask.png", ""),
        ("case 1/a.jpg", "case 1/mask.png", ""),
        ("images/a.jpg", "masks/a.jpg", ""),
    ],
)
def test_masks_are_paired_with_their_images(lab, image, mask, source):
    lab.image(image), lab.mask(mask, (11, 21, 30, 45))
    outcome = lab.load(lab.folder / source)
    assert outcome.images == 1 and lab.boxes("a.jpg") == [(11, 21, 30, 45)]


def test_masks_in_any_folder_are_matched_with_the_projects_images(lab):
    lab.load(lab.image("scans/a.png"))
    lab.load(lab.mask("rater 2/a.png", (1, 2, 3, 4)).parent, format="masks")
    assert lab.boxes("a.png") == [(1, 2, 3, 4)] and len(lab.records()) == 1


def test_labels_empty_masks_and_pictures_among_masks(lab):
    labels = np.zeros(SHAPE, np.uint8)
    labels[5:10, 5:10], labels[20:30, 20:30] = 1, 2
    lab.picture("masks/a.png", labels), lab.mask("masks/b.png", (0, 0, 0, 0))
    lab.picture("masks/c.png", np.tile(np.arange(100, dtype=np.uint8) * 2, (80, 1)))
    for name in "abc":
        lab.image(f"images/{name}.png")
    lab.load()
    assert lab.boxes("a.png") == [(5, 5, 10, 10), (20, 20, 30, 30)]
    assert "is empty" in lab.problems[0] and "not a mask" in lab.problems[1]
    assert list(lab.readings()) == ["a.png"]
    lab.load(empty_is_clear=True)
    assert lab.readings()["b.png"].status == "clear"
