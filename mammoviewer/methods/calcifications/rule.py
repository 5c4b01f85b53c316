"""The score of a cluster: a logistic rule with a weight for each feature, and then a bias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from mammoviewer.methods.calcifications.clusters import FEATURES

_SHARPNESS = 4.0


class Bag(NamedTuple):
    """Clusters' features, a row each. In a suspicious bag one at least is; in another, none."""

    features: np.ndarray
    suspicious: bool
    weight: float = 1.0


def scores(rule: np.ndarray, features: np.ndarray) -> np.ndarray:
    return expit(np.reshape(features, (-1, len(FEATURES))) @ rule[:-1] + rule[-1])


def fit_rule(bags: Sequence[Bag], start: np.ndarray, spread: float) -> np.ndarray:
    """The most probable rule, if a bag is judged by its best cluster.

    Each weight has a normal prior round its `start`, with the standard deviation `spread`, so a
    few cases move it only a little. The bias is ten times as free.
    """
    bags = [bag for bag in bags if len(bag.features)]
    if not bags:
        return start
    rows = np.zeros((len(bags), max(len(bag.features) for bag in bags), len(start)))
    for row, bag in zip(rows, bags, strict=True):
        row[: len(bag.features)] = np.column_stack([bag.features, np.ones(len(bag.features))])
    padding = np.where(rows[..., -1] > 0, 0, -np.inf)
    truth, weights = np.array([(bag.suspicious, bag.weight) for bag in bags]).T
    precision = np.append(np.ones(len(FEATURES)), 0.01) / spread**2

    def loss(rule: np.ndarray) -> tuple[float, np.ndarray]:
        logits = _SHARPNESS * (rows @ rule) + padding
        best, moved = logsumexp(logits, axis=1) / _SHARPNESS, rule - start
        value = weights @ (np.logaddexp(0, best) - truth * best) + precision @ moved**2 / 2
        excess = weights * (expit(best) - truth)
        slopes = np.einsum("b,bc,bcf->f", excess, softmax(logits, axis=1), rows)
        return value, slopes + precision * moved

    return minimize(loss, start, jac=True, method="L-BFGS-B").x
