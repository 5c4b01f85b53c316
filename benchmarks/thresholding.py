"""Mean Dice of each enhancer and threshold, from the boxes of the CBIS-DDSM training split."""

import csv
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.mass import enhance_roi, threshold_roi
from mammoviewer.methods.segment.thresholds import THRESHOLDS

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "cbis-ddsm"
AUTOMATIC = [name for name, threshold in THRESHOLDS.items() if threshold.automatic]


def cases():
    with (FOLDER / "manifest.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    for row in rows:
        x0, y0, x1, y1 = (int(row[f"box_{edge}"]) for edge in ("x0", "y0", "x1", "y1"))
        image, mask = (
            cv2.imread(FOLDER / row[kind], 0)[y0:y1, x0:x1] for kind in ("image", "mask")
        )
        yield image / 255, mask > 0


def mean_dice(masses, enhancer):
    scores = []
    for image, truth in masses:
        roi = enhance_roi(image, enhancer)
        masks = (threshold_roi(roi, name).mask for name in AUTOMATIC)
        scores.append([2 * (mask & truth).sum() / (mask.sum() + truth.sum()) for mask in masks])
    return [f"{score:.2f}" for score in np.mean(scores, axis=0)]


def main():
    masses = list(cases())
    print_table(
        [f"Enhancer ({len(masses)} masses)", *AUTOMATIC],
        ([name, *mean_dice(masses, name)] for name in ("none", *ENHANCERS)),
    )


if __name__ == "__main__":
    main()
