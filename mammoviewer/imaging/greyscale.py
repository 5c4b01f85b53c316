"""From stored values to brightness: padding, modality transform, one VOI, polarity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask, Pixels, Values


@dataclass(frozen=True)
class Window:
    """A DICOM window (PS3.3 C.11.2.1.2 and C.11.2.1.3)."""

    name: str
    centre: float
    width: float
    function: str = "LINEAR"

    def __call__(self, x: Floats) -> Floats:
        if self.function == "SIGMOID":
            return 0.5 + 0.5 * np.tanh(2 * (x - self.centre) / self.width)
        if self.function == "LINEAR_EXACT":
            return np.clip((x - self.centre) / self.width + 0.5, 0, 1)
        if self.width <= 1:
            return (x > self.centre - 0.5).astype(float)
        return np.clip((x - (self.centre - 0.5)) / (self.width - 1) + 0.5, 0, 1)

    @staticmethod
    def spanning(name: str, low: float, high: float) -> "Window":
        return Window(name, (low + high) / 2, (high - low) or 1.0, "LINEAR_EXACT")


@dataclass(frozen=True, eq=False)
class LookupTable:
    """A look-up table: `outputs`, from 0 to 1, at ascending `inputs`."""

    name: str
    inputs: Floats
    outputs: Floats

    def __call__(self, x: Floats) -> Floats:
        return np.interp(x, self.inputs, self.outputs)

    @cached_property
    def centre(self) -> float:
        return self._input_at(0.5)

    @cached_property
    def width(self) -> float:
        return max(2 * abs(self._input_at(0.75) - self._input_at(0.25)), 1.0)

    def _input_at(self, output: float) -> float:
        return float(self.inputs[np.argmin(np.abs(self.outputs - output))])


Voi = Window | LookupTable


@dataclass(frozen=True)
class Look:
    """A reader's window settings, which shift and stretch a preset's curve along its input."""

    preset: int = 0
    shift: float = 0.0
    """Towards darker, in widths of the preset."""
    stretch: float = 0.0
    """Doublings of the preset's width."""
    inverted: bool = False


@dataclass(frozen=True, eq=False)
class Greyscale:
    """The look-up tables from a Mammogram's pixel values to brightness."""

    modality: Floats
    """The value of each pixel level after the modality transform."""
    padding: Mask
    presets: tuple[Voi, ...]
    monochrome1: bool = False

    def voi(self, look: Look) -> Voi:
        return self.presets[look.preset if look.preset < len(self.presets) else 0]

    def window(self, look: Look) -> tuple[float, float]:
        """The centre and width that `look` amounts to, in modality values."""
        voi = self.voi(look)
        shift = -look.shift if self.monochrome1 else look.shift
        return voi.centre + shift * voi.width, voi.width * 2**look.stretch

    def brightness(self, look: Look) -> Floats:
        """From 0 to 1 with tissue bright, before the reader's inversion."""
        voi, x = self.voi(look), self.modality
        if look.shift or look.stretch:
            centre, width = self.window(look)
            x = voi.centre + (x - centre) * (voi.width / width)
        return 1 - voi(x) if self.monochrome1 else voi(x)

    @cached_property
    def curve(self) -> Values:
        """What methods see: the default VOI, tissue bright, padding 0."""
        return np.where(self.padding, 0, self.brightness(Look())).astype(np.float32)

    def to_screen(self, brightness: Floats, inverted: bool = False) -> np.ndarray:
        """An 8-bit table in which padding stays black."""
        shown = 1 - brightness if inverted else brightness
        return np.where(self.padding, 0, np.rint(shown * 255)).astype(np.uint8)


def plain_greyscale(top: int, *, monochrome1: bool = False) -> Greyscale:
    """For pixels that run from 0 to `top`, with no stored window."""
    levels = np.arange(top + 1, dtype=float)
    presets = (Window.spanning("Full range", 0, top),)
    return Greyscale(levels, np.zeros(top + 1, bool), presets, monochrome1)


def used_range(pixels: Pixels) -> int:
    """The top of the smallest bit depth, from 8 up, that holds the pixels."""
    return (1 << max(8, int(pixels.max()).bit_length())) - 1
