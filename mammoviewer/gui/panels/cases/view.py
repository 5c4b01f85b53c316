"""The case list: a search box, filters that fold away, the studies or images, and progress."""

from PySide6.QtCore import QPoint, QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton, QWidget

from mammoviewer.domain import study_result
from mammoviewer.domain.own_columns import CELLS, OwnColumn
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import mask_free_text
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.cases.filters import Filters
from mammoviewer.gui.panels.cases.image_list import ImageList
from mammoviewer.gui.panels.cases.study_list import StudyList
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import column, group, label, row
from mammoviewer.gui.widgets.progress_bar import ProgressBar
from mammoviewer.project.study_list import holds_studies
from mammoviewer.project.study_query import StudyOrder
from mammoviewer.project.worklist import Query
from mammoviewer.reading.list_entries import ListProgress, image_progress, study_progress

_MENU = ("cases.priors", "cases.done", "cases.flag", "cases.comment", "upkeep.remove")
_MOST_FOR_FILTERS = 320
_BY_STUDY = {True: "cases/by_study", False: "cases/loose_by_study"}
"""The choice is kept apart for projects of studies and for those of loose pictures."""
_TICKED = ("window", "columns")


class Worklist(QWidget):
    """The project's studies or images as a list. It gives its order to the navigator."""

    shown = Signal()
    """The listing was read anew."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        navigator: StudyNavigator,
        readers: ReaderSession,
        canvas: ViewportGrid,
        settings: QSettings,
    ) -> None:
        super().__init__()
        self._session, self._commands, self._settings = session, commands, settings
        self._navigator, self._readers, self._canvas = navigator, readers, canvas
        self.by_study = True
        self.query = Query()
        """The filters of images, which a listed study passes with at least one."""
        self.columns: list[OwnColumn] = []
        """The project's own columns, unless they are hidden."""
        self.ticked: set[str] = set(session.project.records.get(*_TICKED, ()))
        """The names of those that the rows show."""
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Or it would swallow tool keys.
        mask_free_text(session, self.search)
        self.fold, self.widen, self.switch = QToolButton(), QToolButton(), QToolButton()
        self.fold.setCheckable(True)
        self.fold.setToolTip("Filter and sort")
        self.filters = Filters(session)
        self.filters.hide()
        self.count = label(role="muted")
        self.progress = ProgressBar()
        self.progress.setFixedHeight(5)
        thumbnails = ThumbnailCache(session, self)
        self.images, self.studies = ImageList(session, thumbnails), StudyList(session, thumbnails)
        self._study_bar = group(row(self.filters.study_status, None, self.widen))
        self.filters.study_status.setMinimumContentsLength(13)
        self.filters.setMaximumWidth(_MOST_FOR_FILTERS)
        top, foot = row(self.search, self.fold), row(self.count, self.switch)
        lists = self.studies, self.images
        layout = column(top, self._study_bar, self.filters, *lists, foot, self.progress)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(4)
        self.setLayout(layout)

        self._typing = QTimer(self, singleShot=True, interval=150)
        self._typing.timeout.connect(self.reload)
        self._edited = QTimer(self, singleShot=True, interval=60)
        self._edited.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._open_first)
        self.fold.toggled.connect(self.filters.setVisible)
        self.filters.changed.connect(self.reload)
        self.filters.study_status.activated.connect(lambda: canvas.focus_active())
        for each in lists:
            each.chosen.connect(self._open)
            each.customContextMenuRequested.connect(self._show_menu)
            thumbnails.arrived.connect(each.viewport().update)
        self.studies.folded.connect(self.refresh)
        self.studies.order_wanted.connect(self.filters.sort_studies)
        session.project_changed.connect(self._start_afresh)
        self._readers.changed.connect(self.reload)
        session.reading_changed.connect(self.refresh_soon)
        self._readers.remarked.connect(self.refresh)
        session.active_changed.connect(self._follow)
        navigator.study_changed.connect(self._unfold_to_open_study)
        navigator.study_changed.connect(self._scroll_to_open_study)
        navigator.hung.connect(self.images.viewport().update)
        canvas.arrow_pressed.connect(self._step)
        navigator.ranking_wanted.connect(self._rank)
        self.reload()
        self._unfold_to_open_study()

    @property
    def rows(self) -> ImageList | StudyList:
        """The list that is on show."""
        return self.studies if self.by_study else self.images

    def list_by_study(self, by_study: bool) -> None:
        self._settings.setValue(_BY_STUDY[holds_studies(self._session.project)], by_study)
        self.reload()
        self._unfold_to_open_study()

    def tick(self, name: str, shown: bool) -> None:
        """Show an own column in the rows, or no longer."""
        self.ticked = self.ticked | {name} if shown else self.ticked - {name}
        session = self._session
        session.remember(lambda: session.project.records.put(*_TICKED, sorted(self.ticked)))
        self.refresh()
        self._follow()

    def reload(self) -> None:
        self._show(keep_order=False)
        self._follow()

    def refresh(self) -> None:
        """After the user's own edit, which must not move the row from under them."""
        self._show(keep_order=True)

    def refresh_soon(self) -> None:
        self._edited.start()

    def tells_of_open_study(self) -> bool:
        """Whether the list shows the open study's suspicion."""
        listing, study = self.studies.listing, self._navigator.study
        if not (self.by_study and listing and study):
            return False
        known = listing.suspicion_of(study.image_ids[0]) is not None
        return known and listing.query.order is StudyOrder.SUSPICION

    def _rank(self, model: str) -> None:
        if model == study_result.MODEL:
            self.list_by_study(True)
            self.filters.rank_by_suspicion()
        else:
            self.reload()
            self.filters.rank_by(model)

    def _show(self, keep_order: bool) -> None:
        session, readers = self._session, self._readers
        if session.closed:
            return
        if not keep_order:
            usual = holds_studies(session.project)
            self.by_study = bool(self._settings.value(_BY_STUDY[usual], usual, bool))
            for widget in (self.studies, self._study_bar, self.images):
                widget.setVisible(self.by_study != (widget is self.images))
            self.filters.offer_for_studies(self.by_study)
        self.filters.offer(readers.readers, readers.names(), session.project.scores.models())
        self.columns = session.visibility.items(CELLS, session.project.own_columns.all())
        self.filters.offer_labels(session.project.labels.scheme(), self.columns)
        self.query = self.filters.query(self.search.text(), session.reader)
        self._show_progress(
            (self._list_studies if self.by_study else self._list_images)(keep_order)
        )
        self.shown.emit()

    def _shown_columns(self, sorted_by: OwnColumn | None) -> tuple[str, ...]:
        return tuple(c.name for c in self.columns if c.name in self.ticked or c == sorted_by)

    def _list_images(self, keep_order: bool) -> ListProgress:
        self.images.show_columns(self._shown_columns(self.query.sort_column))
        listing = self._readers.listing(self.query)
        self.images.show_listing(listing, keep_order=keep_order)
        self._navigator.set_listed(ids := self.images.entries.ids)
        return image_progress(listing.tally(self.query.reader or self._session.reader), len(ids))

    def _list_studies(self, keep_order: bool) -> ListProgress:
        query = self.filters.study_query(self.query, self._session.reader)
        self.studies.show_columns(self._shown_columns(query.sort_column))
        open_id = study.image_ids[0] if (study := self._navigator.study) else 0
        listing = self.studies.list_studies(query, open_id, keep_order=keep_order)
        self._navigator.set_listed(listing.image_ids(), by_study=True)
        return study_progress(listing.tally(), len(listing.latest_ids()))

    def _show_progress(self, progress: ListProgress) -> None:
        colour = theme.WARNING if progress.filtered else theme.TEXT
        self.fold.setIcon(theme.icon("filter-variant", colour))
        self.count.setText(progress.text)
        self.count.setToolTip(progress.details)
        self.progress.setRange(0, max(progress.total, 1))
        self.progress.setValue(progress.done)
        self.progress.setVisible(bool(progress.done))

    def _start_afresh(self) -> None:
        self.studies.start_afresh()
        self.ticked = set(self._session.project.records.get(*_TICKED, ()))
        self.search.clear()
        self.filters.reset()

    def _open_place(self) -> int | None:
        """The row of the open study, or of the active image."""
        study, active = self._navigator.study, self._session.active
        if self.by_study:
            return self.studies.entries.place_of(study.image_ids[0]) if study else None
        return self.images.entries.place_of(active.record.id) if active else None

    def _follow(self) -> None:
        self.rows.point_at(self._open_place())

    def _scroll_to_open_study(self) -> None:
        if (place := self._open_place()) is not None:
            self.rows.scrollTo(self.rows.entries.index(place, 0))

    def _unfold_to_open_study(self) -> None:
        """A prior that was opened in another way gets its row."""
        hanging, listing = self._navigator.hanging, self.studies.listing
        if self.by_study and listing and hanging and not hanging.is_latest:
            if self._open_place() is None:
                self.studies.unfolded.add(listing.latest_of(hanging.study.image_ids[0]))
                self.refresh()
            self._follow()

    def _open(self, place: int) -> None:
        if 0 <= place < len(ids := self.rows.entries.ids):
            (self._navigator.open_study if self.by_study else self._navigator.open)(int(ids[place]))

    def _open_first(self) -> None:
        self.reload()
        named = self._session.project.images.of_patient(self.search.text().strip())
        places = [self.rows.entries.place_of(record.id) for record in named if self.search.text()]
        self._open(min((place for place in places if place is not None), default=0))
        self._canvas.focus_active()

    def _step(self, direction: int) -> None:
        """Opening a case takes the focus from the list, so its arrows also work on the image."""
        active = self._session.active
        if active is None or not self.rows.isVisible():
            return
        if self.by_study:
            self._navigator.next_study(direction)
        elif (image_id := self._navigator.neighbour(active.record.id, direction)) is not None:
            self._navigator.open(image_id)

    def _show_menu(self, position: QPoint) -> None:
        commands = self._commands
        if self.rows.indexAt(position).isValid():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions([commands[name] for name in _MENU if name in commands])
            menu.popup(self.rows.viewport().mapToGlobal(position))
