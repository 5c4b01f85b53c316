"""The filters by own columns."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from mammoviewer.domain.own_columns import CellFilter, ColumnType, OwnColumn
from mammoviewer.errors import UserError
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import choice, column, flush, label, refill, row, show_text

_BETWEEN = "between"
_TESTS = {
    "=": "is",
    "!=": "is not",
    _BETWEEN: "is between",
    "=empty": "is empty",
    "!=empty": "is filled",
}
_HINTS = {ColumnType.DATE: "YYYY-MM-DD", ColumnType.YES_NO: "Yes or no"}
_MOST_CHOICES = 200


class CellFilterForm(QWidget):
    """A column, a test, and its value or its range."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._columns = session, dict[str, OwnColumn]()
        self.column, self.test = choice({}), choice({})
        self.value, self.upper = QLineEdit(), QLineEdit(placeholderText="To")
        self._problem = label(role="warning")
        parts = row(self.column, self.test), row(self.value, self.upper), self._problem
        self.setLayout(layout := flush(column(*parts)))
        layout.setSpacing(3)
        self.column.currentIndexChanged.connect(self._start_afresh)
        self.test.currentIndexChanged.connect(self.changed)
        for field in (self.value, self.upper):
            field.textChanged.connect(self.changed)

    @property
    def chosen(self) -> OwnColumn | None:
        return self._columns.get(self.column.currentData())

    def offer(self, columns: list[OwnColumn]) -> None:
        self._columns = {each.name: each for each in columns}
        refill(self.column, {"": "Filter by a column…"} | {name: name for name in self._columns})

    def filters(self) -> list[CellFilter]:
        """What the form asks for. It also shows the controls that apply, and any mistake."""
        own = self.chosen
        ranged = bool(own and own.type.has_ranges)
        refill(self.test, {key: text for key, text in _TESTS.items() if ranged or key != _BETWEEN})
        test: str = self.test.currentData()
        self.test.setVisible(own is not None)
        self.value.setVisible(own is not None and not test.endswith("empty"))
        self.upper.setVisible(test == _BETWEEN)
        show_text(self._problem, "")
        if own is None:
            return []
        if test.endswith("empty"):
            return [CellFilter(own, test.removesuffix("empty"), "")]
        self.value.setPlaceholderText("From" if test == _BETWEEN else _HINTS.get(own.type, "Value"))
        fields = {">=": self.value, "<=": self.upper} if test == _BETWEEN else {test: self.value}
        given = {operator: field.text().strip() for operator, field in fields.items()}
        try:
            return [CellFilter(own, operator, text) for operator, text in given.items() if text]
        except UserError as error:
            show_text(self._problem, str(error))
            return []

    def _start_afresh(self) -> None:
        with QSignalBlocker(self):
            self.value.clear()
            self.upper.clear()
        own = self.chosen
        choices = self._session.project.own_columns.choices(own, _MOST_CHOICES) if own else []
        completer = QCompleter(choices, self.value)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.value.setCompleter(completer)
        self.changed.emit()


class CellFilterList(QWidget):
    """A form for each column that is filtered by, and an empty one for the next."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.forms = session, list[CellFilterForm]()
        self.setLayout(layout := flush(column()))
        self._layout = layout

    def offer(self, columns: list[OwnColumn]) -> None:
        for form in self.forms:
            form.offer(columns)
        self._remove([form for form in self.forms[:-1] if not form.chosen])
        if not self.forms or self.forms[-1].chosen:
            self.forms.append(form := CellFilterForm(self._session))
            form.offer(columns)
            form.changed.connect(self.changed)
            self._layout.addWidget(form)

    def filters(self) -> tuple[CellFilter, ...]:
        return tuple(test for form in self.forms for test in form.filters())

    def reset(self) -> None:
        self._remove(list(self.forms))

    def _remove(self, forms: list[CellFilterForm]) -> None:
        for form in forms:
            self.forms.remove(form)
            form.hide()
            form.deleteLater()
