"""The case list: a search box, filters that fold away, the images, and progress."""

from PySide6.QtCore import QEvent, QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QMenu,
    QProgressBar,
    QTableView,
    QToolButton,
    QWidget,
)

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import mask_free_text
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.cases.delegate import RowDelegate
from mammoviewer.gui.panels.cases.filters import Filters
from mammoviewer.gui.panels.cases.model import ListingModel
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import column, label, row
from mammoviewer.project.worklist import Listing
from mammoviewer.words import counted

_MENU = ("cases.done", "cases.flag", "cases.comment", "upkeep.remove")


class _CaseTable(QTableView):
    """A table, since a QListView visits every row whenever its model is reset."""

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._fit_rows()

    def _fit_rows(self) -> None:
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 12)
        self.verticalScrollBar().setSingleStep(self.fontMetrics().height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_rows()

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask the model for every row."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != before:
            self.pressed.emit(self.currentIndex())


class Worklist(QWidget):
    """The project's images as a list. It gives its order to the navigator."""

    shown = Signal()
    """The listing was read anew."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        navigator: StudyNavigator,
        readers: ReaderSession,
        canvas: ViewportGrid,
    ) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._navigator, self._readers, self._canvas = navigator, readers, canvas
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Or it would swallow tool keys.
        mask_free_text(session, self.search)
        self.fold = QToolButton()
        self.fold.setCheckable(True)
        self.fold.setToolTip("Filter and sort")
        self.filters = Filters()
        self.filters.hide()
        self.count = label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(5)
        self.model = ListingModel(session, self._listing(), self)
        thumbnails = ThumbnailCache(session, self)
        self.rows = _CaseTable()
        self.rows.setModel(self.model)
        self.rows.setItemDelegate(RowDelegate(session, self.model, thumbnails))
        top = row(self.search, self.fold)
        self.setLayout(layout := column(top, self.filters, self.rows, self.count, self.progress))
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(4)

        self._typing = QTimer(self, singleShot=True, interval=150)
        self._typing.timeout.connect(self.reload)
        self._edited = QTimer(self, singleShot=True, interval=60)
        self._edited.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._open_first)
        self.fold.toggled.connect(self.filters.setVisible)
        self.filters.changed.connect(self.reload)
        self.rows.pressed.connect(self._open)
        self.rows.customContextMenuRequested.connect(self._show_menu)
        thumbnails.arrived.connect(self.rows.viewport().update)
        session.project_changed.connect(self._start_afresh)
        self._readers.changed.connect(self.reload)
        session.reading_changed.connect(lambda: self._edited.start())
        self._readers.remarked.connect(self.refresh)
        session.active_changed.connect(self._follow)
        navigator.hung.connect(self.rows.viewport().update)
        canvas.arrow_pressed.connect(self._step)
        navigator.ranking_wanted.connect(self._rank)
        self.reload()

    def reload(self) -> None:
        self._show(keep_order=False)
        self._follow()

    def refresh(self) -> None:
        """After the user's own edit, which must not move the row from under them."""
        self._show(keep_order=True)

    def _rank(self, model: str) -> None:
        self.reload()
        self.filters.rank_by(model)

    def _listing(self) -> Listing:
        session, readers = self._session, self._readers
        self.filters.offer(readers.readers, readers.names(), session.project.scores.models())
        return readers.listing(self.filters.query(self.search.text(), session.reader))

    def _show(self, keep_order: bool) -> None:
        if self._session.closed:
            return
        session = self._session
        self.model.replace(listing := self._listing(), keep_order=keep_order)
        self._navigator.set_listed(self.model.ids)
        self.rows.viewport().update()
        tally, listed = listing.tally(listing.query.reader or session.reader), len(self.model.ids)
        filtered = listed != tally.images
        self.fold.setIcon(theme.icon("filter-variant", theme.WARNING if filtered else theme.TEXT))
        text = f"{listed:,} of " * filtered + counted(tally.images, "image")
        self.count.setText(text + f" · {tally.done:,} done" * bool(tally.done))
        self.count.setToolTip(f"{tally.read:,} read and {tally.done:,} done")
        self.progress.setRange(0, max(tally.images, 1))
        self.progress.setValue(tally.done)
        self.progress.setVisible(bool(tally.done))
        self.shown.emit()

    def _start_afresh(self) -> None:
        self.search.clear()
        self.filters.reset()

    def _follow(self) -> None:
        active = self._session.active
        place = self._navigator.place_of(active.record.id) if active else None
        if place is None:
            self.rows.setCurrentIndex(QModelIndex())
        elif place != self.rows.currentIndex().row():
            index = self.model.index(place)
            if not self.rows.viewport().rect().contains(self.rows.visualRect(index).center()):
                self.rows.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)
            self.rows.setCurrentIndex(index)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            self._navigator.open(int(self.model.ids[index.row()]))

    def _open_first(self) -> None:
        self.reload()
        self._open(self.model.index(0))
        self._canvas.focus_active()

    def _step(self, direction: int) -> None:
        """Opening a case takes the focus from the list, so its arrows also work on the image."""
        active = self._session.active
        if active and self.rows.isVisible():
            image_id = self._navigator.neighbour(active.record.id, direction)
            if image_id is not None:
                self._navigator.open(image_id)

    def _show_menu(self, position: QPoint) -> None:
        commands = self._commands
        if self.rows.indexAt(position).isValid():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions([commands[name] for name in _MENU if name in commands])
            menu.popup(self.rows.viewport().mapToGlobal(position))
