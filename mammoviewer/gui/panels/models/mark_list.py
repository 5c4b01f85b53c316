"""A table of marks, with the buttons that accept and reject the chosen one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Mark
from mammoviewer.gui.state.marks import MarkState
from mammoviewer.gui.widgets.controls import button
from mammoviewer.gui.widgets.table import Table
from mammoviewer.project.predictions import StoredPrediction

_ROWS_SHOWN = 7


class MarkRow(NamedTuple):
    """One mark, and what the table says of it before its state."""

    record: ImageRecord
    stored: StoredPrediction
    mark: Mark
    state: MarkState
    cells: tuple[Any, ...]

    @property
    def key(self) -> tuple[ImageRecord, Mark]:
        """Which mark this is, whatever its state."""
        return self.record, self.mark


class MarkList(Table):
    """Its owner places `accept` and `reject`."""

    def __init__(
        self,
        titles: Sequence[str],
        accept: Callable[[MarkRow], object],
        reject: Callable[[MarkRow], object],
    ) -> None:
        super().__init__(*titles, "")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.accept = button("Accept", lambda: self.chosen and accept(self.chosen))
        self.accept.setToolTip("Make this mark your finding. Undo takes it back.")
        self.reject = button("Reject", lambda: self.chosen and reject(self.chosen))
        self.selectionModel().currentChanged.connect(self._offer)

    def list_marks(self, rows: list[MarkRow]) -> None:
        for widget in (self, self.accept, self.reject):
            widget.setVisible(bool(rows))
        if rows != self.items:
            following = _following(rows, self.items, self.chosen)
            self.fill(rows, _cells)
            self.selectRow(following)
            height = min(len(rows), _ROWS_SHOWN) * self.verticalHeader().defaultSectionSize()
            self.setFixedHeight(height + self.horizontalHeader().sizeHint().height() + 2)
            self._offer()

    def _offer(self) -> None:
        state = self.chosen.state if self.chosen else MarkState.TAKEN
        self.accept.setEnabled(state is not MarkState.TAKEN)
        self.reject.setEnabled(state is not MarkState.TAKEN)
        self.reject.setText("Restore" if state is MarkState.REJECTED else "Reject")


def _following(rows: list[MarkRow], before: Sequence[MarkRow], last: MarkRow | None) -> int:
    """The row to choose. After a decision it goes to another view only for the same lesion.

    A mark whose decision was taken back is chosen again.
    """
    waiting = [n for n, row in enumerate(rows) if row.state is MarkState.OPEN]
    decided = [row.key for row in before if row.state is not MarkState.OPEN]
    if reopened := [n for n in waiting if rows[n].key in decided]:
        return reopened[0]
    same = (n for n, row in enumerate(rows) if last and row.key == last.key)
    if (at := next(same, None)) is None:
        return next(iter(waiting), 0)
    pair = [n for n in waiting if rows[n].cells[0] == rows[at].cells[0]]
    beside = [n for n in waiting if rows[n].record == rows[at].record]
    return at if at in waiting else next(iter([*pair, *(n for n in beside if n > at), *beside]), at)


def _cells(row: MarkRow) -> tuple[object, ...]:
    return *row.cells, row.state.value or "Optional" * bool(row.mark.operating_point)
