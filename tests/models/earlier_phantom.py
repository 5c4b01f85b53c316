"""A phantom with a round mass, as release 0.4.0 drew it. That release's scores of it are known."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.phantom import draw_phantom

STORED = Path(__file__).parent / "stored"


def earlier_phantom():
    """The image and the mass's outline."""
    pixels = cv2.imread(str(STORED / "round-mass.png"), cv2.IMREAD_UNCHANGED)
    ring = np.loadtxt(STORED / "round-mass.csv", delimiter=",")
    return replace(draw_phantom(shape=pixels.shape).image, pixels=pixels), Outline.polygon(ring)
