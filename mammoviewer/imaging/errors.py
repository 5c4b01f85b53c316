"""The errors raised for a file that cannot be read as an image."""

from mammoviewer.errors import UserError

MAX_PIXELS = 80_000_000
"""For one frame. The largest scanned films have about 40 million."""


class ImageError(UserError):
    """The file is empty, damaged, too large or of a kind that cannot be shown."""


class NotAnImage(ImageError):
    """The file is in no image format that MammoViewer reads."""


class DicomObject(NotAnImage):
    """A sound DICOM file that describes images, such as a SEG, an SR or a presentation state."""


def check_size(rows: int, columns: int) -> None:
    """Raise ImageError for an image that is empty or too large."""
    if rows < 1 or columns < 1:
        raise ImageError("has no pixels")
    if rows * columns > MAX_PIXELS:
        raise ImageError(
            f"is too large: {columns} x {rows} pixels, "
            f"and the limit is {MAX_PIXELS // 1_000_000} million"
        )
