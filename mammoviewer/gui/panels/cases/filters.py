"""The controls that make a worklist query."""

from enum import Enum

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from mammoviewer.domain.finding import Pathology
from mammoviewer.domain.own_columns import COLUMN_PREFIX, OwnColumn
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.gui.panels.cases.cell_filters import CellFilterList
from mammoviewer.gui.panels.cases.dates import DateFilter
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, label, refill, row
from mammoviewer.project.study_query import StudyOrder, StudyShow, WorklistQuery
from mammoviewer.project.worklist import Order, Query, Show


def pathology_choice(anything: str = "Any") -> QComboBox:
    return choice({"": anything} | {each.value: each.capitalize() for each in Pathology})


def class_titles(scheme: LabelScheme, anything: str = "Any") -> dict[str, str]:
    return {"": anything} | {c.name: c.name[0].upper() + c.name[1:] for c in scheme.classes}


def _titles(options: type[Enum]) -> dict[str, str]:
    return {option.name: option.value for option in options}


def _choice_of(options: type[Enum]) -> QComboBox:
    return choice(_titles(options))


class Filters(QWidget):
    """A form with a control for each field of a Query and a WorklistQuery."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._readers: dict[str, Reader] = {}
        self._columns: dict[str, OwnColumn] = {}
        self.status, self.reader, self.model = _choice_of(Show), choice({}), choice({})
        self.kind, self.pathology = choice({}), pathology_choice()
        self.cells = CellFilterList(session)
        self.disagreeing, self.audited = QCheckBox("Readers disagree"), QCheckBox("Audit flag")
        self.score = QDoubleSpinBox(maximum=1, singleStep=0.05)
        self.score.setSpecialValueText("Any")
        self.order, self.reverse = _choice_of(Order), QCheckBox("Reverse")
        self.study_status = _choice_of(StudyShow)
        """Not in the form, as it stays in sight."""
        self.study_order, self.dates = _choice_of(StudyOrder), DateFilter(session)
        self._status_title = label(wrap=False)
        self._boxes = (
            *(self.status, self.reader, self.kind, self.pathology, self.model, self.order),
            *(self.study_status, self.study_order, self.dates.span),
        )
        self._ticks = (self.disagreeing, self.audited, self.reverse)
        form = self._form = QFormLayout(self)
        form.setContentsMargins(0, 2, 0, 2)
        form.setVerticalSpacing(3)
        form.addRow("Date", self.dates)
        form.addRow(self._status_title, self.status)
        form.addRow("Reader", self.reader)
        form.addRow("Finding", self.kind)
        form.addRow("Pathology", self.pathology)
        form.addRow("Model", self.model)
        form.addRow("Score from", self.score)
        form.addRow(self.disagreeing)
        form.addRow(self.audited)
        form.addRow(self.cells)
        form.addRow("Sort by", self.order)
        form.addRow("Sort by", self.study_order)
        form.addRow(row(self.reverse, None, button("Reset", self.reset)))
        self.dates.changed.connect(self.changed)
        self.cells.changed.connect(self.changed)
        for box in self._boxes:
            if box is not self.dates.span:
                box.currentIndexChanged.connect(self.changed)
        for tick in self._ticks:
            tick.toggled.connect(self.changed)
        self.score.valueChanged.connect(self.changed)

    def offer(self, readers: list[Reader], names: dict[str, str], models: list[str]) -> None:
        self._readers = {reader.id: reader for reader in readers}
        refill(self.reader, {"": "Anyone"} | names)
        refill(self.model, {model: model for model in models})
        for widget in (self.model, self.score):
            self._form.setRowVisible(widget, bool(models))

    def offer_labels(self, scheme: LabelScheme, columns: list[OwnColumn]) -> None:
        refill(self.kind, class_titles(scheme))
        self._columns = {COLUMN_PREFIX + each.name: each for each in columns}
        own = {key: each.name for key, each in self._columns.items()}
        refill(self.order, _titles(Order) | own)
        refill(self.study_order, _titles(StudyOrder) | own)
        self.cells.offer(columns)
        self._form.setRowVisible(self.cells, bool(columns))

    def offer_for_studies(self, by_study: bool) -> None:
        self._status_title.setText("An image" if by_study else "Status")
        for widget in (self.dates, self.study_order, self.order):
            self._form.setRowVisible(widget, by_study != (widget is self.order))

    def sort_studies(self, order: StudyOrder | str) -> None:
        """By an order or an own column. Asking for the present one turns it round."""
        key = COLUMN_PREFIX + order if isinstance(order, str) else order.name
        with QSignalBlocker(self):
            again = self.study_order.currentData() == key
            self.reverse.setChecked(again and not self.reverse.isChecked())
            self.study_order.setCurrentIndex(self.study_order.findData(key))
        self.changed.emit()

    def rank_by(self, model: str) -> None:
        if (place := self.model.findData(model)) >= 0:
            self.model.setCurrentIndex(place)
            self.reverse.setChecked(False)
            for box in (self.order, self.study_order):
                box.setCurrentIndex(box.findData(Order.SCORE.name))

    def rank_by_suspicion(self) -> None:
        self.reverse.setChecked(False)
        self.study_order.setCurrentIndex(self.study_order.findData(StudyOrder.SUSPICION.name))

    def reset(self) -> None:
        with QSignalBlocker(self):
            for box in self._boxes:
                box.setCurrentIndex(0)
            for tick in self._ticks:
                tick.setChecked(False)
            self.score.setValue(0)
            self.cells.reset()
        self.changed.emit()

    def query(self, text: str, done_by: Reader) -> Query:
        kind, pathology = self.kind.currentData(), self.pathology.currentData()
        return Query(
            text=text,
            reader=self._readers.get(self.reader.currentData()),
            show=Show[self.status.currentData()],
            kind=kind or None,
            pathology=Pathology(pathology) if pathology else None,
            disagreeing=self.disagreeing.isChecked(),
            audited=self.audited.isChecked(),
            model=self.model.currentData() or "",
            least_score=self.score.value() if self.score.value() and self.model.count() else None,
            order=Order.__members__.get(self.order.currentData(), Order.ADDED),
            reverse=self.reverse.isChecked(),
            done_by=done_by,
            cells=self.cells.filters(),
            sort_column=self._columns.get(self.order.currentData()),
        )

    def study_query(self, images: Query, me: Reader) -> WorklistQuery:
        return WorklistQuery(
            images.reader or me,
            images,
            StudyShow[self.study_status.currentData()],
            *self.dates.days(),
            order=StudyOrder.__members__.get(self.study_order.currentData(), StudyOrder.ADDED),
            reverse=self.reverse.isChecked(),
            sort_column=self._columns.get(self.study_order.currentData()),
        )
