"""The fields of one class in the editor of the label scheme."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeySequence
from PySide6.QtWidgets import (
    QColorDialog,
    QFormLayout,
    QKeySequenceEdit,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import BUILT_IN, Attribute, LabelClass
from mammoviewer.domain.scheme_rules import LONGEST_NAME
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, column, flush, label, row
from mammoviewer.gui.widgets.swatch import swatch

_KINDS: dict[str, str] = {
    Kind.OTHER.value: "A lesion",
    Kind.ANATOMY.value: "Anatomy, which is no lesion",
    Kind.MASS.value: "A lesion: a kind of mass",
    Kind.CALCIFICATION.value: "A lesion: a kind of calcification",
    Kind.DISTORTION.value: "A lesion: a kind of distortion",
    Kind.ASYMMETRY.value: "A lesion: a kind of asymmetry",
}
_BETWEEN = ";"


class ClassForm(QWidget):
    """Shows a class, and announces each change to it."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._class = BUILT_IN[0]
        self.name = QLineEdit(maxLength=LONGEST_NAME)
        self.kind = choice(_KINDS)
        self.colour = button("", self._ask_colour)
        self.key = QKeySequenceEdit(maximumSequenceLength=1)
        self.attributes = QTableWidget(0, 2)
        self.attributes.setHorizontalHeaderLabels(["Attribute", "Choices"])
        self.attributes.horizontalHeader().setStretchLastSection(True)
        self.attributes.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.attributes.setStyleSheet(f"QTableWidget {{ gridline-color: {theme.BORDER}; }}")
        self.attributes.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.attributes.setColumnWidth(0, 130)
        self.attributes.verticalHeader().hide()
        self.attributes.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("It is", self.kind)
        form.addRow("Colour", row(self.colour, None))
        form.addRow("Key", row(self.key, button("No key", self.key.clear)))
        about = label(
            "Type an attribute in the empty row, with a semicolon between its choices. With no "
            "choices it takes any text. Empty its name to remove it.",
            "muted",
        )
        self.setLayout(flush(column(form, self.attributes, about)))
        self.name.textEdited.connect(lambda text: self._change(name=text.strip()))
        self.kind.activated.connect(lambda _: self._change(kind=Kind(self.kind.currentData())))
        self.key.keySequenceChanged.connect(self._key_typed)
        self.attributes.cellChanged.connect(self._attributes_edited)

    def show_class(self, own: LabelClass, *, fixed: bool) -> None:
        """A `fixed` class is a BI-RADS type, which keeps its name and its kind."""
        self._class = own
        self.name.setText(own.name)
        self.kind.setCurrentIndex(0 if fixed else max(self.kind.findData(own.kind.value), 0))
        self.name.setEnabled(not fixed)
        self.kind.setEnabled(not fixed)
        self._show_colour()
        with QSignalBlocker(self.key), QSignalBlocker(self.attributes):
            self.key.setKeySequence(QKeySequence(own.key))
            self.attributes.setRowCount(0)
            for each in own.attributes:
                self._add_row(each.name, f"{_BETWEEN} ".join(each.terms))
            self._add_row("", "")

    def _change(self, **fields: object) -> None:
        self._class = replace(self._class, **fields)  # type: ignore[arg-type]
        self._show_colour()
        self.edited.emit(self._class)

    def _show_colour(self) -> None:
        self.colour.setIcon(swatch(self._class))
        self.colour.setText(self._class.colour)

    def _ask_colour(self) -> None:
        colour = QColorDialog.getColor(QColor(self._class.colour), self, "Colour")
        if colour.isValid():
            self._change(colour=colour.name())

    def _key_typed(self, key: QKeySequence) -> None:
        self._change(key=key.toString())

    def _add_row(self, *cells: str) -> None:
        self.attributes.insertRow(place := self.attributes.rowCount())
        for number, text in enumerate(cells):
            self.attributes.setItem(place, number, QTableWidgetItem(text))

    def _attributes_edited(self) -> None:
        table = self.attributes
        rows = [
            [item.text().strip() if (item := table.item(place, n)) else "" for n in (0, 1)]
            for place in range(table.rowCount())
        ]
        if any(rows[-1]):
            with QSignalBlocker(table):
                self._add_row("", "")
        self._change(attributes=tuple(_attribute(*cells) for cells in rows if cells[0]))


def _attribute(name: str, choices: str) -> Attribute:
    return Attribute(name, tuple(filter(None, map(str.strip, choices.split(_BETWEEN)))))
