"""An image and its masses as the mass networks see them. Imports no torch."""

from weakref import WeakKeyDictionary

import numpy as np

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses.canvas import Canvas
from mammoviewer.methods.networks.masses.cases import MassMask
from mammoviewer.models.crop import BOX_SLACK, finding_box

_LEAST_AREA = 9
_MALIGNANT = {Pathology.BENIGN: False, Pathology.MALIGNANT: True}
_canvases: WeakKeyDictionary[Mammogram, Canvas] = WeakKeyDictionary()


def canvas_of(image: Mammogram) -> Canvas:
    """The image's canvas, cached for as long as the image lives."""
    if image not in _canvases:
        spacing = image.header.spacing
        known = (spacing.row, spacing.column) if spacing else None
        _canvases[image] = Canvas.of(image.values(), image.breast, known)
    return _canvases[image]


def loose_box(outline: Outline) -> Box:
    """The box that someone would have dragged round this finding."""
    return finding_box(outline, BOX_SLACK)


def mass_on_canvas(image: Mammogram, finding: Finding) -> MassMask:
    """The finding's mask on the image's canvas. A box stands for an ellipse inside it."""
    canvas, outline = canvas_of(image), finding.outline
    assert outline
    if outline.shape is Shape.BOX:
        outline = Outline.ellipse(*finding_box(outline, 0))
    box = outline.bounds.grown(1).whole(image.shape)
    if not (box.width and box.height):
        raise Refusal("A mass lies outside the image.")
    mask = canvas.resampled(outline.mask(box.shape, box), int(box.x0), int(box.y0))
    if np.count_nonzero(mask & canvas.tissue) < _LEAST_AREA:
        raise Refusal("A mass is too small, or lies outside the breast.")
    terms = (finding.descriptors.get(name, "") for name in ("shape", "margin", "assessment"))
    return MassMask(mask, _MALIGNANT.get(finding.pathology), *terms)
