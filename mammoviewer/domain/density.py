"""The tissue of an image whose density is judged."""

import numpy as np

from mammoviewer.domain.landmarks import Landmarks
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.density.tissue import Tissue


def tissue_of(image: Mammogram, landmarks: Landmarks, *, turned: bool = False) -> Tissue:
    """On the grid of the overview; or `turned`, with the chest wall left and the head up."""
    breast = image.breast
    planes = [image.overview, breast, landmarks.muscle(image.header, breast.shape)]
    if turned:
        top, bottom = np.array(landmarks.wall)
        down, forward = bottom - top, landmarks.nipple - (top + bottom) / 2
        # A pectoral line may lean by more than 45 degrees, and then the header decides.
        if abs(down[0]) > abs(down[1]) * (0.75 if image.header.orientation.transpose else 1.33):
            planes, down, forward = [plane.T for plane in planes], down[::-1], forward[::-1]
        rows, columns = (-1 if sign < 0 else 1 for sign in (down[1], forward[0]))
        planes = [np.ascontiguousarray(plane[::rows, ::columns]) for plane in planes]
    return Tissue.of(*planes)
