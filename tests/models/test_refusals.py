"""No model puts a number on what is no mammogram, and mammograms still pass."""

import csv
import textwrap
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont
from skimage import data as samples
from sklearn.datasets import load_sample_image
from torch.nn import functional

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import Refusal
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.mammogram_check import STRIDES, mammogram_odds, network_input
from mammoviewer.models.evaluation.protocols import evaluate
from mammoviewer.models.library import find_recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project
from tests.project.samples import TRUTH, add_picture, read
from tests.projects import opened

RANDOM = np.random.default_rng(0)


def page(size):
    sheet = Image.new("L", (1240, 1754), 255)
    words = " ".join(np.random.default_rng(size).choice(np.ndarray.__doc__.split(), 4000))
    lines = textwrap.wrap(words, 1900 // size)[: 1150 // size]
    ImageDraw.Draw(sheet).text((110, 120), "\n".join(lines), 0, ImageFont.load_default(size))
    return np.asarray(sheet)


OTHERS = {
    "letter": lambda: page(30),
    "fine print": lambda: page(13),
    "white on black": lambda: 255 - page(20),
    "scanned page": samples.page,
    "noise": lambda: RANDOM.integers(256, size=(900, 700)),
    "smooth noise": lambda: cv2.GaussianBlur(RANDOM.normal(128, 200, (600, 500)), (0, 0), 4),
    "gradient": lambda: np.add.outer(np.arange(500), np.arange(400)) / 4,
    "photograph": samples.camera,
    "photograph that it was not trained on": lambda: load_sample_image("flower.jpg").mean(2),
}


def as_png(folder, pixels):
    cv2.imwrite(folder / "picture.png", np.clip(pixels, 0, 255).astype(np.uint8))
    return folder / "picture.png"


@pytest.mark.slow
def test_the_network_in_numpy_equals_torchs():
    random, weights = np.random.default_rng(0), {}
    for layer in range(len(STRIDES)):
        weights[f"{layer}.weight"] = random.normal(0, 0.3, (4, 4 if layer else 1, 3, 3))
        weights[f"{layer}.bias"] = random.normal(0.1, 0.1, 4)
    weights |= {"head.weight": random.normal(size=(1, 4)), "head.bias": random.normal(size=1)}
    picture, given = random.random((200, 150)), {k: torch.tensor(v) for k, v in weights.items()}
    square = torch.tensor(network_input(picture)).double()
    maps = torch.stack([square.flip(axes) for axes in ((), (0,), (1,), (0, 1))])[:, None]
    for layer, stride in enumerate(STRIDES):
        maps = functional.conv2d(maps, given[f"{layer}.weight"], given[f"{layer}.bias"], stride, 1)
        maps = maps.relu()
    odds = functional.linear(maps.mean((2, 3)), given["head.weight"], given["head.bias"]).mean()
    assert mammogram_odds(picture, weights) == pytest.approx(odds.item())


@pytest.mark.parametrize("name", OTHERS)
def test_other_pictures_are_refused(name, tmp_path):
    with pytest.raises(Refusal, match="not a mammogram: the picture"):
        check_image(read_mammogram(as_png(tmp_path, OTHERS[name]())))


@pytest.mark.parametrize("name", ["MR_small", "JPEG-LL", "JPGExtended", "RG3_J2KI"])
def test_other_exams_are_refused_with_their_header_and_without(name, data, tmp_path):
    image = read_mammogram(data / f"dicom/syntax/{name}.dcm")
    with pytest.raises(Refusal, match=r"header says (modality|body part)"):
        check_image(image)
    with pytest.raises(Refusal, match="not a mammogram: the picture"):
        check_image(read_mammogram(as_png(tmp_path, 255 * image.values())))


def test_the_header_decides_even_where_the_picture_looks_right(unseen):
    check_image(unseen.image)
    header = replace(unseen.image.header, other_exam="modality MR")
    with pytest.raises(Refusal, match="modality MR"):
        check_image(replace(unseen.image, header=header))


@pytest.mark.parametrize(
    "arguments",
    [
        ("predict", "--model", "fuzzy-masses"),
        ("predict", "--model", "rank-r"),
        ("detect",),
        ("outline", "--prompt", "box"),
        ("outline", "--prompt", "box", "--method", "otsu"),
    ],
)
@pytest.mark.slow
def test_each_command_gives_the_reason_and_no_result(arguments, command, tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "out"
    picture = as_png(tmp_path, page(30))
    table.write_text(f"image,box_x0,box_y0,box_x1,box_y1\n{picture.name},300,300,500,500\n")
    command(arguments[0], table, *arguments[1:], "-o", out)
    with (out / "outlines.csv" if out.is_dir() else out).open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert "not a mammogram" in row["reason"] and not row.get("score")


@pytest.mark.slow
def test_training_leaves_other_pictures_out(editable):
    with Project(editable) as project:
        record = add_picture(project, editable.with_name("page.png"), page(30), patient_id="P")
        read(project, record.id, TRUTH, density="a")
    figures = evaluate(opened(editable), find_recipe("texture-image"), "density", Run()).figures
    assert figures["n"] == 24 and "1 refused (This is not a mammogram" in figures["notes"][0]


def test_phantoms_pass():
    for seed, view in enumerate(("CC", "MLO") * 3):
        rows = 128 * (seed + 1)
        check_image(draw_phantom(view=view, shape=(rows, rows * 3 // 4), density=seed / 5).image)


@pytest.mark.parametrize(
    "pattern",
    [
        "cbis-ddsm/images/*.jpg",
        "mini-mias/*.png",
        "inbreast/*.png",
        "rsna/*.jpg",
        "cdd-cesm/*[CO].jpg",
        "dicom/mg/ge_essential*",
        "dicom/mg/wg04*",
        "dicom/derived/crop_rle.dcm",
    ],
)
@pytest.mark.slow
def test_real_mammograms_pass(pattern, data):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths[:: len(paths) // 12 + 1]:
        check_image(read_mammogram(path))


@pytest.mark.slow
def test_crops_round_real_masses_pass(data, tmp_path):
    with (data / "cbis-ddsm/manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"][::20]
    for row in rows:
        x0, y0, x1, y1 = (int(row[f"box_{end}"]) for end in ("x0", "y0", "x1", "y1"))
        pixels = cv2.imread(data / "cbis-ddsm" / row["image"], 0)
        crop = pixels[max(y0 - 16, 0) : y1 + 16, max(x0 - 16, 0) : x1 + 16]
        check_image(read_mammogram(as_png(tmp_path, crop)))


def test_an_image_that_an_earlier_release_added_is_refused_by_its_header(data):
    record = ImageRecord.of_file(data / "dicom/syntax/MR_small.dcm")
    stored = replace(record, header=replace(record.header, other_exam="", revision=0))
    with pytest.raises(Refusal, match="modality MR"):
        check_image(stored.load())


@pytest.mark.parametrize("name", ["mdb028", "mdb034", "mdb010", "mdb200"])
def test_a_negative_is_read_upright_or_refused(data, tmp_path, name):
    positive = read_mammogram(data / "mini-mias" / f"{name}.png")
    Image.fromarray(np.uint8(255 - positive.pixels)).save(tmp_path / "negative.png")
    negative = read_mammogram(tmp_path / "negative.png")
    check_image(positive)
    if not np.array_equal(negative.values(), positive.values()):
        with pytest.raises(Refusal, match="negative"):
            check_image(negative)
