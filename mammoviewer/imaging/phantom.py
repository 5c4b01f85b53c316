"""Synthetic mammograms with known lesions, for the demo, the tests and the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask, Pixels, Values
from mammoviewer.imaging.greyscale import plain_greyscale
from mammoviewer.imaging.header import Header, Spacing, SpacingBasis
from mammoviewer.imaging.mammogram import Mammogram

FIELD_MM = 240.0
"""The height of every phantom, whatever its number of rows."""
TOP = 4095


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


@dataclass(frozen=True, eq=False)
class Phantom:
    """A synthetic mammogram with its lesions and breast mask."""

    image: Mammogram
    lesions: tuple[Lesion, ...]
    rings: tuple[Floats, ...]
    """Each lesion's true outline, as rows of (x, y)."""
    breast: Mask


def draw_phantom(
    *,
    side: str = "L",
    view: str = "MLO",
    lesions: Sequence[Lesion] = (),
    shape: tuple[int, int] = (1024, 832),
    density: float = 0.4,
    seed: int = 0,
) -> Phantom:
    """A 12-bit image, hung the conventional way. `density` runs from fatty (0) to dense (1)."""
    rng = np.random.default_rng(seed)
    mm = FIELD_MM / shape[0]
    y = ((np.arange(shape[0], dtype=np.float32) + 0.5) * mm)[:, None]
    x = ((np.arange(shape[1], dtype=np.float32) + 0.5) * mm)[None, :]
    oblique = view != "CC"
    reach, middle, half_height = (118.0, 132.0, 84.0) if oblique else (112.0, 120.0, 92.0)

    along = (y - middle - (0.12 * x if oblique else 0)) / half_height
    radius = np.hypot(x / reach, along)
    if oblique:
        axilla = 0.55 * x / np.maximum(18 + 0.27 * np.minimum(y, 130), 1) + 0.3
        axilla = axilla + np.clip(along + 0.2, 0, None) ** 2
        radius = -np.logaddexp(-10 * radius, -10 * axilla) / 10
    nipple_y = middle + (0.12 * reach if oblique else 0)
    radius = radius - 0.04 * np.exp(-(((y - nipple_y) / 5) ** 4)) * (x > reach / 2)
    thickness = np.sqrt(1 - (1 - np.clip((1 - radius) / 0.2, 0, 1)) ** 2)

    gland = np.exp(-((((x / reach - 0.52) / 0.34) ** 2 + (along / 0.6) ** 2) ** 1.5))
    lumps = _power_law(shape, 3.0, rng)
    strands = np.exp(-np.abs(_power_law(shape, 3.4, rng)) * 7)
    glandular = 0.5 + 0.5 * np.tanh(0.33 * lumps + 1.9 * gland * (0.45 + density) - 1.4)
    value = 0.27 + 0.30 * glandular + 0.02 * lumps + 0.045 * strands * (0.4 + gland)
    if oblique:
        muscle = 0.5 + 0.5 * np.tanh((1 - x / 46 - y / 140) * 28)
        value = value + muscle * (0.62 + 0.12 * (1 - x / 46) - value) * 0.72

    value = value.astype(np.float32)
    rings = []
    for lesion in lesions:
        cx = lesion.depth * reach
        cy = middle + lesion.offset * half_height + (0.12 * cx if oblique else 0)
        rings.append(_add_lesion(value, lesion, cx / mm, cy / mm, mm, rng))

    value = value * thickness + 0.10 * np.exp(-(((1 - radius) / 0.012) ** 2)) + 0.03
    value = value + 0.006 * rng.standard_normal(shape, np.float32)
    breast = radius < 1
    pixels: Pixels = (np.clip(value * TOP, 1, TOP) * breast).astype(np.uint16)
    if side == "R":
        pixels, breast = pixels[:, ::-1].copy(), breast[:, ::-1]
        rings = [ring * (-1, 1) + (shape[1], 0) for ring in rings]
    spacing = Spacing(mm, mm, SpacingBasis.CORRECTED)
    header = Header(*shape, side=side, view=view, spacing=spacing, synthetic=True)
    image = Mammogram(header, pixels, plain_greyscale(TOP))
    return Phantom(image, tuple(lesions), tuple(rings), breast)


def _power_law(shape: tuple[int, int], beta: float, rng: np.random.Generator) -> Values:
    """Noise whose power falls as frequency^-beta, like breast tissue's; the same at any size."""
    grid = (768, round(768 * shape[1] / shape[0]))
    frequency = np.hypot(np.fft.fftfreq(grid[0])[:, None], np.fft.rfftfreq(grid[1]))
    spectrum = np.fft.rfft2(rng.standard_normal(grid)) * (frequency + 0.012) ** (-beta / 2)
    noise = np.fft.irfft2(spectrum, grid).astype(np.float32)
    noise = (noise - noise.mean()) / noise.std()
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _add_lesion(
    value: Values, lesion: Lesion, cx: float, cy: float, mm: float, rng: np.random.Generator
) -> Floats:
    radius = lesion.radius_mm / mm
    angles = np.linspace(-np.pi, np.pi, 72, endpoint=False)
    roughness = {"round": 0.035, "spiculated": 0.09, "calcifications": 0.0}[lesion.kind]
    waves = range(2, 8 if lesion.kind == "spiculated" else 4)
    edge = np.ones_like(angles)
    for k in waves:
        edge += roughness * rng.uniform(0.3, 1) * np.cos(k * angles + rng.uniform(0, 7))

    rows = slice(max(0, int(cy - 3 * radius)), int(cy + 3 * radius) + 1)
    columns = slice(max(0, int(cx - 3 * radius)), int(cx + 3 * radius) + 1)
    patch = value[rows, columns]
    dy = (np.arange(patch.shape[0]) + rows.start + 0.5 - cy)[:, None]
    dx = (np.arange(patch.shape[1]) + columns.start + 0.5 - cx)[None, :]
    angle, distance = np.arctan2(dy, dx), np.hypot(dx, dy) / radius

    if lesion.kind == "calcifications":
        for _ in range(18):
            turn, out = rng.uniform(0, 7), 0.85 * radius * np.sqrt(rng.uniform())
            size = max(rng.uniform(0.14, 0.3) / mm, 0.6)
            near = np.hypot(dx - out * np.cos(turn), dy - out * np.sin(turn)) / size
            patch += rng.uniform(0.25, 0.42) * np.exp(-(near**2) / 2)
    else:
        relative = distance / np.interp(angle, angles, edge, period=2 * np.pi)
        sharpness = 14 if lesion.kind == "round" else 6
        body = 0.5 + 0.5 * np.tanh((1 - relative) * sharpness)
        patch += body * (
            0.45 * (0.62 - patch) + 0.13 + 0.1 * np.sqrt(np.clip(1 - relative**2, 0, 1))
        )
        for _ in range(26 if lesion.kind == "spiculated" else 0):
            away, length = angle - rng.uniform(0, 7), rng.uniform(1.5, 2.7)
            aside = distance * np.sin(away) * lesion.radius_mm / 0.45
            fade = np.clip(1 - distance / length, 0, 1) * (np.cos(away) > 0) * (1 - body)
            patch += 0.2 * fade * np.exp(-(aside**2))
    return np.column_stack(
        [cx + radius * edge * np.cos(angles), cy + radius * edge * np.sin(angles)]
    )
