"""How well the nipple and the pectoral line are found, and how wide a band has to be.

    python -m benchmarks.landmarks DATA

DATA holds `inbreast`, `rsna` and `mini-mias`. None of them has landmarks as truth, so real images
are judged by whether a breast's two views agree. The baseline takes the image's edge for the chest
wall, and the point farthest from it for the nipple.
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import duration, print_table
from mammoviewer.domain.landmarks import Certainty, Landmarks, find_landmarks
from mammoviewer.domain.location import place_of
from mammoviewer.imaging.header import Spacing, SpacingBasis
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram

WIDTHS_MM = (5, 10, 15, 20)
# As `draw_phantom` draws a left breast, in millimetres: the nipple's base and the muscle's edge.
NIPPLES = {"CC": (112.0, 120.0), "MLO": (118.0, 146.16)}
MUSCLE = (46.0, 0.0), (0.0, 140.0)


def baseline(image):
    breast = image.breast
    columns, (rows, width) = np.flatnonzero(breast.any(axis=0)), breast.shape
    fifth = len(columns) // 5 + 1
    on_left = breast[:, columns[:fifth]].sum() > breast[:, columns[-fifth:]].sum()
    wall, front = (columns[0], columns[-1]) if on_left else (columns[-1] + 1, columns[0])
    scale = np.array([image.shape[1] / width, image.shape[0] / rows])
    nipple = scale * (front + 0.5, np.flatnonzero(breast[:, front]).mean() + 0.5)
    edge = tuple(scale * (wall, 0)), tuple(scale * (wall, rows))
    return Landmarks(tuple(nipple), Certainty.FOUND, edge, Certainty.FOUND)


METHODS = {"Baseline": baseline, "Ours": find_landmarks}


def spread(errors):
    return f"{np.median(np.abs(errors)):.1f}, {np.percentile(np.abs(errors), 90):.1f}"


def turned_phantom(view, seed):
    """A phantom sheared and stretched at random, with its true nipple and wall in pixels."""
    rng = np.random.default_rng(seed)
    image = draw_phantom(view=view, density=rng.uniform(), seed=seed, shape=(512, 416)).image
    mm, right = image.header.spacing.row, seed % 2
    matrix = np.array([[rng.uniform(0.7, 1.3), 0, 0], [rng.uniform(-0.3, 0.3), 1, 0]])
    pixels = cv2.warpAffine(image.pixels, matrix, (416, 512), borderMode=cv2.BORDER_REPLICATE)
    wall = MUSCLE if view == "MLO" else ((0, 0), (0, 240))
    truth = np.array([NIPPLES[view], *wall]) / mm @ matrix[:, :2].T
    if right:
        pixels, truth = pixels[:, ::-1].copy(), truth * (-1, 1) + (416, 0)
    return replace(image, pixels=pixels), truth


def phantoms():
    rows = []
    for view in NIPPLES:
        cases = [turned_phantom(view, seed) for seed in range(40)]
        for name, find in METHODS.items():
            nipples, angles = [], []
            for image, (nipple, *wall) in cases:
                found = find(image)
                nipples.append(np.hypot(*(found.nipple - nipple)) * image.header.spacing.row)
                ours, true = (np.arctan2(*np.subtract(w[1], w[0])) for w in (found.wall, wall))
                angles.append(np.degrees(ours - true))
            rows.append([f"{len(cases)} {view}", name, spread(nipples), spread(angles)])
    print_table(["Phantoms", "Method", "Nipple, mm: median, 90 %", "Wall, degrees"], rows)


def table_of(folder):
    with (folder / "manifest.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def image_of(path, view, mm=None):
    image = read_mammogram(path)
    spacing = mm and Spacing(float(mm), float(mm), SpacingBasis.MANIFEST)
    return replace(image, header=replace(image.header, view=view, spacing=spacing))


def agreement(folder):
    """A breast's depth, and a mass's distance from the nipple, in the CC against the MLO view."""
    breasts = defaultdict(dict)
    for row in table_of(folder):
        image = image_of(folder / row["image"], row["view"], row["mm_per_px"])
        boxes = [np.array(box.split(), float) for box in row["mass_boxes"].split(";") if box]
        point = tuple((boxes[0][:2] + boxes[0][2:]) / 2) if len(boxes) == 1 else (0, 0)
        places = {
            name: place_of(point, find(image), image.header) for name, find in METHODS.items()
        }
        breasts[row["patient"], row["date"], row["side"]][row["view"]] = places, len(boxes) == 1
    pairs = [
        (views["CC"], views["MLO"]) for views in breasts.values() if views.keys() >= {*NIPPLES}
    ]
    rows = []
    for name in METHODS:
        reaches = [cc[name].reach - mlo[name].reach for (cc, _), (mlo, _) in pairs]
        masses = [(cc[name], mlo[name]) for (cc, one), (mlo, other) in pairs if one and other]
        for shape, field in (("arc", "distance"), ("straight", "behind")):
            gaps = np.array([getattr(cc, field) - getattr(mlo, field) for cc, mlo in masses])
            hits = [f"{np.sum(np.abs(gaps) <= width)}" for width in WIDTHS_MM]
            rows.append([f"{name}, {shape}", spread(reaches), spread(gaps), *hits])
    depth, mass = f"Depth of {len(pairs)} breasts, mm", f"Distance of {len(masses)} masses, mm"
    print_table(["INbreast", depth, mass, *(f"In ±{width} mm" for width in WIDTHS_MM)], rows)


def certainty(data):
    sets = {
        name: [(data / name / row["image"], row["view"]) for row in table_of(data / name)]
        for name in ("inbreast", "rsna")
    }
    sets["mini-mias"] = [(path, "MLO") for path in sorted((data / "mini-mias").glob("*.png"))]
    rows = []
    for name, files in sets.items():
        nipples, muscles, times = Counter(), Counter(), []
        for path, view in files:
            image = image_of(path, view)
            _ = image.breast
            start = time.process_time()
            found = find_landmarks(image)
            times.append(time.process_time() - start)
            nipples[found.nipple_is] += 1
            muscles[found.wall_is] += found.pectoral
        kinds = Certainty.FOUND, Certainty.UNSURE, Certainty.MISSING
        counts = [", ".join(str(each[kind]) for kind in kinds) for each in (nipples, muscles)]
        rows.append([name, *counts, duration(np.median(times)), duration(max(times))])
    print_table(["Set", "Nipple: found, unsure, none", "Muscle", "CPU, median", "Longest"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    phantoms()
    print()
    agreement(data / "inbreast")
    print()
    certainty(data)
