"""The two numbers from which a breast's suspicion is worked out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mammoviewer.domain.prediction import Prediction
from mammoviewer.models.mass_evidence import MassEvidence

_MALIGNANCY_WEIGHT = 0.8
_NO_MASS = -4.0
_CLUSTER_SCORES = (0.05, 0.99)
_USUAL_CLUSTER = -2.0
"""The logit that counts neither for nor against, as does an image that was not searched."""


class BreastEvidence(NamedTuple):
    """Logits. The other breast has no say, so one that was imaged alone is judged alike."""

    masses: float
    calcifications: float

    @staticmethod
    def of(masses: Sequence[Prediction], clusters: Sequence[Prediction]) -> "BreastEvidence":
        """From the two detectors' results for the breast's views."""
        tops = [_most_malignant(MassEvidence.of(prediction)) for prediction in masses]
        scores = np.clip([prediction.score or 0 for prediction in clusters], *_CLUSTER_SCORES)
        calcifications = logit(scores).mean() - _USUAL_CLUSTER if clusters else 0
        return BreastEvidence(float(max(tops) + np.mean(tops)) / 2, float(calcifications))


def _most_malignant(view: MassEvidence) -> float:
    marks = zip(view.in_breast, view.candidates, strict=True)
    return max([_NO_MASS, *(mass + _MALIGNANCY_WEIGHT * c.malignancy for mass, c in marks)])
