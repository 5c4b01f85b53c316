"""What blanking removes from real films: a name stamped in the air, and nothing of a mass."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from mammoviewer.exchange.pixels import kept_region
from mammoviewer.imaging.read import read_mammogram

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TEXT, AIR = "DOE JANE 1957", 40


def stamp(pixels):
    """The text's pixels, in the darkest corner; None if no corner is air."""
    (width, height), _ = cv2.getTextSize(TEXT, 0, 0.5, 2)
    rows, columns = pixels.shape
    corners = [(x, y) for x in (15, columns - width - 15) for y in (30, rows - 50)]
    under = {(x, y): pixels[y - 5 : y + height + 5, x : x + width] for x, y in corners}
    x, y = min(corners, key=lambda corner: under[corner].max() + under[corner].mean())
    if under[x, y].max() > AIR:
        return None
    return cv2.putText(np.zeros(pixels.shape, np.uint8), TEXT, (x, y + height), 0, 0.5, 1, 2) > 0


def measure(name, files):
    left, kept = [], []
    for file in files:
        image = read_mammogram(file)
        text = stamp(image.pixels)
        if text is not None:
            image = replace(image, pixels=np.where(text, np.uint16(255), image.pixels))
        region = kept_region(image)
        left += [] if text is None else [region[text].mean()]
        mask = file.parent.with_name("masks") / f"{file.stem}.png"
        kept += [region[cv2.imread(str(mask), 0) > 0].mean()] if mask.exists() else []
    left, kept = np.array(left), np.array(kept)
    masses = (len(kept), (kept < 1).sum(), (kept < 0.9).sum()) if len(kept) else "---"
    return name, len(left), (left > 0).sum(), (left > 0.25).sum(), *masses


if __name__ == "__main__":
    sets = {"mini-MIAS": "mini-mias/*.png", "CBIS-DDSM": "cbis-ddsm/images/*.jpg"}
    print_table(
        (
            "Films",
            "Stamped",
            "Any of the text left",
            "Over a quarter left",
            "Masses",
            "Any of a mass blanked",
            "Over a tenth blanked",
        ),
        (measure(name, sorted(DATA.glob(pattern))) for name, pattern in sets.items()),
    )
