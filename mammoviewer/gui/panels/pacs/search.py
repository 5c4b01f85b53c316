"""The search dialog: find studies, and bring them into the open project."""

import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QLineEdit, QTreeWidgetItem

from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.studies import Found, Query, Study
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.pacs.base import PacsDialog, fit_columns, table
from mammoviewer.gui.widgets.controls import button, choice, column, row

_PERIODS = {
    "": "Any date",
    "0": "Today",
    "6": "Last 7 days",
    "30": "Last month",
    "365": "Last year",
}
_PLACE = Qt.ItemDataRole.UserRole


class SearchDialog(PacsDialog):
    def __init__(self, bench: Application, passwords: dict[str, str]) -> None:
        super().__init__(bench, passwords, "Search a PACS")
        self._studies: list[Study] = []
        self.name = QLineEdit(placeholderText="Name: Family, Given")
        self.patient_id = QLineEdit(placeholderText="Patient ID")
        self.accession = QLineEdit(placeholderText="Accession number")
        self.period = choice(_PERIODS)
        self.period.setMinimumContentsLength(10)
        self.mammograms = QCheckBox("Mammograms only")
        self.mammograms.setChecked(True)
        self.search = button("Search", self._search)
        self.results = table(
            "Patient", "ID", "Born", "Study date", "Accession", "Modalities", "Files", "Description"
        )
        self.results.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.results.setSortingEnabled(True)
        self.results.sortByColumn(3, Qt.SortOrder.DescendingOrder)
        self.results.itemSelectionChanged.connect(self.refresh)
        self.results.itemActivated.connect(self._retrieve)
        self.retrieve = button("Retrieve", self._retrieve)
        self.retrieve.setProperty("primary", True)
        self.status_row.addWidget(button("Close", self.close))
        self.status_row.addWidget(self.retrieve)
        fields = (self.name, self.patient_id, self.accession, self.period, self.mammograms)
        self.setLayout(
            column(self.server_row, row(*fields, self.search), self.results, self.status_row)
        )
        self.search.setDefault(True)
        self.resize(940, 520)
        self.name.setFocus()
        self.status.setText("" if self.server else "Set up a server first, under Servers.")
        self.refresh()

    def server_changed(self) -> None:
        self.results.clear()
        self.status.clear()

    def refresh(self) -> None:
        self.search.setEnabled(self.job is None and self.server is not None)
        self.retrieve.setEnabled(self.job is None and bool(self.results.selectedItems()))

    def _search(self) -> None:
        days = self.period.currentData()
        query = Query(
            self.name.text(),
            self.patient_id.text(),
            self.accession.text(),
            since=datetime.date.today() - datetime.timedelta(int(days)) if days else None,
            modality="MG" if self.mammograms.isChecked() else "",
        )
        if server := self.ready_server():
            self.results.clear()
            self.run("Searching", client.find, server, query, done=self._list)

    def _list(self, found: Found) -> None:
        self._studies = found.studies
        for index, s in enumerate(found.studies):
            patient = (s.patient_name, s.patient_id, s.birth_date)
            study = (s.date, s.accession, s.modalities, str(s.instances or ""), s.description)
            item = QTreeWidgetItem([*patient, *study])
            item.setData(0, _PLACE, index)
            self.results.addTopLevelItem(item)
        fit_columns(self.results)
        if len(found.studies) == 1:
            self.results.selectAll()
        self.say(found.message, "" if found.complete else "warning")

    def _retrieve(self) -> None:
        studies = [self._studies[item.data(0, _PLACE)] for item in self.results.selectedItems()]
        if self.job is None and studies and (server := self.ready_server()):
            studies.sort(key=lambda study: study.date)
            retrieval = pacs.Retrieval(server, studies, self.bench.session.project.path)
            self.run(
                "Retrieving" + (f" {len(studies)} studies" if studies[1:] else ""),
                retrieval.run,
                done=lambda _: self._retrieved(retrieval),
                cancelled=retrieval.words,
            )

    def _retrieved(self, retrieval: pacs.Retrieval) -> None:
        bench, arrived = self.bench, list(retrieval.arrived.values())
        bench.session.refresh()
        if problems := [problem for each in arrived for problem in each.problems]:
            bench.window.warn("\n".join(problems), "pacs:files")
        if not retrieval.complete:
            for item in self.results.selectedItems():  # Retrieve then tries only the rest.
                item.setSelected(self._studies[item.data(0, _PLACE)] not in retrieval.arrived)
            self.fail(retrieval.words())
            return
        self.say(retrieval.words())
        # Someone who has gone back to reading is not taken to another patient.
        if arrived[-1].image_ids and (self.isActiveWindow() or bench.navigator.hanging is None):
            bench.navigator.open(arrived[-1].image_ids[0])
            self.close()
