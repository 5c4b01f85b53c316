"""From stored values to brightness: padding, modality transform, one VOI, polarity."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mammoviewer.imaging.arrays import Floats, Mask, Pixels, Values
from mammoviewer.imaging.saved_window import SavedWindow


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


class Preset(NamedTuple):
    """A VOI with its polarity. The VOI's name holds no free text of a presentation state."""

    voi: Voi
    inverse: bool
    saved: SavedWindow | None = None


@dataclass(frozen=True)
class Look:
    """A reader's window settings, which shift and stretch a preset's curve along its input."""

    preset: int | None = None
    """An index into `Greyscale.offered`. None is the latest saved window, or else the first."""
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
    lowest: int = 0
    """The stored value of pixel level 0."""
    saved: tuple[SavedWindow, ...] = ()
    """From presentation states, the latest first."""

    @cached_property
    def offered(self) -> tuple[Preset, ...]:
        """The file's presets, and then the saved windows that look other than its default."""
        offered = [Preset(voi, self.monochrome1) for voi in self.presets]
        for saved in self.saved:
            name = f"Saved window {len(offered) - len(self.presets) + 1}"
            preset = self._preset_of(saved, name)
            shown = np.abs(preset.inverse - preset.voi(self.modality))
            differs = np.abs(shown - self._default)[~self.padding].max(initial=0) > 1 / 255
            if differs or saved.shutter or saved.overlays:
                offered.append(preset)
        return tuple(offered)

    def preset(self, look: Look) -> Preset:
        offered, own = self.offered, len(self.presets)
        if look.preset is not None and look.preset < len(offered):
            return offered[look.preset]
        return offered[own if own < len(offered) else 0]

    def voi(self, look: Look) -> Voi:
        return self.preset(look).voi

    def window(self, look: Look) -> tuple[float, float]:
        """The centre and width that `look` amounts to, in modality values."""
        voi, inverse, _ = self.preset(look)
        shift = -look.shift if inverse else look.shift
        return voi.centre + shift * voi.width, voi.width * 2**look.stretch

    def brightness(self, look: Look) -> Floats:
        """From 0 to 1, before the reader's inversion. The file's presets show tissue bright."""
        (voi, inverse, _), x = self.preset(look), self.modality
        if look.shift or look.stretch:
            centre, width = self.window(look)
            x = voi.centre + (x - centre) * (voi.width / width)
        return 1 - voi(x) if inverse else voi(x)

    @cached_property
    def curve(self) -> Values:
        """What methods see: the file's default VOI, tissue bright, padding 0."""
        return np.where(self.padding, 0, self._default).astype(np.float32)

    @property
    def _default(self) -> Floats:
        outputs = self.presets[0](self.modality)
        return 1 - outputs if self.monochrome1 else outputs

    def _preset_of(self, saved: SavedWindow, name: str) -> Preset:
        """A state has its own way from stored values, in place of the file's (PS3.4 N.2.1)."""
        if not (saved.table or saved.width):
            return Preset(replace(self.presets[0], name=name), self.monochrome1, saved)
        stored = np.arange(len(self.modality), dtype=float) + self.lowest
        if saved.table:
            outputs = np.interp(stored, *np.transpose(saved.table))
        else:
            window = Window(name, saved.centre, saved.width, saved.function)
            rescaled = stored * saved.slope + saved.intercept
            if np.array_equal(rescaled, self.modality):
                return Preset(window, saved.inverse, saved)
            outputs = window(rescaled)
        order = np.argsort(self.modality, kind="stable")
        return Preset(LookupTable(name, self.modality[order], outputs[order]), saved.inverse, saved)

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
