"""Whether a picture looks like a mammogram: a small network, run in numpy so as not to load torch.

`scripts/mammogram_check.py` trains it.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIZE = 96
STRIDES = (2, 2, 1, 2, 2, 1)
"""Of the 3 x 3 convolutions, each of which is followed by a ReLU."""


def fine_share(values: np.ndarray) -> float:
    """The share of the variance that lies in detail of a few pixels: high in print and noise."""
    detail = values - cv2.GaussianBlur(values, (0, 0), 1.5)
    return float(detail.var() / max(values.var(), 1e-12))


def network_input(values: np.ndarray) -> np.ndarray:
    """A square of `SIZE`, with mean 0 and deviation 1."""
    method = cv2.INTER_AREA if max(values.shape) > SIZE else cv2.INTER_LINEAR
    square = cv2.resize(np.asarray(values, np.float32), (SIZE, SIZE), interpolation=method)
    return (square - square.mean()) / max(float(square.std()), 1e-6)


def mammogram_odds(values: np.ndarray, weights: Mapping[str, np.ndarray]) -> float:
    """The log odds of a mammogram or a part of one, as a mean over four flips."""
    square = network_input(values)
    maps = np.stack([square, square[::-1], square[:, ::-1], square[::-1, ::-1]])[..., None]
    for layer, stride in enumerate(STRIDES):
        padded = np.pad(maps, ((0, 0), (1, 1), (1, 1), (0, 0)))
        windows = sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]
        maps = np.tensordot(windows, weights[f"{layer}.weight"], ((3, 4, 5), (1, 2, 3)))
        maps = np.maximum(maps + weights[f"{layer}.bias"], 0)
    return float((maps.mean((0, 1, 2)) @ weights["head.weight"].T + weights["head.bias"]).item())
