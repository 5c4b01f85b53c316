"""The detector and the reviewer as one network: one proposes places, the other looks closer."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from mammoviewer.methods.networks.masses.canvas import Canvas, Patch
from mammoviewer.methods.networks.masses.cases import TrainingImage
from mammoviewer.methods.networks.masses.detecting import propose
from mammoviewer.methods.networks.masses.detector import Detector
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.reviewer import Reviewer, review, unmarked
from mammoviewer.progress import Progress, portion, silent

_MOST_REVIEWED, _LEAST_REVIEWED_SCORE = 5, 0.05
_MOST_LOOKED_AT_AGAIN = 2
_MOST_MINED = 10


class ReviewedDetector(Detector):
    """A detector with a reviewer."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        self.reviewer = Reviewer(backbone)


def search(
    network: ReviewedDetector, canvas: Canvas, progress: Progress
) -> tuple[Patch, np.ndarray]:
    """The heat map, and rows of x, y, radius, logit of a mass and logit of its malignancy."""
    heat, peaks = propose(network, canvas, portion(progress, 0, 0.55))
    peaks = peaks[peaks[:, 2] >= _LEAST_REVIEWED_SCORE][:_MOST_REVIEWED]
    progress(0.55, "Looking closer")
    discs = peaks[:, [0, 1, 3]]
    proposed = logit(peaks[:, 2].clip(max=0.9999))
    reviewed = review(network.reviewer, canvas, discs, (0,))
    progress(0.75, "Looking closer")
    # A shift of a pixel can move one look's logit by 0.5, so the likeliest places get three more.
    best = np.argsort(-(proposed + reviewed[:, 0]))[:_MOST_LOOKED_AT_AGAIN]
    again = review(network.reviewer, canvas, discs[best], (2, 5, 7))
    reviewed[best] = (reviewed[best] + 3 * again) / 4
    return heat, np.column_stack([discs, (proposed + reviewed[:, 0]) / 2, reviewed[:, 1]])


def false_marks(
    network: Detector,
    cases: Sequence[TrainingImage],
    marked: Sequence[np.ndarray],
    progress: Progress,
) -> list[np.ndarray]:
    """For each case, the detector's peaks outside its `marked` pixels, to train a reviewer on."""
    found = []
    for index, (case, mask) in enumerate(zip(cases, marked, strict=True)):
        progress(index / len(cases), f"Collecting false marks, image {index + 1} of {len(cases)}")
        canvas = case.canvas(digital_look=index % 2 == 1)
        peaks = propose(network, canvas, silent)[1]
        found.append(unmarked(peaks[:_MOST_MINED], canvas.tissue, mask))
    return found
