"""Checks of an image's findings and side against its pixels."""

import numpy as np
import shapely

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.wording import SIDES
from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram

AIR_BELOW = 0.15
"""Of the way from the darkest of the picture to the upper quartile of the breast."""
PARTLY_FROM = 0.25
LEANS_FROM = 0.2

Verdict = tuple[str, str]
"""A rule, and the words that follow a finding's name."""


def off_image(finding: Finding, header: Header) -> Verdict | None:
    if finding.outline is None:
        return None
    if finding.frame not in header.frame_order:
        return "off-image", f"is on frame {finding.frame + 1}, which the image does not have"
    shape, frame = to_geometry(finding.outline), shapely.box(0, 0, header.columns, header.rows)
    if not shape.intersects(frame):
        return "off-image", f"lies outside the image of {header.columns} x {header.rows} pixels"
    if finding.outline.shape is not Shape.POINT and not shape.area:
        return "empty", "has an outline with no area"
    if shape.area and (outside := shape.difference(frame).area / shape.area) >= PARTLY_FROM:
        return "off-image", f"lies {outside:.0%} outside the image"
    return None


def in_air(outline: Outline, image: Mammogram) -> Verdict | None:
    """Whether the outline lies in air, by brightness and by the breast mask, which can fail."""
    dark = _dark(image)
    inside = outline.mask(dark.shape, image.box)
    if not inside.any() or image.breast.all():
        return None
    if dark[inside].mean() >= 0.9:
        return "air", "lies in air: it is as dark as the background"
    if not image.breast[inside].any():
        around = outline.bounds.grown(max(image.shape) / 16)
        if dark[Outline.box(*around).mask(dark.shape, image.box)].mean() >= 0.4:
            return "air", "lies outside the breast, perhaps on a label"
    if (share := (dark & ~image.breast)[inside].mean()) >= PARTLY_FROM:
        return "partly-air", f"lies {share:.0%} in air or padding"
    return None


def wrong_side(image: Mammogram) -> str:
    """Why the picture contradicts its side, if it does. The chest wall is the brighter edge."""
    header = image.header
    if header.side is None or header.view == "SPECIMEN" or image.breast.all():
        return ""
    weight = header.orientation.apply(image.overview * image.breast).sum(axis=0)
    weight = np.trim_zeros(weight)
    third = len(weight) // 3
    if not third:
        return ""
    left, right = weight[:third].sum(), weight[-third:].sum()
    seen = "L" if left > right else "R"
    if seen == header.side or abs(left - right) < LEANS_FROM * (left + right):
        return ""
    return (
        f"Is labelled {SIDES[header.side].lower()}, but its chest wall is on the"
        f" {SIDES[seen].lower()}: the side is wrong or the picture is mirrored"
    )


def _dark(image: Mammogram) -> Mask:
    values = image.overview
    low, tissue = np.percentile(values, 1), np.percentile(values[image.breast], 75)
    return values < low + AIR_BELOW * (tissue - low)
