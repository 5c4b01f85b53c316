"""The Export dialog."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QListWidgetItem, QSpinBox

from mammoviewer.domain.own_columns import CELLS
from mammoviewer.domain.visibility import Content
from mammoviewer.exchange.outgoing.dataset import Export, ExportOptions
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.outgoing.exporting import check_key_place, export, write_key
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.transfer.path_field import PathField
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import (
    button,
    choice,
    column,
    group,
    label,
    plain_list,
    refill,
    row,
)
from mammoviewer.gui.widgets.table import Table
from mammoviewer.output import WouldOverwrite

_SCOPES = {
    "all": "All that are read or labelled",
    "listed": "Those that the worklist shows",
    "open": "Those of the open case",
}
_SPLITS = {
    "": "As in the project",
    "80/20": "80 % train, 20 % test",
    "70/15/15": "70 % train, 15 % validation, 15 % test",
    "80/10/10": "80 % train, 10 % validation, 10 % test",
    "60/20/20": "60 % train, 20 % validation, 20 % test",
}


class ExportDialog(JobDialog):
    """Takes the options of an export, runs it, and lists what was left out."""

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        navigator: StudyNavigator,
        file_dialogs: FileDialogs,
        settings: QSettings,
    ) -> None:
        super().__init__(window, session, "Export")
        self._navigator, self._file_dialogs, self._settings = navigator, file_dialogs, settings
        self._exported: tuple[Export, Path] | None = None
        self._refused: tuple[Path, ExportOptions] | None = None
        self.format = choice({name: exporter.title for name, exporter in EXPORTERS.items()})
        remembered = self.format.findData(settings.value("export/format"))
        self.format.setCurrentIndex(max(remembered, 0))
        self.holds = label("", "muted")
        self.holds.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.reader = choice({})
        self.scope = choice(_SCOPES)
        self.folder = PathField(file_dialogs, "An empty or new folder")
        self.splits = choice(_SPLITS)
        self.seed = QSpinBox(maximum=999_999, prefix="Seed ")
        self.classes = choice({"type": "Type of finding", "pathology": "Pathology"})
        self.images = QCheckBox("Pictures: pixels only, without burned-in text")
        self.notes = QCheckBox("Notes, which are free text and may name people")
        self.identify = QCheckBox("File names, paths and patient ids, in place of pseudonyms")
        self.columns = plain_list(wrap=False)
        self.columns.setMaximumHeight(6 * self.fontMetrics().lineSpacing())
        self.identity = label()
        self.left_out = Table("Left out", "Because")
        self.replace = button("Replace the earlier export", lambda: self._export(overwrite=True))
        self.key = button("Save the pseudonyms' key…", self._ask_key)
        self.go = button("Export", self._export, primary=True)
        for each in (self.left_out, self.replace, self.key):
            each.hide()
        self._lay_out()
        for box in (self.format, self.splits):
            box.currentIndexChanged.connect(self.refresh)
        for check in (self.notes, self.identify):
            check.toggled.connect(self.refresh)
        self.columns.itemChanged.connect(self.refresh)
        self.folder.edit.textChanged.connect(self.refresh)
        session.visibility_changed.connect(self.refresh)
        self.refresh()

    def _lay_out(self) -> None:
        form = self._rows = QFormLayout()
        form.addRow("Format", self.format)
        form.addRow("", self.holds)
        form.addRow("Reading", self.reader)
        form.addRow("Images", self.scope)
        form.addRow("Splits", splitting := row(self.splits, self.seed))
        splitting.setStretch(0, 1)
        form.addRow("Classes", self.classes)
        form.addRow("Include", column(self.images, self.notes, self.identify))
        form.addRow("Own columns", self.columns)
        form.addRow("Folder", self.folder)
        self._form = group(form)
        footer = self.footer(button("Close", self.reject), self.go)
        extras = row(self.key, self.replace, None)
        self.setLayout(column(self._form, self.identity, self.left_out, None, extras, footer))
        self.resize(640, 400)

    def refresh(self) -> None:
        exporter = EXPORTERS[self.format.currentData()]
        visibility = self.session.visibility
        content = Content.TRUTH if exporter.of_models else Content.NONE
        holds = visibility.text(exporter.holds, content=content)
        self.holds.setText(holds or "Models' results stay hidden in blind mode.")
        refill(self.reader, self._readers())
        self._offer_columns()
        for control in (self.images, self.notes, self.splits, self.columns):
            control.setEnabled(not exporter.dicom)
        self.seed.setEnabled(bool(self.options().splits))
        self.classes.setEnabled(exporter.has_classes)
        named = exporter.dicom or self.identify.isChecked() or self.notes.isChecked()
        named = named or bool(self._ticked_columns())
        self.identity.setText(
            "DICOM objects go back to the archive, so they name their patient."
            if exporter.dicom
            else "This export may identify patients."
            if named
            else "No name, date, patient id or source path leaves. No unread image counts as clear."
        )
        self.identity.setProperty("role", "warning" if named else "muted")
        self.identity.style().polish(self.identity)
        self._form.setEnabled(self.job is None)
        self.go.setEnabled(self.job is None and self.folder.path is not None and bool(holds))
        self.replace.setVisible(
            self._refused == (self.folder.path, self.options()) and not self.job
        )

    def _column_items(self) -> list[QListWidgetItem]:
        return [self.columns.item(place) for place in range(self.columns.count())]

    def _ticked_columns(self) -> tuple[str, ...]:
        items = self._column_items()
        return tuple(i.text() for i in items if i.checkState() == Qt.CheckState.Checked)

    def _offer_columns(self) -> None:
        own = self.session.visibility.items(CELLS, self.session.project.own_columns.all())
        if [each.name for each in own] != [item.text() for item in self._column_items()]:
            self.columns.clear()
            for each in own:
                item = QListWidgetItem(each.name)
                item.setCheckState(Qt.CheckState.Unchecked)
                self.columns.addItem(item)
        self._rows.setRowVisible(self.columns, bool(own))

    def _readers(self) -> dict[str, str]:
        """The readings on offer. A blind reader can export only their own."""
        session, own = self.session, self.session.reader
        titles = {"": "The consensus, or else each image's only reading"}
        titles |= {
            reader.id: f"{reader.name} ({reader.role})" for reader in session.project.readers.all()
        }
        offered = dict(session.visibility.items(Content.TRUTH, titles.items()))
        return offered or {own.id: f"{own.name} ({own.role})"}

    def options(self) -> ExportOptions:
        research = not EXPORTERS[self.format.currentData()].dicom
        shares = self.splits.currentData().split("/") if research else ()
        return ExportOptions(
            format=self.format.currentData(),
            reader=self.reader.currentData(),
            images=research and self.images.isChecked(),
            identify=self.identify.isChecked(),
            notes=self.notes.isChecked(),
            splits=tuple(float(share) for share in shares if share),
            seed=self.seed.value(),
            classes=self.classes.currentData(),
            image_ids=self._image_ids(),
            columns=self._ticked_columns() if research else (),
        )

    def _image_ids(self) -> tuple[int, ...] | None:
        if self.scope.currentData() == "listed":
            return tuple(self._navigator.listed)
        opened = (document.record.id for document in self.session.documents)
        return tuple(opened) if self.scope.currentData() == "open" else None

    def _export(self, overwrite: bool = False) -> None:
        folder, options, session = self.folder.path, self.options(), self.session
        if folder is None:
            return
        if not session.outbox.flush():
            self.say("Some edits are not stored yet, and would be missing.", warning=True)
            return

        def failed(error: Exception) -> None:
            text = str(error)
            if isinstance(error, WouldOverwrite):
                self._refused = folder, options
                text = f"{error.path.name} is already in that folder. Nothing was written."
            self.say(text, warning=True)

        self._refused = None
        self.left_out.hide()
        self.key.hide()
        self._settings.setValue("export/format", options.format)
        self.start(
            "Exporting",
            export,
            session.project,
            folder,
            replace(options, overwrite=overwrite),
            done=lambda dataset: self._finished(dataset, folder),
            failed=failed,
        )

    def _finished(self, dataset: Export, folder: Path) -> None:
        self._exported = dataset, folder
        self.say(f"Exported {dataset}. The data sheet in the folder has the counts and checksums.")
        absent = [case for case in dataset.cases if case.name in dataset.left_out]
        self.left_out.fill(absent, lambda case: (case.record.name, dataset.left_out[case.name]))
        self.left_out.setVisible(bool(absent))
        self.key.setVisible(not dataset.options.identify)

    def _ask_key(self) -> None:
        if self._exported:
            dataset, folder = self._exported
            start = folder.absolute().parent / f"{folder.name}-key.csv"
            if output := self._file_dialogs.ask_output(start, "CSV"):
                check_key_place(output.path, folder)
                write_key(dataset, output)
                self.say("The key is saved. It names patients, so do not share it.")
