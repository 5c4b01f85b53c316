"""How many mammograms, crops of them and other pictures the models refuse by their pixels."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path

import mahotas
import numpy as np
import pydicom
import skimage
import sklearn
from PIL import Image

from benchmarks.timing import print_table
from mammoviewer.errors import Refusal
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.models.refusals import check_image

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = ("cbis-ddsm/images", "cdd-cesm", "mini-mias", "inbreast", "rsna")
OTHERS = {
    "scikit-image's samples": Path(skimage.data_dir),
    "pydicom's samples": Path(pydicom.__file__).parent / "data/test_files",
    "scikit-learn's samples": Path(sklearn.__file__).parent / "datasets/images",
    "mahotas's samples": Path(mahotas.__file__).parent / "demos/data",
    "dicom/syntax": DATA / "dicom/syntax",
}


def images(folder):
    for path in sorted(folder.rglob("*.*")):
        if "mask" not in path.name and "dicomdir" not in str(path):
            with contextlib.suppress(ImageError):
                yield read_mammogram(path)


def refused(image, area=np.s_[:, :]):
    """As a grey picture without a header."""
    pixels = np.ascontiguousarray(image.pixels[area])
    try:
        check_image(replace(image, header=Header(*pixels.shape), pixels=pixels, colour=False))
    except Refusal:
        return True
    return False


def negative_is_scored(image):
    """Its negative is neither read upright nor refused."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "negative.png")
        Image.fromarray(255 - np.uint8(np.rint(image.values() * 255))).save(path, compress_level=0)
        negative = read_mammogram(path)
    return not (negative.negative or refused(negative))


def crop_of(image, random):
    """A square round a place in the breast, a tenth to a half of the image's height across."""
    side = int(image.shape[0] * np.exp(random.uniform(np.log(0.1), np.log(0.5))))
    centre = random.choice(np.argwhere(image.breast)) * image.shape[0] / len(image.breast)
    y, x = (centre - side / 2).clip(0, np.maximum(np.array(image.shape) - side, 0)).astype(int)
    return np.s_[y : y + side, x : x + side]


def main():
    random, rows = np.random.default_rng(0), []
    for name in SETS:
        refusals = [
            (refused(i), refused(i, crop_of(i, random)), negative_is_scored(i))
            for i in images(DATA / name)
        ]
        rows.append((name, len(refusals), *np.sum(refusals, axis=0)))
    for name, folder in OTHERS.items():
        refusals = [refused(image) for image in images(folder)]
        rows.append((name, len(refusals), sum(refusals), "", ""))
    print_table(
        ("Pictures", "Number", "Refused", "Crops refused", "Negatives scored"),
        [list(map(str, r)) for r in rows],
    )


if __name__ == "__main__":
    main()
