"""Pictures for export, with the air and all burned-in text blanked."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.mammogram import Mammogram

_MOST_LETTERING = 0.25
"""Of the breast's area."""
_MOST_LOST = 0.1
"""Of a finding's area."""
_ABOVE_AIR = 0.05


class CannotBeCleaned(UserError):
    """The picture must be left out. The message follows "because", and holds no identity."""


def kept_region(image: Mammogram, findings: Iterable[Finding] = ()) -> Mask:
    """At full size: the breast with its skin line, and no label, tape or burned-in text.

    Raises CannotBeCleaned if text might remain, or one of the findings would be blanked.
    """
    blanking = image.blanking
    if blanking.doubtful:
        raise CannotBeCleaned("something on the breast may be burned-in text")
    if blanking.lettering.sum() > _MOST_LETTERING * (blanking.kept | blanking.lettering).sum():
        raise CannotBeCleaned("burned-in text covers much of the breast")
    for finding in findings:
        if finding.outline and finding.frame == image.frame:
            _check_kept(image, finding.outline)
    region = blanking.kept * np.uint8(255)
    return cv2.resize(region, image.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127


def _check_kept(image: Mammogram, outline: Outline) -> None:
    kept, values = image.blanking.kept, image.overview
    inside = outline.mask(kept.shape, image.box)
    if image.blanking.lettering[inside].any():
        raise CannotBeCleaned("burned-in text lies over a finding")
    if kept[inside].all():
        return
    # A loose outline takes in some air, which is no loss.
    lost = inside & ~kept & (values > np.median(values[~kept]) + _ABOVE_AIR)
    if lost.sum() > _MOST_LOST * inside.sum():
        raise CannotBeCleaned("a finding lies outside the breast, where the picture is blanked")


def blanked(image: Mammogram, findings: Iterable[Finding] = ()) -> NDArray[Any]:
    """The blanked picture in stored orientation; in 8 bits if the source has no more."""
    curve = image.greyscale.curve
    depth = np.uint8 if len(curve) <= 256 or image.pixels.max() < 256 else np.uint16
    levels = np.rint(curve * np.iinfo(depth).max).astype(depth)
    return levels.take(image.pixels) * kept_region(image, findings)


def joint_mask(outlines: Iterable[Outline], shape: tuple[int, int]) -> Mask:
    """The pixels of an image that lie inside any of the outlines."""
    mask = np.zeros(shape, bool)
    for outline in outlines:
        box = outline.bounds.whole(shape)
        mask[box.slices] |= outline.mask(box.shape, box)
    return mask
