"""A report's key images: each view with its numbered outlines, and a close-up of each finding."""

import base64
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Orientation
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.orientation import hung_orientation

OVERVIEW = (720, 560)
CLOSE_UP = 480
_INK, _WHITE = (66, 228, 240), (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
Picture = NDArray[np.uint8]


def overview(image: Mammogram, numbered: Sequence[tuple[int, Outline]]) -> str:
    """The whole view as a JPEG in base 64, on black and pushed to the chest wall's side."""
    turn = hung_orientation(image)
    rows, columns = image.shape[::-1] if turn.transpose else image.shape
    scale = min(OVERVIEW[0] / rows, OVERVIEW[1] / columns)
    picture = _picture(image, image.box, scale, turn)
    for number, outline in numbered:
        points = _draw(picture, outline, image.box, turn)
        x, y = points.mean(axis=0)[0] - 12, points[:, 1].min() - 12
        y = y if y > 30 else points[:, 1].max() + 36
        _write(picture, str(number), (np.clip(x, 0, picture.shape[1] - 44), y), 1.1, _INK)
    spare_y, spare_x = OVERVIEW[0] - picture.shape[0], OVERVIEW[1] - picture.shape[1]
    left = {"R": spare_x, "L": 0}.get(image.header.side or "", spare_x // 2)
    padding = ((spare_y // 2, spare_y - spare_y // 2), (left, spare_x - left), (0, 0))
    return _encoded(np.pad(picture, padding))


def close_up(image: Mammogram, outline: Outline) -> str:
    """A square round the finding, with a scale bar where the millimetres are known."""
    bounds, turn = outline.bounds, hung_orientation(image)
    side = max(1.8 * max(bounds.width, bounds.height), max(image.shape) / 10, 1)
    side = min(int(side), max(image.shape))
    x, y = (
        int(np.clip(centre - side / 2, 0, max(0, size - side)))
        for centre, size in zip(bounds.centre, image.shape[::-1], strict=True)
    )
    box = Box(x, y, x + side, y + side).whole(image.shape)
    picture = _picture(image, box, CLOSE_UP / side, turn)
    _draw(picture, outline, box, turn)
    picture = np.pad(picture, [(0, CLOSE_UP - size) for size in picture.shape[:2]] + [(0, 0)])
    if spacing := image.header.spacing:
        per_mm = CLOSE_UP / side / (spacing.row if turn.transpose else spacing.column)
        length = max((mm for mm in (5, 10, 20, 50) if mm * per_mm < CLOSE_UP / 2.5), default=1)
        end = (20 + round(length * per_mm), CLOSE_UP - 16)
        cv2.rectangle(picture, (20, CLOSE_UP - 20), end, _WHITE, cv2.FILLED)
        _write(picture, f"{length} mm", (20, CLOSE_UP - 30), 1.2, _WHITE)
    return _encoded(picture)


def _picture(image: Mammogram, box: Box, scale: float, turn: Orientation) -> Picture:
    rows, columns = (max(1, round(size * scale)) for size in box.shape)
    grey = np.rint(image.values(box, (rows, columns)) * 255).astype(np.uint8)
    return np.repeat(turn.apply(grey)[..., None], 3, axis=2).copy()


def _draw(picture: Picture, outline: Outline, box: Box, turn: Orientation) -> NDArray[np.float64]:
    """Draw an outline, and return its vertices in the picture."""
    rings = []
    for ring in outline.rings():
        share = (ring - (box.x0, box.y0)) / (box.width, box.height)
        share = share[:, ::-1] if turn.transpose else share
        share = np.where((turn.flip_x, turn.flip_y), 1 - share, share)
        rings.append(share.clip(-4, 5) * picture.shape[1::-1] - 0.5)
    fixed = [np.rint(ring * 16).astype(np.int32) for ring in rings]
    if outline.shape is Shape.POINT:
        cv2.circle(picture, fixed[0][0].tolist(), 12 * 16, _INK, 2, cv2.LINE_AA, 4)
    else:
        cv2.polylines(picture, fixed, True, _INK, 2, cv2.LINE_AA, 4)
    return np.concatenate(rings)


def _write(
    picture: Picture, text: str, at: tuple[float, float], size: float, ink: tuple[int, ...]
) -> None:
    x, y = int(at[0]), int(at[1])
    for place, colour in (((x + 2, y + 2), (0, 0, 0)), ((x, y), ink)):
        cv2.putText(picture, text, place, _FONT, size, colour, 2, cv2.LINE_AA)


def _encoded(picture: Picture) -> str:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return base64.b64encode(jpeg.tobytes()).decode()
