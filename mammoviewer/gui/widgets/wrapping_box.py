"""A drop-down box that never cuts its text off."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter


class WrappingBox(QComboBox):
    """May be narrower than its titles: the chosen one takes more lines, and the list is wider."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.currentIndexChanged.connect(self._fit_text)

    def setCurrentIndex(self, index: int) -> None:
        super().setCurrentIndex(index)
        self._fit_text()  # Signals may be blocked.

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_text()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_text()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isEditable():
            super().paintEvent(event)
            return
        option, field = self._parts()
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.setPen(self.text_colour())
            painter.drawText(field, _WRAPPED, self.currentText() or self.placeholderText())

    def text_colour(self) -> QColor:
        return self.palette().buttonText().color()

    def text_area(self) -> QRect:
        return self._parts()[1]

    def _parts(self) -> tuple[QStyleOptionComboBox, QRect]:
        self.initStyleOption(option := QStyleOptionComboBox())
        field = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        return option, field.adjusted(1, 0, -1, 0)

    def _extra_height(self) -> int:
        metrics, text, field = self.fontMetrics(), self.currentText(), self.text_area()
        if self.isEditable() or metrics.horizontalAdvance(text) <= field.width():
            return 0
        return max(0, metrics.boundingRect(field, _WRAPPED, text).height() - metrics.height())

    def _fit_text(self) -> None:
        extra = self._extra_height() if self.isVisible() else 0
        self.setMinimumHeight(self.sizeHint().height() + extra if extra else 0)
