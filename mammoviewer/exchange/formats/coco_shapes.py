"""Outlines to and from COCO's boxes, polygons and run lengths."""

from typing import Any

import numpy as np

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.exchange.text import RowError
from mammoviewer.imaging.errors import MAX_PIXELS

_SMALLEST_POLYGON = 16
"""In pixels. A smaller area goes as run lengths, which every reader draws alike."""


def encode(outline: Outline, shape: tuple[int, int]) -> dict[str, Any]:
    """The outline as COCO's box, area and segmentation. Holes and points become run lengths."""
    window = outline.bounds.whole(shape)
    mask = outline.mask(window.shape, window)
    area = int(np.count_nonzero(mask))
    segmentation: Any
    if area >= _SMALLEST_POLYGON and all(len(part) == 1 for part in outline.parts):
        segmentation = [np.round(part[0], 3).ravel().tolist() for part in outline.parts]
    else:
        x, y = np.nonzero(np.diff(np.pad(mask.T, ((0, 0), (1, 1))), axis=1))
        edges = (x + int(window.x0)) * shape[0] + y + int(window.y0)
        edges, times = np.unique(edges, return_counts=True)  # A run may go on in the next column.
        counts = np.diff(np.r_[0, edges[times == 1], shape[0] * shape[1]])
        segmentation = {"size": list(shape), "counts": counts.tolist()}
    box = visible_box(outline, shape)
    return {
        "bbox": [round(value, 3) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1])],
        "area": area,
        "segmentation": segmentation,
    }


def visible_box(outline: Outline, shape: tuple[int, int]) -> list[float]:
    """The outline's box, cut to the image, and at least a pixel each way."""
    box = outline.bounds
    if outline.shape is Shape.POINT or min(box.width, box.height) < 1:
        box = box.whole(shape)
    return np.clip(box, 0, (*shape[::-1], *shape[::-1])).astype(float).tolist()


def decode(annotation: dict[str, Any], shape: tuple[int, int]) -> list[Outline]:
    """The outlines from the segmentation, else the box, else the labelled key points."""
    segmentation = annotation.get("segmentation")
    if isinstance(segmentation, dict):
        return [_from_runs(segmentation, shape)]
    if segmentation and any(segmentation):
        rings = segmentation if isinstance(segmentation[0], list) else [segmentation]
        rings = [np.array(ring, float).reshape(-1, 2) for ring in rings]
        if areas := [[ring] for ring in rings if len(ring) > 2]:
            return [Outline.polygons(areas)]
    if annotation.get("bbox"):
        x, y, width, height = map(float, annotation["bbox"])
        if min(width, height) < 0:
            raise RowError("its box has a negative size")
        return [
            Outline.box(x, y, x + width, y + height) if width or height else Outline.point(x, y)
        ]
    points = np.array(annotation.get("keypoints") or [], float).reshape(-1, 3)
    if not points[:, 2].any():
        raise RowError("has no segmentation, box or key point")
    return [Outline.point(x, y) for x, y, labelled in points if labelled]


def _from_runs(runs: dict[str, Any], shape: tuple[int, int]) -> Outline:
    rows, columns = map(int, runs["size"])
    if (rows, columns) != shape or rows * columns > MAX_PIXELS:
        raise RowError(f"its mask is {columns} x {rows}, and its image {shape[1]} x {shape[0]}")
    given = runs["counts"]
    counts = [int(count) for count in (_unpacked(given) if isinstance(given, str) else given)]
    if min(counts) < 0 or sum(counts) != rows * columns:
        raise RowError("its run lengths do not add up to the image")
    left, counts[0] = divmod(counts[0], rows)
    if len(counts) % 2:
        counts[-1] %= rows
    flat = np.repeat(np.arange(len(counts)) % 2 == 1, counts)
    return traced(flat.reshape(-1, rows).T, left, 0)


def _unpacked(text: str) -> list[int]:
    """Decode compressed counts: five bits a character, and deltas from the fourth count on."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        if not 0 <= bits < 64 or shift > 35:
            raise RowError("its run lengths are damaged")
        value |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20:
            value -= (1 << shift) if bits & 0x10 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
