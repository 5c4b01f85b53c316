"""Using the detector: a canvas becomes a heat map and ranked peaks."""

import cv2
import numpy as np
import torch

from mammoviewer.methods.networks.gpu import without_cudnn
from mammoviewer.methods.networks.masses.canvas import Canvas, Patch
from mammoviewer.methods.networks.masses.crops import cut_canvas
from mammoviewer.methods.networks.masses.detector import TYPICAL_DIAMETER, Detector
from mammoviewer.methods.networks.masses.encoder import PATCH
from mammoviewer.methods.networks.masses.fitting import device_of
from mammoviewer.progress import Progress

LEAST_SCORE = 0.01
_CELL = 3
_LARGE_DIAMETERS = (75, 100)
"""Between these, in canvas pixels, the coarsest scale takes over."""
_APART = 1.6
"""Two peaks within this many radii are on one mass."""


def detect(network: Detector, canvas: Canvas, progress: Progress) -> tuple[Patch, np.ndarray]:
    """The heat map, and rows of x, y, score and radius on the canvas, best first."""
    scales = []
    for done, zoom, flips in ((0.0, 1.0, ()), (0.65, 0.7, (2,)), (0.95, 0.33, (3,))):
        progress(done, "Searching for masses")
        scales.append(detect_at_zoom(network, canvas, zoom, flips))
    return _found(canvas, 0.6 * scales[0] + 0.4 * scales[1], scales[2])


def propose(network: Detector, canvas: Canvas, progress: Progress) -> tuple[Patch, np.ndarray]:
    """As `detect` in a quarter of the time, for a reviewer to look at the peaks more closely."""
    scales = []
    for done, zoom, flips in ((0.0, 0.7, (2,)), (0.8, 0.33, (3,))):
        progress(done, "Searching for masses")
        scales.append(detect_at_zoom(network, canvas, zoom, flips, skip_air=True))
    return _found(canvas, 0.7 * scales[0] + 0.3 * scales[1], scales[1])


def _found(canvas: Canvas, fine: np.ndarray, coarse: np.ndarray) -> tuple[Patch, np.ndarray]:
    large = np.interp(coarse[..., 1], np.log(_LARGE_DIAMETERS), (0, 1))
    share = large * (coarse[..., 0] > fine[..., 0])
    logits, log_diameters = (fine + share[..., None] * (coarse - fine)).transpose(2, 0, 1)
    heat = 1 / (1 + np.exp(-cv2.GaussianBlur(logits, (0, 0), 1.5)))
    tissue = canvas.tissue.astype(np.float32)
    heat *= cv2.resize(tissue, heat.shape[::-1], interpolation=cv2.INTER_AREA) > 0.99

    size = np.array(canvas.values.shape[::-1])
    peaks = _peaks(heat, np.exp(log_diameters) / 2, size / heat.shape[::-1])
    return canvas.laid(heat.astype(np.float32), size / 2, size / 2), peaks


@torch.inference_mode()
def detect_at_zoom(
    network: Detector,
    canvas: Canvas,
    zoom: float,
    flips: tuple[int, ...] = (),
    skip_air: bool = False,
) -> np.ndarray:
    """Logit and log diameter in canvas pixels, on a grid over the whole canvas."""
    size = np.array(canvas.values.shape[::-1])
    columns, rows = (np.maximum(np.rint(size * zoom / PATCH), 2).astype(int) * PATCH).tolist()
    crop = cut_canvas(canvas, size / 2, size / 2, (rows, columns), device_of(network))
    with without_cudnn(crop.device):
        maps = network(crop.flip(flips), skip_air).flip(flips)[0].permute(1, 2, 0).cpu().numpy()
    maps[..., 1] += np.log(TYPICAL_DIAMETER / zoom)
    return cv2.resize(maps, (size // _CELL).tolist())


def _peaks(heat: np.ndarray, radii: np.ndarray, cell: np.ndarray) -> np.ndarray:
    y, x = np.nonzero((heat == cv2.dilate(heat, np.ones((5, 5)))) & (heat >= LEAST_SCORE))
    found = np.column_stack([(x + 0.5) * cell[0], (y + 0.5) * cell[1], heat[y, x], radii[y, x]])
    kept: list[np.ndarray] = []
    for peak in found[np.argsort(-found[:, 2])]:
        if all(np.hypot(*(peak - best)[:2]) > _APART * max(best[3], peak[3]) for best in kept):
            kept.append(peak)
    return np.array(kept).reshape(-1, 4)
