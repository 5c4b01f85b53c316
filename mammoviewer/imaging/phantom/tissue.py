"""A phantom's normal tissue. Its numbers were chosen by eye, beside real mammograms."""

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Values
from mammoviewer.imaging.phantom.contour import Contour
from mammoviewer.imaging.phantom.grid import PixelGrid, rise
from mammoviewer.imaging.phantom.strands import draw_strands, draw_vessels
from mammoviewer.imaging.phantom.texture import TissueTexture, grain

_COARSE_ROWS = 384
"""Fat, glands and muscle are drawn at this size, so that they are the same in every image size."""


def draw_tissue(contour: Contour, grid: PixelGrid, density: float, seed: int) -> Values:
    """Grey values from 0 to 1."""
    rng = np.random.default_rng(seed)
    coarse = PixelGrid.over(contour.width, _COARSE_ROWS)
    texture = TissueTexture(contour, coarse, rng)
    inside = coarse.filled(contour.outline).astype(np.uint8)
    depth = coarse.blurred(cv2.distanceTransform(inside, cv2.DIST_L2, 5) * coarse.mm, 0.8)
    thickness = 1 - np.exp(-depth / 9)

    muscle = _muscle(contour, texture)
    spread = _spread(contour, texture, depth, density)
    clear_of_muscle = 1 - 2.5 * muscle.clip(0, 0.3)
    glands = _glands(texture, spread, density) * rise((depth - 2.5) / 1.5) * clear_of_muscle
    fat = 0.1 + thickness * (0.145 + 0.007 * texture.along_ducts(2.4, 12))
    fat += 0.06 * np.exp(-coarse.points.real / 35)
    fibres = 1.3 - 0.5 * density + 0.7 * rise(spread + 0.7)
    fibres *= (0.4 + 0.6 * thickness) * (1 - 1.4 * muscle)

    total = grid.resampled(fat + glands + muscle, coarse)
    lines, fine = draw_strands(contour, grid, rng), grain(grid, rng)
    total += grid.resampled(fibres, coarse) * (lines + fine * (0.008 + 0.12 * lines))
    total += draw_vessels(contour, grid, rng)
    return _with_skin(contour, grid, np.tanh(total))


def _spread(contour: Contour, texture: TissueTexture, depth: Values, density: float) -> Values:
    """Above 0 where glands lie: a cone behind the nipple, with fat under the skin and behind."""
    own = contour.from_nipple(texture.grid.points) / contour.size
    hers = np.random.default_rng([contour.woman, 3]) if contour.woman else None
    uneven, distance = texture.even(7, 60, hers), np.abs(own)
    under_skin = np.minimum(0.36 * distance - 3, 17 - 8 * density) * (1 + 0.2 * texture.even(5, 12))
    reach = 48 + 40 * density + 0.25 * own.imag.clip(-60, 45) + 5 * uneven
    limits = (
        (depth - under_skin) / 5,
        (reach - np.hypot(own.real, 0.85 * own.imag)) / 19,
        2.9 * density - 1.3 + 0.12 * uneven + 1.5 * np.exp(-distance / 24),
    )
    return np.asarray(-np.log(sum(np.exp(-2 * each.clip(-9, 9)) for each in limits)) / 2)


def _glands(texture: TissueTexture, spread: Values, density: float) -> Values:
    """Three sheets of gland, one over another, each with gaps of fat."""
    sheets = sum(
        rise(1.25 * (spread - 0.45 + 0.8 * texture.along_ducts(3.5, largest)))
        for largest in (30, 18, 11)
    )
    sheets *= 0.78 + 0.3 * np.exp(-2.5 * np.abs(texture.along_ducts(5, 13)))
    # An island of gland that is as large as a mass would be one, to a reader and to a detector.
    excess = sheets - 2.6 * rise(0.85 * (spread - 0.45))
    sheets -= 0.55 * texture.grid.blurred(excess, 3.5).clip(0) * rise(3 * sheets - 1)
    return np.asarray(sheets * (0.085 + 0.18 * density) * (1 + 0.11 * texture.even(2.8, 7)))


def _muscle(contour: Contour, texture: TissueTexture) -> Values:
    """The pectoral muscle, with a front that bulges a little and fibres that fan out."""
    if contour.muscle is None:
        return np.zeros(texture.grid.shape, np.float32)
    top, bottom = contour.muscle
    own = (texture.grid.points - top) / (bottom - top)
    down = own.real.clip(0, 1)
    within = own.imag * abs(bottom - top) + 2.5 * np.sin(np.pi * down) - 1.2
    bundles = texture.at(6 * own.real + 1j * within / (1.35 - down), 2.6, 14)
    body = (0.41 - 0.27 * np.exp(-within.clip(0) / 20) + 0.013 * bundles) * (1 - 0.45 * down)
    return np.asarray(body * rise((within + 0.3 * bundles) / 0.9), np.float32)


def _with_skin(contour: Contour, grid: PixelGrid, value: Values) -> Values:
    """The skin line, which thickens at the areola, and the nipple."""
    along = np.gradient(contour.skin)
    line = contour.skin + 0.55j * along / np.abs(along)
    areola = np.exp(-((np.abs(line - contour.nipple) / 15) ** 2))
    value = value + grid.lines(line[None], 0.11 + 0.14 * areola[None], 0.45)
    breast = grid.blurred(grid.filled(contour.outline).astype(np.float32), 0.2)
    nipple = grid.blurred(grid.filled(contour.nipple_outline).astype(np.float32), 0.9)
    return np.asarray(value * breast + 0.22 * nipple * (1 - 0.75 * breast), np.float32)
