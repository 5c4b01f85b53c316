"""Inputs that no model should put a number on."""

import functools
from weakref import WeakSet

import numpy as np
from safetensors.numpy import load_file

from mammoviewer import locations
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal
from mammoviewer.imaging.header import ImageKind
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.polarity import may_be_negative
from mammoviewer.methods.mammogram_check import fine_share, mammogram_odds

SMALLEST_IMAGE = 32
CHECK_FILE = "models/mammogram-check.safetensors"
_LEAST_ODDS = -1.0
_MOST_FINE_SHARE, _FINE_FROM_PIXELS = 0.3, 256
_LEAST_TISSUE = 0.25
_GRID = (32, 32)
_NO_STANDARD_VIEW = {
    ImageKind.STEREO: "This is an image of a biopsy",
    ImageKind.CONTRAST: "This is a contrast image",
    ImageKind.PROJECTIONS: "These are tomosynthesis projections",
    ImageKind.PARTIAL: "This is a partial view",
}
_accepted: WeakSet[Mammogram] = WeakSet()
"""Pictures that have passed, since each model of a study's result asks."""


def check_image(image: Mammogram, *, region: bool = False) -> None:
    """`region` says that only a region is judged, which a partial view shows as well as any."""
    kind = image.header.kind
    if exam := image.header.other_exam:
        raise Refusal(f"This is not a mammogram: its DICOM header says {exam}.")
    if image.colour:
        raise Refusal("This is a colour picture, not a mammogram.")
    if image.header.for_processing:
        raise Refusal("This image is FOR PROCESSING. Models read only images FOR PRESENTATION.")
    if kind in _NO_STANDARD_VIEW and not (region and kind is ImageKind.PARTIAL):
        raise Refusal(f"{_NO_STANDARD_VIEW[kind]}, which no model takes for a standard view.")
    if min(image.shape) < SMALLEST_IMAGE:
        raise Refusal(f"This image is under {SMALLEST_IMAGE} pixels across.")
    if image not in _accepted:
        _check_picture(image)
        _accepted.add(image)


def _check_picture(image: Mammogram) -> None:
    if np.ptp(image.overview) < 1e-5:
        raise Refusal("This image is blank.")
    # Small print is lost at the network's size, and a small crop of fat may be mostly noise.
    if max(image.shape) >= _FINE_FROM_PIXELS and fine_share(image.overview) > _MOST_FINE_SHARE:
        raise Refusal("This is not a mammogram: the picture is mostly text, lines or noise.")
    if mammogram_odds(image.overview, _check_weights()) < _LEAST_ODDS:
        raise Refusal("This is not a mammogram: the picture shows no breast or breast tissue.")
    if may_be_negative(image.overview):
        raise Refusal(
            "This picture is largely flat white, as a negative is. If it is one, invert it."
        )


@functools.cache
def _check_weights() -> dict[str, np.ndarray]:
    return load_file(locations.resources() / CHECK_FILE)


def check_region(image: Mammogram, outline: Outline) -> None:
    box = outline.bounds.whole(image.shape)
    if not (box.width and box.height):
        raise Refusal("The region lies outside the image.")
    inside = outline.mask(_GRID, box) if outline.bounds.width else np.ones(_GRID, bool)
    if not inside.any() or image.tissue(box, _GRID)[inside].mean() < _LEAST_TISSUE:
        raise Refusal("The region lies in air, outside the breast.")
