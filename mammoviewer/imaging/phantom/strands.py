"""A phantom's lines: trabeculae, Cooper's ligaments, ducts, the walls of lobules, and vessels."""

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Values
from mammoviewer.imaging.phantom.contour import Contour
from mammoviewer.imaging.phantom.grid import PixelGrid

_STEPS = 8
_TAPER = np.sin(np.linspace(0, np.pi, _STEPS + 1))


def draw_strands(contour: Contour, grid: PixelGrid, rng: np.random.Generator) -> Values:
    """Fibrous tissue, with a mean near 0."""

    def anywhere(count: int) -> np.ndarray:
        x, y = rng.uniform((-125, -150), (8, 90), (count, 2)).T
        return np.asarray(contour.nipple + x + 1j * y)

    def following_ducts(starts: np.ndarray, length: float, scatter: float) -> np.ndarray:
        turn, bend = rng.normal(0, scatter, (2, len(starts), 1))
        wander = rng.normal(0, 0.14, (len(starts), _STEPS)).cumsum(axis=1)
        turns = turn + 0.6 * bend * np.linspace(-1, 1, _STEPS) + wander
        return _walks(contour, starts, length * rng.uniform(0.4, 1.6, len(starts)), turns)

    def drawn(paths: np.ndarray, height: float, width: float) -> Values:
        heights = height * rng.gamma(4, 1 / 4, (len(paths), 1)) * _TAPER
        return grid.lines(paths, heights * rng.uniform(0.4, 1.6, paths.shape), width)

    behind_nipple = rng.uniform(0, 22, 40) * np.exp(1j * rng.normal(0, 0.5, 40))
    ducts = np.append(contour.nipple + contour.inwards * behind_nipple, anywhere(400))
    return (
        drawn(following_ducts(anywhere(3200), 12, 0.65), 0.025, 0.19)
        + drawn(following_ducts(anywhere(280), 26, 0.4), 0.034, 0.22)
        + drawn(following_ducts(ducts, 24, 0.25), 0.02, 0.5)
        + drawn(_lobule_walls(contour, anywhere(170), rng), 0.03, 0.36)
        - 0.03
    )


def draw_vessels(contour: Contour, grid: PixelGrid, rng: np.random.Generator) -> Values:
    """Each winds from the chest wall or the axilla towards the nipple, and forks once."""
    count, steps = 6, 48
    heights = np.linspace(15, 185, count) + rng.normal(0, 9, count)
    starts = rng.uniform(-5, 25, count) + 1j * heights
    turns = np.pi + cv2.GaussianBlur(rng.normal(0, 0.9, (count, steps)), (9, 1), 1.5)
    trunks = _walks(contour, starts, 0.85 * np.abs(starts - contour.nipple), turns)
    forks, aside = trunks[:, steps // 3], rng.choice((-0.5, 0.5), (count, 1))
    branches = _walks(contour, forks, 0.6 * np.abs(forks - contour.nipple), turns[::-1] + aside)
    fading = np.sin(np.linspace(0.4, 3.1, steps + 1)) ** 0.5 * rng.uniform(0.6, 1.2, (count, 1))
    return grid.lines(trunks, 0.07 * fading, 0.62) + grid.lines(branches, 0.055 * fading, 0.4)


def _walks(
    contour: Contour, starts: np.ndarray, lengths: np.ndarray, turns: np.ndarray
) -> np.ndarray:
    """Paths that cross the ducts at the angles `turns`, a row for each path."""
    points, step = [starts], lengths / turns.shape[1]
    for turn in turns.T:
        points.append(points[-1] + step * contour.along_duct(points[-1]) * np.exp(1j * turn))
    return np.column_stack(points)


def _lobule_walls(contour: Contour, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The wall of a fat lobule shows as an arc, where the rays graze it."""
    start, sweep, radius, tilt = rng.uniform(
        (0, 1.3, 4, -0.6), (7, 2.8, 11, 0.6), (len(centres), 4)
    ).T
    turn = start + sweep * np.linspace(0, 1, _STEPS + 1)[:, None]
    arcs = radius * (1.5 * np.cos(turn) + 1j * np.sin(turn)) * np.exp(1j * tilt)
    return np.asarray(centres + arcs * contour.along_duct(centres)).T
