"""The orientation in which an image is hung."""

from dataclasses import replace

import numpy as np

from mammoviewer.imaging.header import Orientation
from mammoviewer.imaging.mammogram import Mammogram


def hung_orientation(image: Mammogram) -> Orientation:
    """The header's orientation, mirrored if it is unstated and the chest wall faces outwards."""
    header = image.header
    if header.oriented or header.side is None:
        return header.orientation
    heights = header.orientation.apply(image.breast).sum(axis=0)
    heights = heights[np.flatnonzero(heights)]
    fifth = max(1, len(heights) // 5)
    left, right = heights[:fifth].sum(), heights[-fifth:].sum()
    wall, nipple = (right, left) if header.side == "R" else (left, right)
    wrong = bool(nipple > 1.2 * wall)
    return replace(header.orientation, flip_x=header.orientation.flip_x != wrong)
