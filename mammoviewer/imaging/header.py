"""What is known of an image without decoding its pixels."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.saved_window import SavedWindow

VIEWS = ("CC", "MLO", "ML", "LM", "LMO", "FB", "SIO", "ISO", "XCCL", "XCCM", "SPECIMEN")


class SpacingBasis(StrEnum):
    """What an image's millimetres rest on."""

    CORRECTED = "magnification-corrected"
    DETECTOR = "detector"
    CALIBRATED = "calibrated"
    STATED = "pixel-spacing"
    MANIFEST = "manifest"
    USER = "user"

    @property
    def words(self) -> str:
        return _BASIS_WORDS[self]


_BASIS_WORDS = {
    SpacingBasis.CORRECTED: "corrected for magnification",
    SpacingBasis.DETECTOR: "at the detector",
    SpacingBasis.CALIBRATED: "by the file's calibration",
    SpacingBasis.STATED: "by the file's pixel spacing",
    SpacingBasis.MANIFEST: "by the data set's pixel size",
    SpacingBasis.USER: "by your calibration",
}


class ImageKind(StrEnum):
    """How a picture was made. Only the first two may stand for a standard view."""

    CONVENTIONAL = ""
    GENERATED = "generated 2D"
    STEREO = "stereo"
    CONTRAST = "contrast"
    PARTIAL = "partial"
    PROJECTIONS = "projections"


@dataclass(frozen=True)
class Spacing:
    """Millimetres from one row to the next, and from one column to the next."""

    row: float
    column: float
    basis: SpacingBasis


@dataclass(frozen=True)
class Orientation:
    """How stored pixels are turned for display: transposed first, then flipped."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, array: NDArray[Any]) -> NDArray[Any]:
        array = np.swapaxes(array, 0, 1) if self.transpose else array
        return array[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]


@dataclass(frozen=True)
class Header:
    """An image's size, view, spacing and patient."""

    rows: int
    columns: int
    dicom: bool = False
    side: str | None = None
    """`L` or `R`."""
    view: str | None = None
    """One of `VIEWS`."""
    modifiers: tuple[str, ...] = ()
    """Letters such as `M` (magnified), `S` (spot) and `ID` (implant displaced)."""
    kind: ImageKind = ImageKind.CONVENTIONAL
    implant: bool = False
    spacing: Spacing | None = None
    orientation: Orientation = Orientation()
    oriented: bool = False
    """The file itself says which way the chest wall lies."""
    frame_order: tuple[int, ...] = (0,)
    """Stored frame indices, in order of position."""
    for_processing: bool = False
    other_exam: str = field(default="", compare=False)
    """What in a DICOM header says that this is no mammogram, such as `modality MR`."""
    synthetic: bool = False
    notices: tuple[str, ...] = ()
    """What the reader must be told about the picture."""
    patient_id: str = ""
    patient_issuer: str = ""
    """The authority that gave out the patient id."""
    patient_name: str = ""
    patient_age: int | None = None
    """In whole years, on the day of the study."""
    study_uid: str = ""
    study_date: str = ""
    """ISO 8601, or empty."""
    instance_uid: str = ""
    saved_windows: tuple[SavedWindow, ...] = ()
    """From imported presentation states. They change the display, never what methods see."""
    technique: tuple[str, ...] = field(default=(), compare=False)
    """Lines of corner text that hold no identity."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def frames(self) -> int:
        return len(self.frame_order)

    @property
    def middle_frame(self) -> int:
        """The stored frame that is shown first: the middle one by position."""
        return self.frame_order[self.frames // 2]

    @property
    def label(self) -> str:
        """Such as `RCC` or `LMLOID`; empty when neither side nor view is known."""
        return (self.side or "") + (self.view or "") + "".join(self.modifiers)
