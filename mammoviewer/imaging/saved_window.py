"""What a presentation state (GSPS) saves for the display of an image."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from mammoviewer.imaging.overlay_plane import OverlayPlane
from mammoviewer.imaging.shutter import Shutter


@dataclass(frozen=True)
class SavedWindow:
    """A DICOM window or a table, with the state's polarity, shutter and overlay planes.

    With neither a width nor a table, the image keeps its own window and polarity.
    """

    name: str
    """Free text, which may name a person."""
    centre: float = 0
    width: float = 0
    function: str = "LINEAR"
    slope: float = 1
    intercept: float = 0
    """The state's own rescale of stored values, which the window follows."""
    table: tuple[tuple[float, float], ...] = ()
    """Stored values and their outputs from 0 to 1, to be joined by straight lines."""
    inverse: bool = False
    """High outputs are dark, whatever the image's own polarity."""
    frames: tuple[int, ...] = ()
    """The stored frames that it is for; empty for all."""
    shutter: Shutter | None = None
    overlays: tuple[OverlayPlane, ...] = ()
    state_uid: str = ""
    created: str = ""
    """The state's date and time, as DICOM writes them."""


def merged(held: Iterable[SavedWindow], new: Iterable[SavedWindow]) -> tuple[SavedWindow, ...]:
    """The latest first, and each look once. A state that comes again replaces what it gave."""
    new = list(new)
    states = {window.state_uid for window in new}
    windows = [*new, *(window for window in held if window.state_uid not in states)]
    looks: dict[SavedWindow, SavedWindow] = {}
    for window in sorted(windows, key=lambda w: (w.created, w.state_uid), reverse=True):
        looks.setdefault(replace(window, name="", state_uid="", created=""), window)
    return tuple(looks.values())
