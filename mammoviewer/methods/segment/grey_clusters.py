"""Fuzzy c-means on grey values, run on the histogram instead of the pixels."""

import cv2
import numpy as np

from mammoviewer.methods.histogram import Histogram

TOP = 65535


def grey_memberships(grey: np.ndarray, centres: np.ndarray, fuzziness: float = 2.0) -> np.ndarray:
    """Memberships u_k = 1 / sum_j (d_k / d_j)^(2 / (m - 1)), clusters along a new first axis."""
    squares = np.subtract.outer(centres, grey) ** 2 + 1e-24
    nearness = squares.min(0) / squares
    if fuzziness != 2:
        nearness **= 1 / (fuzziness - 1)
    return nearness / nearness.sum(0)


def grey_centres(
    histogram: Histogram,
    clusters: int = 3,
    fuzziness: float = 2.0,
    *,
    tolerance: float = 1e-7,
) -> np.ndarray:
    """The ascending cluster centres. `tolerance` is a share of the grey range."""
    if histogram.is_flat:
        return np.full(clusters, histogram.levels[0] if histogram.total else 0.5)
    levels, shares = histogram.levels, histogram.shares
    span = levels[-1] - levels[0]
    moments = np.stack([shares * levels, shares], 1)

    def step(centres: np.ndarray) -> np.ndarray:
        sums = grey_memberships(levels, centres, fuzziness) ** fuzziness @ moments
        return (sums[:, 0] + 1e-200 * centres) / (sums[:, 1] + 1e-200)

    # Quantiles alone would start two centres on one spike, and they would never part.
    places = (np.arange(clusters) + 0.5) / clusters
    centres = 0.9 * np.interp(places, np.cumsum(shares), levels) + 0.1 * (levels[0] + span * places)
    for _ in range(500):
        once = step(centres)
        twice = step(once)
        move, bend = once - centres, twice - 2 * once + centres
        if np.abs(move).max() < tolerance * span:
            break
        # Squared extrapolation (SQUAREM) reaches the same fixed point in far fewer steps.
        stride = min(max(np.sqrt(move @ move / (bend @ bend + 1e-300)), 1.0), 8.0)
        leap = centres + 2 * stride * move + stride**2 * bend
        in_order = levels[0] <= leap[0] and leap[-1] <= levels[-1] and (leap[1:] > leap[:-1]).all()
        centres = step(leap) if in_order else twice
    return np.sort(twice)


def fuzzy_segment(
    image: np.ndarray,
    tissue: np.ndarray | None = None,
    *,
    clusters: int = 3,
    fuzziness: float = 2.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's membership map, the brightest last, and the centres. `image` is in [0, 1].

    Pixels are rounded to 16 bits, which leaves 8-bit and 16-bit images exact.
    """
    codes = np.rint(np.clip(image, 0, 1) * TOP).astype(np.uint16)
    mask = None if tissue is None else tissue.astype(np.uint8)
    counts = cv2.calcHist([codes], [0], mask, [TOP + 1], [0, TOP + 1]).ravel()
    levels = np.arange(TOP + 1) / TOP
    centres = grey_centres(Histogram(levels, counts).coarse(4096), clusters, fuzziness)
    table = grey_memberships(levels, centres, fuzziness).astype(np.float32)
    memberships = table.take(codes, axis=1)
    if tissue is not None:
        memberships *= tissue
    return memberships, centres
