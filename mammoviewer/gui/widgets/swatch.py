"""A class's colour as an icon, and a box for choosing a class."""

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QComboBox

from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.domain.wording import sentence_case


def swatch(own: LabelClass) -> QIcon:
    """Filled for a lesion, and hollow for anatomy."""
    picture, colour = QPixmap(32, 32), QColor(own.colour)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 4))
        painter.setBrush(colour if own.is_lesion else Qt.GlobalColor.transparent)
        painter.drawRoundedRect(QRectF(7, 7, 18, 18), 3, 3)
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)  # Qt would tint it.
    return icon


def fill_with_classes(box: QComboBox, scheme: LabelScheme) -> None:
    with QSignalBlocker(box):
        box.clear()
        for each in scheme.classes:
            key = f"  ({each.key})" if each.key else ""
            box.addItem(swatch(each), sentence_case(each.name) + key, each.name)
