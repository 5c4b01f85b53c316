"""The search dialog: find studies, and bring them into the open project."""

import datetime
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit

from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.studies import Found, RemoteStudy, StudyQuery
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.pacs.server_chooser import ServerChooser
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, row
from mammoviewer.gui.widgets.table import Table

_PERIODS = {
    "": "Any date",
    "0": "Today",
    "6": "Last 7 days",
    "30": "Last month",
    "365": "Last year",
}
_COLUMNS = (
    "Patient",
    "ID",
    "Born",
    "Study date",
    "Accession",
    "Modalities",
    "Files",
    "Description",
)


class SearchDialog(JobDialog):
    """Lists the studies that a server finds, and retrieves the selected ones."""

    keeps_running = True

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        navigator: StudyNavigator,
        chooser: ServerChooser,
    ) -> None:
        super().__init__(window, session, "Search a PACS")
        self._navigator, self.chooser = navigator, chooser
        self.name = QLineEdit(placeholderText="Name: Family, Given")
        self.patient_id = QLineEdit(placeholderText="Patient ID")
        self.accession = QLineEdit(placeholderText="Accession number")
        self.period = choice(_PERIODS)
        self.period.setMinimumContentsLength(10)
        self.mammograms = QCheckBox("Mammograms only")
        self.mammograms.setChecked(True)
        self.search = button("Search", self._search)
        self.results = Table(*_COLUMNS, sortable=True)
        self.results.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.results.sortByColumn(_COLUMNS.index("Study date"), Qt.SortOrder.DescendingOrder)
        self.retrieve = button("Retrieve", self._retrieve, primary=True)
        fields = (self.name, self.patient_id, self.accession, self.period, self.mammograms)
        footer = self.footer(button("Close", self.close), self.retrieve)
        self._current: int | None = None
        """While the list offers priors: an image of the study that they belong to."""
        self.setLayout(column(chooser, row(*fields, self.search), self.results, footer))
        self.results.selectionModel().selectionChanged.connect(self.refresh)
        self.results.model().modelReset.connect(self.refresh)
        self.results.activated.connect(self._retrieve)
        chooser.changed.connect(self._clear)
        session.project_changed.connect(self._clear)
        chooser.incomplete.connect(partial(self.say, warning=True))
        self.search.setDefault(True)
        self.resize(940, 520)
        self.name.setFocus()
        self.status.setText("" if chooser.server else "Set up a server first, under Servers.")
        self.refresh()

    @property
    def selected(self) -> list[RemoteStudy]:
        rows = self.results.selectionModel().selectedRows()
        return [self.results.items[index.row()] for index in rows]

    def refresh(self) -> None:
        idle = self.job is None
        self.chooser.box.setEnabled(idle)
        self.search.setEnabled(idle and self.chooser.server is not None)
        self.retrieve.setEnabled(idle and bool(self.selected))

    def _clear(self) -> None:
        self.results.fill([])
        self.status.clear()
        self._offer_for(None)

    def _offer_for(self, image_id: int | None) -> None:
        self._current = image_id
        self.retrieve.setText("Retrieve" if image_id is None else "Retrieve priors")

    def _search(self) -> None:
        days = self.period.currentData()
        query = StudyQuery(
            self.name.text(),
            self.patient_id.text(),
            self.accession.text(),
            since=datetime.date.today() - datetime.timedelta(int(days)) if days else None,
            modality="MG" if self.mammograms.isChecked() else "",
        )
        if server := self.chooser.ready_server():
            self._clear()
            self.start("Searching", client.find, server, query, done=self._list)

    def _list(self, found: Found) -> None:
        self.results.fill(found.studies, _cells)
        if len(found.studies) == 1:
            self.results.selectAll()
        self.say(found.message, warning=not found.complete)

    def _retrieve(self) -> None:
        studies = sorted(self.selected, key=lambda study: study.date)
        if self.job is None and studies and (server := self.chooser.ready_server()):
            retrieval = pacs.Retrieval(server, studies, self.session.project.path)
            self.start(
                "Retrieving" + (f" {len(studies)} studies" if studies[1:] else ""),
                retrieval.run if self._current else retrieval.run_and_find_priors,
                done=lambda _: self._retrieved(retrieval),
                cancelled=retrieval.words,
            )

    def _retrieved(self, retrieval: pacs.Retrieval) -> None:
        arrived = list(retrieval.arrived.values())
        self.session.refresh()
        if problems := [problem for each in arrived for problem in each.problems]:
            self.main_window.warn("\n".join(problems), "pacs:files")
        self.say(retrieval.words(), warning=not retrieval.complete)
        if not retrieval.complete:  # Retrieve then tries only the rest.
            selection, flags = self.results.selectionModel(), QItemSelectionModel.SelectionFlag
            for index in selection.selectedRows():
                if self.results.items[index.row()] in retrieval.arrived:
                    selection.select(index, flags.Deselect | flags.Rows)
            return
        current = self._current or next(iter(arrived[-1].image_ids), None)
        # Someone who has gone back to reading is not taken to another patient.
        opening = self.isActiveWindow() or self._navigator.study is None
        if current and opening:
            self._navigator.open_study(current)
        if retrieval.priors_problem:
            self.main_window.warn(retrieval.priors_problem, "pacs:priors")
        if retrieval.priors:
            self._offer(retrieval, current)
            return
        if self._current:
            self.results.fill([])
            self._offer_for(None)
        if current and opening:
            self.close()

    def _offer(self, retrieval: pacs.Retrieval, current: int | None) -> None:
        self.results.fill(retrieval.priors, _cells)
        self.results.selectAll()
        self._offer_for(current)
        self.retrieve.setFocus()
        self.status.setText(f"{retrieval.words()} {retrieval.offer}")
        if not self.is_open():
            words = f"{retrieval.offer} File > Search a PACS lists what it has."
            self.main_window.warn(words, "pacs:priors")


def _cells(study: RemoteStudy) -> tuple[object, ...]:
    patient = study.patient_name, study.patient_id, study.birth_date
    visit = study.date, study.accession, study.modalities, study.instances or None
    return *patient, *visit, study.description
