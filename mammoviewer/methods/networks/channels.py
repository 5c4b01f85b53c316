"""The Rank-R paper's ten channels. It names the filters; their settings are stand-ins."""

import cv2
import numpy as np

NAMES = (
    "raw",
    "Sobel, brighter to the right",
    "Sobel, brighter to the left",
    "Sobel, brighter below",
    "Sobel, brighter above",
    "Canny",
    "difference of Gaussians",
    "gamma 2",
    "equalised",
    "Gabor",
)


def ten_channels(image: np.ndarray, tissue: np.ndarray | None = None) -> np.ndarray:
    """Channel x row x column, in 8 bits, of an image in [0, 1]. Only tissue sets the equalising."""
    grey = np.ascontiguousarray(image, np.float32)
    channels = np.empty((len(NAMES), *grey.shape), np.uint8)
    raw = channels[0] = _bytes(grey)
    for first, order in ((1, (1, 0)), (3, (0, 1))):
        slope = cv2.Sobel(raw, cv2.CV_16S, *order)
        channels[first], channels[first + 1] = (
            (slope > 8) * np.uint8(255),
            (slope < -8) * np.uint8(255),
        )
    channels[5] = cv2.Canny(raw, 30, 60)
    narrow, wide = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (10, 15))
    channels[6] = _bytes(0.5 + 16 * (narrow - wide))
    channels[7] = _bytes(grey * grey)
    mask = None if tissue is None else tissue.astype(np.uint8)
    below = np.cumsum(cv2.calcHist([raw], [0], mask, [256], [0, 256]), dtype=float)
    channels[8] = cv2.LUT(raw, np.rint(255 * below / max(below[-1], 1)).astype(np.uint8))
    channels[9] = _bytes(0.5 + 16 * cv2.filter2D(grey, -1, _gabor_bank()))
    return channels


def _bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)


def _gabor_bank() -> np.ndarray:
    """The sum over four directions, blind to the mean level."""
    bank = np.sum([cv2.getGaborKernel((11, 11), 2, k * np.pi / 4, 8, 1, 0) for k in range(4)], 0)
    bank -= bank.mean()
    return bank / np.abs(bank).sum()
