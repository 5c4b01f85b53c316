"""Outlines that need no model: a blind ellipse, and a threshold with its largest region."""

from functools import partial

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.segment.mass import segment_mass
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.models.crop import crop
from mammoviewer.models.predict import Outliner
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.models.run import Run

_ELLIPSE_SHARE = 0.72
_CLICK_BOX_MM = 20.0
_MM_PER_PIXEL = 0.3


def _ellipse(image: Mammogram, prompt: Outline, run: Run) -> Outline:
    box, share = _box(image, prompt), (_ELLIPSE_SHARE - 1) / 2
    return Outline.ellipse(*box.grown(share * box.width, share * box.height))


def _thresholded(name: str, image: Mammogram, prompt: Outline, run: Run) -> Outline:
    part = crop(image, _box(image, prompt), _MM_PER_PIXEL)
    if outline := part.traced(segment_mass(part.values, "none", name, tissue=part.tissue).mask):
        return outline
    raise Refusal("Nothing in the region is above the threshold.")


def _box(image: Mammogram, prompt: Outline) -> Box:
    check_image(image, region=True)
    check_region(image, prompt)
    clicked = prompt.shape is Shape.POINT
    return prompt.bounds.grown(_CLICK_BOX_MM / 2 / image.mm_per_pixel if clicked else 0)


BASELINES: dict[str, Outliner] = {"ellipse": _ellipse} | {
    name: partial(_thresholded, name) for name in THRESHOLDS
}
