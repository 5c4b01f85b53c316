"""The window that a presentation state (GSPS) saves for an image."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SavedWindow:
    """A DICOM window, in modality values."""

    name: str
    centre: float
    width: float
    function: str = "LINEAR"
