"""Platt scaling for any number of classes: softmax(slope * scores + a bias for each class)."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from mammoviewer.imaging.arrays import Floats

# The slope stays positive, so calibration never turns a ranking round.
_LEAST_SLOPE = 0.01


def log_scores(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, 1e-4))


def uncalibrated(classes: int) -> Floats:
    return np.append(1.0, np.zeros(classes))


def calibrated(scores: Floats, fit: Floats) -> Floats:
    """Probabilities from scores whose last axis is the classes."""
    return softmax(fit[0] * scores + fit[1:], axis=-1)


def fit_calibration(scores: Floats, labels: NDArray[np.int_]) -> Floats:
    """The slope, then the biases, from the scores of cases that the classifier had not seen."""
    classes = scores.shape[1]
    scores = scores - scores.mean(1, keepdims=True)
    spread = max(float(scores.std()), 1e-9)
    # Platt's targets leave a little doubt, less the more cases a class has.
    doubt = 1 / (np.bincount(labels, minlength=classes)[labels] + classes)
    targets = doubt[:, None] + np.eye(classes)[labels] * (1 - classes * doubt)[:, None]

    def loss(fit: Floats) -> tuple[float, Floats]:
        logs = log_softmax(fit[0] * scores / spread + fit[1:], axis=1)
        excess = np.exp(logs) - targets
        slopes = np.append((excess * scores).sum() / spread, excess.sum(0))
        return -(targets * logs).sum() / len(labels), slopes / len(labels)

    bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * classes
    fit = minimize(loss, uncalibrated(classes), jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.append(fit[0] / spread, fit[1:])
