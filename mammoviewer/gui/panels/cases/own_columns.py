"""The Columns panel: the open image's own cells, and which columns the case list shows."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from mammoviewer.domain.own_columns import CELLS
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, confirm, label, row, tooltip
from mammoviewer.progress import Progress
from mammoviewer.project.store import Project
from mammoviewer.reading.list_entries import cell_text

_HOW = "The open image's cells. Tick a column to show it in the case list."
_NONE = "When you import a table, its further columns are kept and shown here."
_HIDDEN = "Own columns may hold identity or truth, so they are hidden in this mode."


class ColumnsPanel(QWidget):
    """A row for each own column."""

    def __init__(self, session: Session, worklist: Worklist) -> None:
        super().__init__()
        self._session, self._worklist = session, worklist
        self.hint = label(role="muted")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAlternatingRowColors(True)
        self.table.setHeaderLabels(["Column", "Cell"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.delete = button("Delete the column…", self._delete)
        layout = column(self.hint, self.table, row(None, self.delete), None)
        layout.setStretchFactor(self.table, 1000)
        self.setLayout(layout)
        self.table.itemChanged.connect(self._ticked)
        self.table.currentItemChanged.connect(self._show_choice)
        for signal in (worklist.shown, session.active_changed):
            signal.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        session, table, columns = self._session, self.table, self._worklist.columns
        if session.closed:
            return
        active = session.active if columns else None
        cells = session.project.own_columns.of(active.record.id).by_column() if active else {}
        with QSignalBlocker(table):
            if table.topLevelItemCount() != len(columns):
                table.clear()
                table.addTopLevelItems([QTreeWidgetItem() for _ in columns])
            for place, own in enumerate(columns):
                item, cell = table.topLevelItem(place), cell_text(cells.get(own.name, ()))
                assert item
                ticked = own.name in self._worklist.ticked
                item.setCheckState(0, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                item.setText(0, own.name)
                item.setToolTip(0, tooltip(f"{own.name} ({own.type})"))
                item.setText(1, cell)
                item.setToolTip(1, tooltip(cell))
        self.hint.setText(session.visibility.text(_HOW if columns else _NONE, _HIDDEN, CELLS))
        for widget in (table, self.delete):
            widget.setVisible(bool(columns))
        self._show_choice()

    def _show_choice(self) -> None:
        self.delete.setEnabled(self.table.currentItem() is not None)

    def _ticked(self, item: QTreeWidgetItem) -> None:
        self._worklist.tick(item.text(0), item.checkState(0) == Qt.CheckState.Checked)

    def _delete(self) -> None:
        session, place = self._session, self.table.currentIndex().row()
        name = self._worklist.columns[place].name
        question = f"Delete {name} from every image? Importing its table again brings it back."
        if confirm(self, question, "Delete"):
            title = "Deleting a column"
            session.jobs.start(title, _remove, session.project, name, ended=session.refresh)


def _remove(project: Project, name: str, progress: Progress) -> None:
    project.own_columns.remove(name, progress)
