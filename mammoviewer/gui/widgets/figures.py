"""Arrays as QImages, and QImages as PNG or PDF figures."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QMarginsF, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter

from mammoviewer.errors import UserError
from mammoviewer.output import OutputFile, Replacing

_DOTS_AN_INCH = 300


def picture(array: NDArray[np.uint8]) -> QImage:
    """A QImage of rows of greys or of RGB."""
    array = np.ascontiguousarray(array)
    kind = QImage.Format.Format_Grayscale8 if array.ndim == 2 else QImage.Format.Format_RGB888
    return QImage(array.data, array.shape[1], array.shape[0], array.strides[0], kind).copy()


def save_figure(image: QImage, path: Path) -> None:
    """Write an image as PNG or as a one-page PDF, by the path's suffix."""
    kind = path.suffix.lower()
    if kind not in (".png", ".pdf"):
        raise UserError(f"{path}: a figure must end in .png or .pdf")
    with OutputFile(path, Replacing(overwrite=True)).staged() as scratch:
        if not (image.save(str(scratch)) if kind == ".png" else _write_pdf(image, scratch)):
            raise UserError(f"{path}: cannot be written")


def _write_pdf(image: QImage, path: Path) -> bool:
    writer = QPdfWriter(str(path))
    writer.setCreator("MammoViewer")
    writer.setResolution(_DOTS_AN_INCH)
    writer.setPageSize(
        QPageSize(
            QSizeF(image.size()) / _DOTS_AN_INCH,
            QPageSize.Unit.Inch,
            "",
            QPageSize.SizeMatchPolicy.ExactMatch,
        )
    )
    writer.setPageMargins(QMarginsF())
    painter = QPainter()
    if not painter.begin(writer):
        return False
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    painter.drawImage(painter.viewport(), image)
    return painter.end()
