"""The outliner and the malignancy scorer on digital images: python -m benchmarks.digital_masses

They have learned from none of these patients, but designs were chosen on them.
"""

import argparse
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.mass_accuracy import in_words, outline_dice, print_dice
from benchmarks.study_accuracy import POSITIVE, auc, boxes_of, is_healthy
from benchmarks.timing import print_table
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL
from mammoviewer.methods.networks.masses.cases import MassMask
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.library import find_model
from mammoviewer.models.masses.base import without_reviewer
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.steps.networks import OUTLINER, SCORER
from scripts.data_sets import add_data_option
from scripts.manifests import image_of, manifest
from scripts.mass_cases import mask_of, masses_in, split_of

LARGE_MM = 30
_PROMPTS = 3
_TISSUE_BOX_MM = (15, 50)


class Mass(NamedTuple):
    """A mass of CDD-CESM, with a box and a click drawn by the rule of CBIS-DDSM's manifest."""

    patient: str
    image: Mammogram
    mask: np.ndarray
    diameter_mm: float
    box: Outline
    click: Outline


class Judged(NamedTuple):
    patient: str
    positive: bool
    score: float
    seen: bool


class ScorerFigures(NamedTuple):
    masses: int
    auc: tuple
    masses_seen: float
    tissue_seen: float
    large: int
    large_called: float


def held_out_masses(data):
    random = np.random.default_rng(0)
    for row in (row for row in manifest("CDD-CESM", data) if split_of(row) == "test"):
        image = image_of(row)
        mm = MM_PER_PIXEL / np.abs(canvas_of(image).step).mean()
        for mask in masses_in(row, mask_of(row), mm):
            points, diameter = np.argwhere(mask)[:, ::-1], 2 * mm * MassMask(mask).disc()[2]
            low, high = points.min(axis=0), points.max(axis=0) + 1
            inner = np.argwhere(MassMask(mask).depth() >= 0.5)[:, ::-1] + 0.5
            for _ in range(_PROMPTS):
                before, after = random.uniform(0, 0.4, (2, 2)) * (high - low)
                ends = *(low - before).clip(0), *np.minimum(high + after, mask.shape[::-1])
                prompts = Outline.box(*ends), Outline.point(*random.choice(inner))
                yield Mass(row["patient"], image, mask, diameter, *prompts)


def measure_outliner(model, data):
    """The number of masses, and the mean Dice from a box and from a click."""
    masses = list(held_out_masses(data))
    dice = [outline_dice(model, m.image, m.mask, (m.box, m.click)) for m in masses]
    count = len(masses) // _PROMPTS
    return count, print_dice(f"CDD-CESM: mean Dice, {count} masses", masses, dice)


def tissue_box(image, random):
    """A square at a random place at least 5 mm inside the breast."""
    depth = cv2.distanceTransform(image.tissue().astype(np.uint8), cv2.DIST_L2, 5)
    y, x = random.choice(np.argwhere(depth * image.mm_per_pixel > 5))
    half = random.uniform(*_TISSUE_BOX_MM) / 2 / image.mm_per_pixel
    return Outline.box(x - half, y - half, x + half, y + half)


def is_called(model, mass):
    """Whether it scores over 0.5. A refused one does not."""
    try:
        return model.learner.predict(mass.image, mass.box, Run()).score > 0.5
    except Refusal:
        return False


def measure_scorer(model, data):
    def judged(patient, positive, image, box):
        prediction, seen = model.learner.judged(image, box, Run())
        return Judged(patient, positive, prediction.score, seen)

    masses, tissue, random = [], [], np.random.default_rng(0)
    for row in manifest("INbreast", data):
        image, facts = image_of(row), (row["patient"], POSITIVE["INbreast"](row))
        masses += [judged(*facts, image, box) for box in boxes_of(row)]
        if is_healthy(row):
            tissue.append(judged(*facts, image, tissue_box(image, random)))
    large = [m for m in list(held_out_masses(data))[::_PROMPTS] if m.diameter_mm > LARGE_MM]
    return ScorerFigures(
        len(masses),
        auc(masses, [mass.score for mass in masses]),
        *(float(np.mean([each.seen for each in cases])) for cases in (masses, tissue)),
        len(large),
        float(np.mean([is_called(model, mass) for mass in large])),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    data = parser.parse_args().data
    measure_outliner(load_model(find_model(OUTLINER), Run()), data)
    card, arrays = read_model(find_model(SCORER))
    rows = []
    for title, own in (("Scorer", arrays), ("Without its reviewer", without_reviewer(arrays))):
        found = measure_scorer(Model.of(card, own), data)
        shares = found.masses_seen, found.tissue_seen, found.large_called
        rows.append((title, in_words(*found.auc), *(f"{share:.0%}" for share in shares)))
    large = f"{found.large} cancers over {LARGE_MM} mm, scored over 0.5"
    print()
    print_table(("", "AUC on INbreast", "Masses scored", "Healthy tissue scored", large), rows)


if __name__ == "__main__":
    main()
