"""Random fields whose power falls as frequency^-beta, as it does in mammograms."""

import cv2
import numpy as np

from mammoviewer.imaging.arrays import Values
from mammoviewer.imaging.phantom.contour import Contour
from mammoviewer.imaging.phantom.grid import FIELD_MM, PixelGrid

_TILE = 256
_GRAIN_MM = 0.3


class TissueTexture:
    """New fields over one breast, each with a mean of 0 and a deviation of 1.

    `largest` is the wavelength in millimetres above which a field's spectrum is flat.
    """

    def __init__(self, contour: Contour, grid: PixelGrid, rng: np.random.Generator) -> None:
        self._rng, self.grid = rng, grid
        own = contour.from_nipple(grid.points)
        if contour.visit:
            phase = np.random.default_rng([contour.woman, contour.visit]).uniform(0, 7)
            own = own + 4 * np.sin(own.imag / 22) + 4j * np.sin(own.real / 22 + phase)
        self._plain = own
        own = own + 1.5 * (self.even(7, 30) + 1j * self.even(7, 30))
        self._fan = 0.66 * np.abs(own) + 40j * contour.duct_angle(own)

    def even(self, beta: float, largest: float, rng: np.random.Generator | None = None) -> Values:
        """The same in all directions."""
        return self.at(self._plain, beta, largest, rng)

    def along_ducts(self, beta: float, largest: float) -> Values:
        """Drawn out into streaks that meet at the nipple."""
        return self.at(self._fan, beta, largest)

    def at(
        self,
        points: np.ndarray,
        beta: float,
        largest: float,
        rng: np.random.Generator | None = None,
    ) -> Values:
        """A field's values at one point for each pixel."""
        tile = _power_law(beta, largest / self.grid.mm, rng or self._rng)
        x, y = ((part / self.grid.mm).astype(np.float32) for part in (points.real, points.imag))
        return np.asarray(cv2.remap(tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


def grain(grid: PixelGrid, rng: np.random.Generator) -> Values:
    """The texture that is finer than a millimetre or two."""
    own = PixelGrid.over(grid.shape[1] * grid.mm, round(FIELD_MM / _GRAIN_MM))
    tiles = np.tile(_power_law(2.4, 2.5 / _GRAIN_MM, rng), np.array(own.shape) // _TILE + 1)
    return grid.resampled(tiles[: own.shape[0], : own.shape[1]], own)


def _power_law(beta: float, largest: float, rng: np.random.Generator) -> Values:
    """A square that repeats without a seam. `largest` is in its pixels."""
    down, across = (f(_TILE).astype(np.float32) for f in (np.fft.fftfreq, np.fft.rfftfreq))
    gain = (1 + largest**2 * (down[:, None] ** 2 + across**2)) ** (-beta / 4)
    gain[0, 0] = 0
    spectrum = rng.random((*gain.shape, 2), np.float32) - 0.5
    noise = np.fft.irfft2(spectrum.view(np.complex64)[..., 0] * gain).astype(np.float32)
    return np.asarray(noise / noise.std())
