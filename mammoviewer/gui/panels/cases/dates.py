"""The filter by a study's date."""

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import QDateEdit, QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.restrictions import hide_unless
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import choice, column, flush, group

_BETWEEN = "between"
_SPANS = {"": "Any", "1": "Today", "7": "Last 7 days", "30": "Last 30 days", _BETWEEN: "Between…"}


class DateFilter(QWidget):
    """A recent span, or two dates."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.span, today = choice(_SPANS), QDate.currentDate()
        self.since, self.until = QDateEdit(today.addYears(-1)), QDateEdit(today)
        for field, name in ((self.since, "The first day"), (self.until, "The last day")):
            field.setDisplayFormat("yyyy-MM-dd")
            field.setCalendarPopup(True)
            field.setKeyboardTracking(False)
            field.setToolTip(name)
            field.dateChanged.connect(self.changed)
        self._days = group(column(self.since, self.until))
        self.setLayout(flush(column(self.span, self._days)))
        self._days.hide()
        hide_unless(session, Content.IDENTITY, self.since, self.until)
        self.span.currentIndexChanged.connect(self._follow_span)

    def days(self) -> tuple[str, str]:
        """The first and the last day in ISO form, or empty."""
        span, today = self.span.currentData(), QDate.currentDate()
        if not span:
            return "", ""
        between = self.since.date(), self.until.date()
        first, last = between if span == _BETWEEN else (today.addDays(1 - int(span)), today)
        return first.toString(Qt.DateFormat.ISODate), last.toString(Qt.DateFormat.ISODate)

    def _follow_span(self) -> None:
        self._days.setVisible(self.span.currentData() == _BETWEEN)
        self.changed.emit()
