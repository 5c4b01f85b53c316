"""A phantom's masses and calcifications."""

from dataclasses import dataclass

import numpy as np

from mammoviewer.imaging.arrays import Values
from mammoviewer.imaging.phantom.grid import PixelGrid, rise

_ANGLES = np.linspace(-np.pi, np.pi, 72, endpoint=False)


@dataclass(frozen=True)
class Lesion:
    """The kind, place and size of a lesion to draw in a phantom."""

    kind: str
    """`round`, `spiculated` or `calcifications`."""
    depth: float = 0.45
    """From the chest wall (0) to the nipple (1)."""
    offset: float = 0.0
    """Along the chest wall, from -1 at the breast's top to 1 at its bottom."""
    radius_mm: float = 9.0


def add_lesion(
    value: Values, grid: PixelGrid, lesion: Lesion, centre: complex, rng: np.random.Generator
) -> np.ndarray:
    """Draw a lesion into `value`, and return its outline."""
    reach = 4 * lesion.radius_mm
    rows, columns = (
        slice(max(0, int((at - reach) / grid.mm)), int((at + reach) / grid.mm) + 1)
        for at in (centre.imag, centre.real)
    )
    patch = value[rows, columns]
    y, x = (
        (np.arange(size) + 0.5 + part.start) * grid.mm
        for size, part in zip(patch.shape, (rows, columns), strict=True)
    )
    points = (x + 1j * y[:, None] - centre).astype(np.complex64)
    draw = {"round": _circumscribed, "spiculated": _spiculated, "calcifications": _cluster}
    edge = draw[lesion.kind](patch, points, lesion.radius_mm, grid.mm, rng)
    return np.asarray(centre + edge * np.exp(1j * _ANGLES))


def _edge(radius: float, waves: dict[int, float], rng: np.random.Generator) -> np.ndarray:
    """The distance of a margin from its centre, at each of `_ANGLES`."""
    bumps = (size * np.cos(count * _ANGLES + rng.uniform(0, 7)) for count, size in waves.items())
    return np.asarray(radius * (1 + sum(bumps)))


def _relative(points: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """0 at the centre and 1 on the margin."""
    return np.asarray(np.abs(points) / np.interp(np.angle(points), _ANGLES, edge, period=2 * np.pi))


def _circumscribed(
    patch: Values, points: np.ndarray, radius: float, mm: float, rng: np.random.Generator
) -> np.ndarray:
    edge = _edge(radius, {2: 0.1, 3: 0.025, 4: 0.015}, rng)
    relative = _relative(points, edge)
    body = rise((1 - relative) * radius / max(0.35, mm / 2))
    patch *= 1 - 0.16 * np.exp(-((((relative - 1) * radius - 0.6) / 0.7) ** 2))  # Its halo.
    chord = np.sqrt(np.clip(1 - relative**2, 0, 1))
    patch += (1 - patch) * body * (0.13 + 0.28 * chord)
    return edge


def _spiculated(
    patch: Values, points: np.ndarray, radius: float, mm: float, rng: np.random.Generator
) -> np.ndarray:
    edge = _edge(radius, {2: 0.13, 3: 0.1, 4: 0.06, 5: 0.07, 7: 0.04, 9: 0.035, 13: 0.03}, rng)
    relative = _relative(points, edge)
    body = rise((1 - relative) * 4) * (0.5 + 0.5 * np.sqrt(np.clip(1 - relative**2, 0, 1)))
    waves = rng.normal(0, 0.6, (10, 2)) @ (1, 1j)
    lumps = 1 + 0.04 * sum(np.cos((points * wave).real + 9 * wave.imag) for wave in waves)
    spicules = _spicules(points, radius, mm, rng) * rise((relative - 0.75) * 4)
    patch += (0.98 - patch) * (1 - np.exp(-0.85 * body * lumps - 0.75 * spicules))
    return edge


def _spicules(points: np.ndarray, radius: float, mm: float, rng: np.random.Generator) -> Values:
    """Slightly bent rays that taper. Coarse pixels show them wider and fainter."""
    spicules, distance, angle = np.zeros(points.shape, np.float32), np.abs(points), np.angle(points)
    for _ in range(56):
        length = radius * (1.3 + min(rng.exponential(0.8), 2.4))
        away = (angle - rng.uniform(0, 7) + np.pi) % (2 * np.pi) - np.pi
        near = (np.abs(away) < 0.6) & (distance < length)
        out = distance[near]
        aside = out * away[near] + rng.normal(0, 0.13) * radius + rng.normal(0, 0.004) * out**2
        aside += 0.2 * np.sin(out / rng.uniform(1.5, 3) + rng.uniform(0, 7))
        left = ((length - out) / (length - 0.8 * radius)).clip(0, 1)
        width = 0.15 + rng.uniform(0.15, 0.75) * left**2
        seen = np.hypot(width, 0.4 * mm)
        height = rng.uniform(0.12, 0.3) * left**0.7 * width / seen
        spicules[near] += height * np.exp(-((aside / seen) ** 2) / 2)
    return spicules


def _cluster(
    patch: Values, points: np.ndarray, radius: float, mm: float, rng: np.random.Generator
) -> np.ndarray:
    """Particles of many shapes and sizes."""
    count = 26
    turns = 2.4 * np.arange(count) + rng.normal(0, 0.5, count)
    places = 0.78 * radius * np.linspace(0.05, 1, count) ** 0.8 * np.exp(1j * turns)
    for place in places + rng.normal(0, 0.07 * radius, (count, 2)) @ (1, 1j):
        near = np.abs(points - place) < 2 + 2 * mm
        own = (points[near] - place) * np.exp(1j * rng.uniform(0, 7))
        across = max(rng.uniform(0.09, 0.17), 0.6 * mm)
        along = across * rng.uniform(1, 2.2)
        spot = np.exp(-((own.real / along) ** 2 + (own.imag / across) ** 2) / 2)
        patch[near] += (1.1 - patch[near]) * rng.uniform(0.25, 0.7) * spot
    return np.full(len(_ANGLES), radius)
