"""What blanking removes from real mammograms: all of a stamped name, and no tissue.

    python -m benchmarks.blanking FONTS [--part development] [--every N]

FONTS holds TrueType files that the network was not trained on. The limits were chosen on the
development part: CBIS-DDSM's training split, CDD-CESM, and half the patients of the other sets.
"""

import argparse
import csv
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.timing import print_table
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.pixels import CannotBeCleaned, kept_region
from mammoviewer.imaging.greyscale import plain_greyscale
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.polarity import is_negative
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.segment.breast import other_breasts

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = {"CBIS-DDSM": "cbis-ddsm", "CDD-CESM": "cdd-cesm", "INbreast": "inbreast", "RSNA": "rsna"}
NAMES = ("DOE JANE 1957", "Okafor, Ada", "LI WEI", "ID 4471902", "MÜLLER^ILSE 03.11.1961", "Smith")
PLACES = ("In the air", "Across the skin", "On the breast", "In a crop with no air")


def images(part):
    """The set's name, the file, and its row of the manifest."""
    for name, folder in SETS.items():
        with (DATA / folder / "manifest.csv").open() as file:
            for row in csv.DictReader(file):
                odd = name != "CDD-CESM" and zlib.crc32(row.get("patient", "").encode()) % 2
                if (row["split"] == "test" if "split" in row else bool(odd)) == (part == "test"):
                    yield name, DATA / folder / row["image"], row
    for index, file in enumerate(sorted(DATA.glob("mini-mias/*.png"))):
        if index // 2 % 2 == (part == "test"):
            yield "mini-MIAS", file, {}
    if part == "test":
        yield "GE DICOM", DATA / "dicom/mg/ge_essential_rmlo.dcm", {}


def findings(name, row):
    if row.get("mask"):
        outline = from_mask(cv2.imread(str(DATA / SETS[name] / row["mask"]), 0) > 127)
        return [Finding(outline)] if outline else []
    boxes = filter(None, row.get("mass_boxes", "").split(";"))
    return [Finding(Outline.box(*map(float, box.split()))) for box in boxes]


def lettering(rng, fonts, longest):
    """Ink from 0 to 1: capitals from 7 pixels to a twentieth of the picture, in any direction."""
    size = 10 * max(longest / 140, 1) ** rng.random()
    font, text = ImageFont.truetype(rng.choice(fonts), size), rng.choice(NAMES)
    page = Image.new("L", (int(font.getlength(text) + size), int(2 * size)))
    ImageDraw.Draw(page).text((size / 2, size / 3), text, 255, font)
    ink = np.rot90(np.asarray(page.crop(page.getbbox())), rng.choice([0, 0, 0, 1, 2, 3])) / 255
    return np.pad(ink[:, ::-1] if rng.random() < 0.2 else ink, 3)


def stamped(image, place, rng, fonts):
    """The image with a name at such a place, and the name's legible pixels; None if it has none."""
    values, breast = image.values(), image.tissue()
    if place == PLACES[3]:
        depth = cv2.distanceTransform(np.pad(breast, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
        (y, x), half = np.unravel_index(depth.argmax(), depth.shape), int(depth.max()) - 1
        values, breast = (a[y - half : y + half, x - half : x + half] for a in (values, breast))
    for _ in range(200):
        ink = lettering(rng, fonts, max(values.shape))
        if min(room := np.subtract(values.shape, ink.shape)) < 1:
            continue
        y, x = rng.integers(room)
        at = np.s_[y : y + ink.shape[0], x : x + ink.shape[1]]
        share = breast[at].mean()
        if (share == 0, 0.1 < share < 0.9, share == 1, True)[PLACES.index(place)]:
            break
    else:
        return None
    under, values = values[at].copy(), values.copy()
    dark = under.mean() > 0.75 or (under.mean() > 0.3 and rng.random() < 0.3)
    level = abs(1 - dark - rng.choice([0, 0, 0.15]))
    if rng.random() < 0.15:
        under[:] = dark  # A plate.
    values[at] = under + ink * (level - under)
    text = np.zeros(values.shape, bool)
    text[at] = (ink > 0.3) & (abs(level - under) > 0.05)
    pixels = np.rint(values * 255).astype(np.uint8)
    if rng.random() < 0.4:
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 0)
    header = replace(image.header, rows=len(pixels), columns=pixels.shape[1])
    return Mammogram(header, pixels.astype(np.uint16), plain_greyscale(255)), text


def kept_or_none(image, marked=()):
    try:
        return kept_region(image, marked)
    except CannotBeCleaned:
        return None


def measure(files, fonts):
    clean, names, rng = defaultdict(Counter), defaultdict(Counter), np.random.default_rng(0)
    for index, (name, file, row) in enumerate(files):
        image, marked = read_mammogram(file), findings(name, row)
        kept = kept_or_none(image, marked)
        lettered = image.blanking.lettering & image.breast
        facts = {
            "Images": 1,
            "Left out": kept is None,
            "Tissue blanked as text": kept is not None and lettered.any(),
            "Taken for two breasts": other_breasts(image.overview, image.breast).any(),
            "Taken for a negative": image.negative,
            "Its negative recognised": is_negative(image.pixels, 1 - image.greyscale.curve),
        }
        clean[name].update({key: int(value) for key, value in facts.items()})
        if stamp := stamped(image, place := PLACES[index % len(PLACES)], rng, fonts):
            kept = kept_or_none(stamp[0])
            left = 0 if kept is None else kept[stamp[1]].mean()
            facts = {
                "Stamped": 1,
                "Blanked whole": kept is not None and not left,
                "Left out": kept is None,
                "Under a quarter left": 0 < left < 0.25,
                "More left": left >= 0.25,
            }
            names[place].update({key: int(value) for key, value in facts.items()})
    for heading, table in (("As they come", clean), ("A name", names)):
        columns = list(next(iter(table.values())))
        print_table([heading, *columns], ([key, *row.values()] for key, row in table.items()))
        print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--part", choices=("development", "test"), default="test")
    parser.add_argument("--every", type=int, default=1, metavar="N")
    args = parser.parse_args()
    measure(list(images(args.part))[:: args.every], sorted(args.fonts.rglob("*.[ot]tf")))
