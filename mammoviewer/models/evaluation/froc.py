"""How many masses a detector finds, against how many false marks it makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.imaging.arrays import Floats


@dataclass(frozen=True, eq=False)
class Marked:
    """One image: each mass's best mark (0 if it has none), and the scores of the other marks."""

    masses: Floats
    false: Floats

    @staticmethod
    def of(marks: Sequence[Mark], masses: Sequence[Outline]) -> "Marked":
        x, y, scores = np.array([(m.x, m.y, m.score) for m in marks]).reshape(-1, 3).T
        inside = np.array([shapely.contains_xy(to_geometry(mass), x, y) for mass in masses], bool)
        inside = inside.reshape(len(masses), len(marks))
        return Marked((inside * scores).max(axis=1, initial=0), scores[~inside.any(axis=0)])


def cut_off(images: Sequence[Marked], false_marks: float) -> float:
    """Marks that score above this make at most `false_marks` false ones an image."""
    scores = np.sort(np.concatenate([image.false for image in images]))[::-1]
    allowed = int(false_marks * len(images))
    return float(scores[allowed]) if allowed < len(scores) else 0.0


def operating_point(images: Sequence[Marked], false_marks: float) -> tuple[float, float, float]:
    """The cut-off, the false marks an image that it gives, and the share of masses found."""
    least = cut_off(images, false_marks)
    false = sum(np.count_nonzero(image.false > least) for image in images) / len(images)
    found = np.concatenate([image.masses for image in images]) > least
    return least, float(false), float(found.mean())
