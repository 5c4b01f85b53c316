"""Checking the box, point, polygon or mask that a script passes in."""

import numpy as np

from mammoviewer.api.arguments import as_mask
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.tangles import why_refused
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.mask_files import traced

_FORMS = {
    "box": "a box must be (x0, y0, x1, y1): four numbers",
    "point": "a point must be (x, y): two numbers",
    "polygon": "a polygon must be three or more (x, y) pairs",
}


def given_shape(**shapes: object) -> tuple[str, object] | None:
    """The name and value of the one shape that is given, if any is."""
    given = [(name, value) for name, value in shapes.items() if value is not None]
    if len(given) > 1:
        raise UserError(f"give only one of {', '.join(shapes)}")
    return given[0] if given else None


def as_outline(name: str, value: object) -> Outline:
    """The outline of a `box`, a `point`, a `polygon`, an Outline or a Prediction."""
    if isinstance(value, Outline):
        return value
    if isinstance(value, Prediction):
        if len(value.tracings) != 1:
            count = len(value.tracings)
            raise UserError(f"the prediction has {count} traced outlines, and one is needed")
        return value.tracings[0]
    try:
        numbers = np.asarray(value, float)
        if name in ("box", "point"):
            outline = (Outline.box if name == "box" else Outline.point)(*numbers.tolist())
        else:
            outline = Outline.polygon(numbers)
    except (TypeError, ValueError, IndexError):
        raise UserError(f"{_FORMS.get(name, _FORMS['polygon'])}, all finite") from None
    if outline.is_in_fractions:
        raise UserError(f"the {name} is in fractions of the image, and must be in pixels")
    return outline


def outline_on(shape: tuple[int, int], **shapes: object) -> Outline:
    """A finding's outline from the one of `shapes` that is given, checked as an import does."""
    given = given_shape(**shapes)
    if given is None:
        raise UserError(f"it needs one of {', '.join(shapes)}")
    outline = _of_mask(given[1], shape) if given[0] == "mask" else as_outline(*given)
    if cause := why_refused(outline):
        raise UserError(cause)
    if not to_geometry(outline).area:
        raise UserError("its outline has no area")
    if not min(outline.bounds.whole(shape).shape):
        raise UserError("its outline lies outside the image")
    return outline


def _of_mask(mask: object, shape: tuple[int, int]) -> Outline:
    array = as_mask(mask, shape)
    if array.dtype.kind == "f" and not np.isin(array, (0, 1)).all():
        raise UserError("its mask holds fractions; threshold it first")
    return traced(array.astype(bool))
