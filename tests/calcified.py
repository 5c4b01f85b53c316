"""Phantoms with calcifications at known places. Places and sizes are in mm."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from mammoviewer.imaging.phantom import FIELD_MM, TOP, draw_phantom

MIDDLE = np.array([55.0, 110.0])
CLUSTER = MIDDLE + np.array(
    [
        *((-4, 0), (-2.6, 1.7), (-2.2, -1.4), (-0.9, 0.3), (-0.4, 2.8), (0.2, -2.5)),
        *((0.8, 1.1), (1.5, -0.8), (2.3, 2.2), (2.9, -2), (4, 0)),
    ]
)
"""Eleven particles, of which the first and the last are 8 mm apart."""


@lru_cache(maxsize=4)
def _tissue(rows, seed):
    """Smooth tissue with white noise, so that a particle's contrast to noise is known."""
    phantom = draw_phantom(view="CC", shape=(rows, rows * 11 // 20), seed=seed)
    smooth = cv2.GaussianBlur(phantom.image.pixels, (0, 0), 1.5 * rows / FIELD_MM)
    noisy = smooth + np.random.default_rng(seed).normal(0, 0.008 * TOP, smooth.shape)
    return replace(phantom.image, pixels=(noisy.clip(1) * phantom.breast).astype(np.uint16))


def calcified(places=CLUSTER, *, size=0.14, contrast=0.09, rows=1700, seed=1, lines=()):
    """`size` is each spot's standard deviation. A line is its two ends, width and contrast."""
    image, mm = _tissue(rows, seed), FIELD_MM / rows
    added = np.zeros(image.shape, np.float32)
    for start, end, width, value in lines:
        ends = [np.round(np.divide(point, mm)).astype(int).tolist() for point in (start, end)]
        added += cv2.line(np.zeros_like(added), *ends, value, max(round(width / mm), 1))
    added = cv2.GaussianBlur(added, (0, 0), 0.08 / mm)
    around = np.arange(-(reach := int(4 * size / mm) + 1), reach + 1)
    for x, y in np.reshape(places, (-1, 2)) / mm:
        columns, own = int(x) + around, int(y) + around[:, None]
        distance = np.hypot(columns + 0.5 - x, own + 0.5 - y) * mm
        added[own, columns] += contrast * np.exp(-((distance / size) ** 2) / 2)
    return replace(image, pixels=(image.pixels + added * TOP).clip(0, TOP).astype(np.uint16))


def in_pixels(image, places):
    return np.asarray(places) * image.shape[0] / FIELD_MM
