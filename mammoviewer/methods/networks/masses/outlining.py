"""Using the outliner: a prompt in an image's pixels becomes a mask over part of that image."""

import cv2
import numpy as np
import torch

from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL, Box, Canvas, Patch, Point
from mammoviewer.methods.networks.masses.crops import cut_canvas, float_tensor
from mammoviewer.methods.networks.masses.fitting import device_of
from mammoviewer.methods.networks.masses.outliner import BOX_CONTEXT, Outliner
from mammoviewer.methods.segment.regions import fill_holes, largest_region

_FIRST_HALF = 36 / MM_PER_PIXEL
_SMALLEST_HALF = 4.0
_CLICK_CONTEXT = 1.2
_MOST_PASSES = 4
_GRID = 256
_U, _V = np.meshgrid(*[(np.arange(_GRID, dtype=np.float32) + 0.5) * 2 / _GRID - 1] * 2)


def from_box(network: Outliner, canvas: Canvas, box: Box) -> Patch:
    centre, half = canvas.place(box)
    half = np.maximum(half, 1) * BOX_CONTEXT
    logits = _fine(outline_logits(network, canvas, centre, half, True, centre[None], np.zeros(1)))
    logits[np.maximum(abs(_U), abs(_V)) > 1 / BOX_CONTEXT] = -np.inf
    return canvas.laid(_best_region(logits), centre, half)


def from_click(network: Outliner, canvas: Canvas, click: Point) -> Patch:
    """The mask of the mass at a click. Each pass is framed for the size that the last found."""
    centre, _ = canvas.place((*click, *click))
    wanted = _FIRST_HALF
    for number in range(_MOST_PASSES):
        half = np.full(2, wanted)
        logits = outline_logits(network, canvas, centre, half, False, centre[None], np.ones(1))
        found = logits > 0
        rim = np.concatenate([found[0], found[-1], found[:, 0], found[:, -1]])
        growth = max(2 * _CLICK_CONTEXT * np.sqrt(found.mean()), 2.5 if rim.mean() > 0.05 else 0.25)
        wanted = max(wanted * growth, 3 * _SMALLEST_HALF)
        if number and 0.65 < wanted / half[0] < 1.35:
            break
    return canvas.laid(_region_at(_fine(logits), np.zeros(2)), centre, half)


def correction(
    network: Outliner, canvas: Canvas, bounds: Box, edge: Point, click: Point, adding: bool
) -> Patch:
    """The piece that a click adds to an outline, or cuts from it.

    `bounds` is the outline's box and `edge` its point nearest to the click. The piece always
    holds the click and reaches the edge, and the network shapes it from there.
    """
    corners = canvas.from_image(np.array([bounds[:2], bounds[2:], click]))
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    half = np.full(2, max(0.7 * np.ptp(corners, axis=0).max(), _SMALLEST_HALF) * BOX_CONTEXT)
    sign = 1.0 if adding else -1.0
    logits = outline_logits(network, canvas, centre, half, True, corners[2:], np.array([sign]))
    start, end = ((canvas.from_image(point) - centre) / half for point in (click, edge))
    way = end - start
    length = float(np.hypot(*way))
    along = ((_U - start[0]) * way[0] + (_V - start[1]) * way[1]) / max(length**2, 1e-9)
    along = along.clip(0, 1)
    away = np.hypot(_U - start[0] - along * way[0], _V - start[1] - along * way[1])
    reach = 0.18 + 0.9 * length
    pull = 8 * np.exp(-((away / (0.5 * reach)) ** 2)) - 4 * (away / reach) ** 2
    piece = _region_at(sign * _fine(logits).clip(-4, 4) + pull, start)
    return canvas.laid(piece, centre, half)


@torch.inference_mode()
def outline_logits(
    network: Outliner,
    canvas: Canvas,
    centre: np.ndarray,
    half: np.ndarray,
    boxed: bool,
    clicks: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    device = device_of(network)
    crop = cut_canvas(canvas, centre, half, network.crop_shape, device)
    extras = [half, boxed, (clicks - centre) / half, signs]
    inputs = [float_tensor([x], device) for x in extras]
    return network(crop, *inputs)[0, 0].cpu().numpy()


def _fine(logits: np.ndarray) -> np.ndarray:
    return cv2.resize(logits, (_GRID, _GRID), interpolation=cv2.INTER_CUBIC)


def _best_region(logits: np.ndarray) -> np.ndarray:
    """The largest region. It is never empty, since the user has said that there is a mass."""
    return fill_holes(largest_region(logits > min(0, logits.max() - 2)))


def _region_at(logits: np.ndarray, place: np.ndarray) -> np.ndarray:
    column, row = ((place + 1) / 2 * _GRID).astype(int)
    bump = max(2 - logits[row, column], 0) * np.exp(
        -((_U - place[0]) ** 2 + (_V - place[1]) ** 2) / 0.02
    )
    _, parts = cv2.connectedComponents((logits + bump > 0).astype(np.uint8))
    return fill_holes(parts == parts[row, column])
