"""A phantom's skin line, nipple and muscle, and the course of its ducts."""

from dataclasses import dataclass

import numpy as np

from mammoviewer.imaging.phantom.grid import FIELD_MM

_SKINS = {
    "CC": (
        *((-30, 12), (-6, 19), (8, 25), (38, 33), (70, 51), (96, 78), (112, 108)),
        *((112, 132), (99, 161), (73, 188), (40, 205), (10, 212), (-6, 219), (-30, 226)),
    ),
    "MLO": (
        *((70, -40), (66, -8), (63, 16), (68, 44), (86, 72), (107, 101), (120.5, 131.16)),
        *((115.5, 161.16), (98, 188), (68, 205), (36, 208), (23, 204), (16, 201)),
        *((13, 212), (15, 236), (21, 280)),
    ),
}
"""Control points, from the top down. The nipple's base is midway between the 7th and the 8th."""
_MUSCLE = 46 + 0j, 140j
_REACH_MM, _HALF_HEIGHT_MM = 112.0, 92.0
_NIPPLE_MM = 5.0
_DUCTS_FROM_MM, _DUCTS_MEET_MM = 9.0, 280.0
"""Ducts run on arcs of circles, between a point before the nipple and one far behind it."""


@dataclass(frozen=True, eq=False)
class Contour:
    """One view of a left breast, as it was positioned at one visit."""

    skin: np.ndarray
    """From above the field or behind the chest wall, round the nipple, and out again."""
    nipple: complex
    """Its base."""
    inwards: complex
    """The unit step from the nipple that meets the muscle or the chest wall at a right angle."""
    muscle: tuple[complex, complex] | None
    """The ends of the pectoral muscle's edge, in an oblique view."""
    size: float
    """Of her breasts, as a factor."""
    woman: int
    visit: int

    @classmethod
    def of(cls, view: str, woman: int, visit: int) -> "Contour":
        oblique = view != "CC"
        points = np.array(_SKINS["MLO" if oblique else "CC"]) @ (1, 1j)
        size, (top, bottom) = 1.0, _MUSCLE
        if woman:
            hers = np.random.default_rng(woman)
            size, height, sag = hers.uniform((0.85, 0.9, -0.04), (1.1, 1, 0.08))
            middle = 0 if oblique else FIELD_MM / 2
            y = middle + (points.imag - middle) * height + sag * points.real
            points, top, bottom = size * points.real + 1j * y, top * size, bottom * height * 1.08
        if visit:
            pull, lift = np.random.default_rng([woman, visit, oblique]).uniform(2, 5, 2)
            points, top, bottom = points - pull + 1j * lift, top - 2 * pull, bottom - 5j * lift
        wall, muscle = (bottom - top, (top, bottom)) if oblique else (1j, None)
        nipple = complex(points[6:8].mean())
        return cls(_rounded(points), nipple, 1j * wall / abs(wall), muscle, size, woman, visit)

    @property
    def width(self) -> float:
        return float(self.skin.real.max()) + 10

    @property
    def outline(self) -> np.ndarray:
        return np.append(self.skin, -40 + 1j * self.skin[[-1, 0]].imag)

    @property
    def nipple_outline(self) -> np.ndarray:
        turn = np.linspace(0, 2 * np.pi, 48)
        x, y = (np.sign(wave) * np.abs(wave) ** 0.85 for wave in (np.cos(turn), np.sin(turn)))
        return np.asarray(self.nipple + _NIPPLE_MM * (0.95 * x + 1j * y) * (-self.inwards) ** 0.6)

    def place(self, depth: float, offset: float) -> complex:
        """A lesion's centre, which is as far from the nipple in every view."""
        step = (1 - depth) * _REACH_MM * self.size - 1j * offset * _HALF_HEIGHT_MM
        return self.nipple + self.inwards * step

    def from_nipple(self, points: np.ndarray) -> np.ndarray:
        """The real part lies behind the nipple, and the imaginary part above it."""
        return np.asarray((points - self.nipple) / self.inwards)

    @staticmethod
    def duct_angle(from_nipple: np.ndarray) -> np.ndarray:
        """The angle at which each point's duct leaves the nipple."""
        own = from_nipple + _DUCTS_FROM_MM
        return np.asarray(np.angle(own / (_DUCTS_MEET_MM - own)))

    def along_duct(self, points: np.ndarray) -> np.ndarray:
        """The unit step along each point's duct, away from the nipple."""
        own = self.from_nipple(points) + _DUCTS_FROM_MM
        step = own * (_DUCTS_MEET_MM - own) * self.inwards
        return np.asarray(step / np.abs(step))


def _rounded(points: np.ndarray) -> np.ndarray:
    """Chaikin's corner cutting, whose curve passes through the middle of each side."""
    for _ in range(4):
        points = (points[:-1, None] + np.diff(points)[:, None] * (0.25, 0.75)).ravel()
    return points
