"""A label for a bar whose width varies."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from mammoviewer.gui.widgets import theme


class ElidedLabel(QLabel):
    """Muted plain text that takes the room that is left, and ends a cut line with an ellipsis."""

    def __init__(self, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        elided, cut = self.fontMetrics().elidedText, Qt.TextElideMode.ElideRight
        text = "\n".join(elided(line, cut, self.width()) for line in self.text().split("\n"))
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(self.rect(), self.alignment(), text)
