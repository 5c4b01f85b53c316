"""The part of an image that may be shown or exported, since no burned-in text lies there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask, Pixels, Values
from mammoviewer.imaging.greyscale import Greyscale, Window
from mammoviewer.methods.segment.breast import breast_mask, other_breasts
from mammoviewer.methods.segment.lettering import Lettering, find_lettering

_SKIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True, eq=False)
class Blanking:
    """What is kept and what is blanked of an image, as masks at the size of its overview."""

    kept: Mask
    """Every breast with a margin for the skin, less `lettering`."""
    lettering: Mask
    """What is blanked of the breasts because text, or something like it, lies there."""
    doubtful: bool
    """Some of `lettering` may be no text, or only the plainest part of more text."""


def find_blanking(pixels: Pixels, greyscale: Greyscale, overview: Values, breast: Mask) -> Blanking:
    """Find the breasts and any burned-in text on them."""
    breasts = _breasts(overview, breast)
    found = find_lettering(_unclipped(pixels, greyscale), breasts)
    covered, doubtful = _cover(found, breasts, np.divide(breasts.shape, pixels.shape)[::-1])
    return Blanking(breasts & ~covered, breasts & covered, doubtful)


def _cover(found: Iterable[Lettering], breasts: Mask, scale: Floats) -> tuple[Mask, bool]:
    """Rectangles over the text that touches the breasts, and whether any is in doubt."""
    covered, doubtful, coarsest = np.zeros(breasts.shape, np.uint8), False, 0.0
    away = np.full(breasts.shape, np.inf, np.float32)
    for text in sorted(found, key=lambda text: -text.strength):
        x, y = np.minimum(text.cells * scale, np.array(breasts.shape[::-1]) - 1).astype(int).T
        cells_away = away[y, x] / (text.cell_size * scale.max())
        # The same text at a coarser scale would only widen the margin.
        if not (breasts[y, x] & (cells_away > 0.5)).any():
            continue
        # Beside text, a faint trace of the same size is more of it.
        beside = cells_away.min() < 3
        if not (text.likely or (beside and text.cell_size <= coarsest)):
            continue
        cv2.fillConvexPoly(covered, np.rint(text.corners * scale - 0.5).astype(np.int32), 1)
        away = np.asarray(cv2.distanceTransform(1 - covered, cv2.DIST_C, 3), np.float32)
        coarsest = max(coarsest, text.cell_size)
        doubtful |= not (text.certain or beside or breasts[y, x].mean() < 0.5)
    return covered > 0, doubtful


def _unclipped(pixels: Pixels, greyscale: Greyscale) -> Values:
    """The values, mixed with the unwindowed ones if the window hides what another would show."""
    used = slice(int(pixels.min()), int(pixels.max()) + 1)
    curve, modality = greyscale.curve, greyscale.modality
    if not np.diff(curve[used]).all():
        line = Window.spanning("", modality[used].min(), modality[used].max())
        curve = 0.6 * curve + 0.4 * replace(greyscale, presets=(line,)).curve
    return curve.take(pixels)


def _breasts(values: Values, breast: Mask) -> Mask:
    """Every breast with a margin for the skin. A crop with no air stays whole."""
    if breast.all():
        # Noisy air is not flat, so it passes for tissue until it is blurred.
        blurred = cv2.GaussianBlur(values, (0, 0), 3)
        low, high = np.percentile(blurred, (0.5, 99))
        air = blurred < low + 0.06 * (high - low)
        if low > 0.2 or air.mean() < 0.15:
            return breast
        values = np.where(air, np.float32(0), values)
        breast = breast_mask(values)
    return cv2.dilate((breast | other_breasts(values, breast)).view(np.uint8), _SKIN) > 0
