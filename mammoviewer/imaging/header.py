"""What is known of an image without decoding its pixels."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer.imaging.saved_window import SavedWindow

VIEWS = ("CC", "MLO", "ML", "LM", "LMO", "FB", "SIO", "ISO", "XCCL", "XCCM", "SPECIMEN")
REVISION = 1
"""Raise it when more is read from DICOM files, so that stored headers are read again."""
_CORRECTABLE = ("side", "view", "spacing", "patient_id", "patient_name", "study_uid", "study_date")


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
    """How a picture was made. `standing.py` says which kinds may stand for a standard view."""

    CONVENTIONAL = ""
    GENERATED = "generated 2D"
    LOW_ENERGY = "low energy"
    SLICE = "slice"
    """One plane of a tomosynthesis, without its stack."""
    STEREO = "stereo"
    """Any image of a biopsy, under stereotactic or tomosynthesis guidance."""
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
class SliceFile:
    """The file that holds one frame of a stack."""

    name: str
    """Its path from the folder of the first."""
    digest: str
    size: int
    modified_ns: int
    instance_uid: str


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
    secondary: bool = False
    """Made from other images, as a saved screen or a series of slabs is."""
    implant: bool = False
    spacing: Spacing | None = None
    orientation: Orientation = Orientation()
    oriented: bool = False
    """The file itself says which way the chest wall lies."""
    frame_order: tuple[int, ...] = (0,)
    """Stored frame indices, in order of position."""
    frame_mm: float | None = None
    """The distance from one frame to the next."""
    slices: tuple[SliceFile, ...] = ()
    """A file for each frame, if a project holds the stack as single files."""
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
    acquired: str = ""
    """Sorts the images of a study by when they were taken."""
    instance_uid: str = ""
    saved_windows: tuple[SavedWindow, ...] = ()
    """From imported presentation states. They change the display, never what methods see."""
    technique: tuple[str, ...] = field(default=(), compare=False)
    """Lines of corner text that hold no identity."""
    revision: int = 0
    """The `REVISION` that read a DICOM file."""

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

    @property
    def title(self) -> str:
        """The label and what sets the image apart, such as `RCC stereo`, `LMLO tomo`, `RCC raw`."""
        stack = self.frames > 1 and self.kind is not ImageKind.PROJECTIONS
        words = self.label, self.kind.value, "tomo" * stack, "raw" * self.for_processing
        return " ".join(filter(None, words))

    @property
    def outdated(self) -> bool:
        """Whether an earlier release stored this header, and its file has more to tell."""
        return self.dicom and self.revision < REVISION

    def updated(self, own: "Header") -> "Header":
        """This header, brought up to date from the file's `own` if it is outdated."""
        return self.applied_to(own) if self.outdated else self

    def applied_to(self, own: "Header") -> "Header":
        """The file's `own` header, with all that a user or a table may have put in this one."""
        kept = {name: getattr(self, name) for name in (*_CORRECTABLE, "saved_windows")}
        if self.patient_issuer or self.patient_id != own.patient_id:
            kept["patient_issuer"] = self.patient_issuer
        if self.side != own.side:  # The file's directions were read for the other side.
            kept |= {"orientation": self.orientation, "oriented": self.oriented}
        return replace(own, **kept)
