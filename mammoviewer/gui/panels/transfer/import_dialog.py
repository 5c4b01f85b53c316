"""The Import dialog: what was recognised, what will be added, and what cannot be used."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QTabWidget

from mammoviewer.domain.visibility import Content, Visibility
from mammoviewer.exchange.incoming import leftovers
from mammoviewer.exchange.incoming.importing import store_staged
from mammoviewer.exchange.incoming.preview import Preview, preview, truth_in_words
from mammoviewer.exchange.incoming.recognise import IMPORTERS
from mammoviewer.exchange.incoming.staged import Entry, ImportOptions, Staged, Unused
from mammoviewer.exchange.incoming.store import ImportOutcome
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.transfer.mapping import ColumnMapping
from mammoviewer.gui.panels.transfer.path_field import PathField
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, group, label, row, show_text
from mammoviewer.gui.widgets.table import Table
from mammoviewer.words import counted

_IMAGES, _PROBLEMS, _COLUMNS, _SKIPPED, _NOTES = range(5)
_MOST_NOTES = 3
_ENCODINGS = {
    "": "Unicode",
    "cp1252": "Western European (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp1257": "Baltic (cp1257)",
    "cp1258": "Vietnamese (cp1258)",
    "cp874": "Thai (cp874)",
    "gb18030": "Simplified Chinese (GB)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (cp949)",
    "mac_roman": "Macintosh (Roman)",
}
_HIDDEN = "Hidden in blind mode"
_HINT = (
    "Choose a folder, a table (CSV or xlsx), a public data set as it downloads, or another "
    "program's annotations. Nothing is added until you press Import."
)


def outcome_text(outcome: ImportOutcome, visibility: Visibility) -> str:
    """What an import adds. A blind reader is told only the number of images."""
    return visibility.text(str(outcome), counted(outcome.images, "image"), Content.TRUTH)


class ImportDialog(JobDialog):
    """Previews a source anew whenever an option changes, and stores it on Import."""

    imported = Signal(object)

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        file_dialogs: FileDialogs,
        source: Path | None = None,
        only: tuple[Path, ...] = (),
    ) -> None:
        super().__init__(window, session, "Import")
        self.shown: Preview | None = None
        self._earlier: Preview | None = None
        self._only = {source: only}
        self._storing = False
        self.source = PathField(file_dialogs, "A folder, a truth file or a table", files=True)
        self.images = PathField(file_dialogs, "Beside the source, or in the project")
        titles = {name: importer.title for name, importer in IMPORTERS.items()}
        self.format = choice({"": "Recognise it", **titles, "images": "Images only"})
        self.reader = QLineEdit(placeholderText="The data set's name")
        self.encoding = choice(_ENCODINGS)
        self.encoding.setAccessibleName("Encoding")
        self.resample = QCheckBox("Resample masks and outlines of another size")
        self.empty = QCheckBox("An empty mask, or no shape, means read and clear")
        self.notes = label("", "muted")
        self.entries = Table("Image", "Patient", "View", "Split", "Truth")
        self.problems = Table("Where", "Why it could not be used")
        self.mapping = ColumnMapping()
        self.skipped = Table("Part", "Name")
        self.all_notes = Table("Note")
        self.tabs = QTabWidget()
        for page in (self.entries, self.problems, self.mapping, self.skipped, self.all_notes):
            self.tabs.addTab(page, "Columns")
        self.go = button("Import", self._store, primary=True)
        self._lay_out()

        self.source.changed.connect(self._new_source)
        self.reader.editingFinished.connect(self._reader_edited)
        for signal in (
            self.images.changed,
            self.format.activated,
            self.encoding.activated,
            self.resample.toggled,
            self.empty.toggled,
            self.mapping.changed,
        ):
            signal.connect(self._read)
        session.visibility_changed.connect(self.refresh)
        self.say(_HINT)
        self.refresh()
        self.source.set_path(source)

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.addRow("Source", self.source)
        form.addRow("Images", self.images)
        form.addRow("Format", named := row(self.format, label("  Reader", wrap=False), self.reader))
        named.setStretch(0, 1)
        named.setStretch(2, 1)
        form.addRow("Encoding", self.encoding)
        form.addRow("", row(self.resample, self.empty, None))
        self._form = group(form)
        footer = self.footer(button("Close", self.reject), self.go)
        self.setLayout(column(self._form, self.tabs, self.notes, footer))
        self.resize(940, 620)

    def _new_source(self) -> None:
        self.mapping.chosen.clear()
        self._read()

    def _reader_edited(self) -> None:
        if self.reader.isModified():
            self.reader.setModified(False)
            self._read()

    def _read(self) -> None:
        source = self.source.path
        self._earlier, self.shown = self.shown or self._earlier, None
        if source is None:
            self.refresh()
            return
        options = ImportOptions(
            format=self.format.currentData(),
            images=self.images.path,
            reader=self.reader.text().strip(),
            columns=dict(self.mapping.chosen),
            resample_masks=self.resample.isChecked(),
            empty_is_clear=self.empty.isChecked(),
            encoding=self.encoding.currentData(),
            only=self._only.get(source, ()),
        )
        project, earlier = self.session.project.path, self._earlier and self._earlier.staged
        self.start("Reading", preview, source, project, options, earlier, done=self._show)

    def _show(self, result: Preview) -> None:
        self.shown, staged = result, result.staged
        self.mapping.fill(staged.columns, staged.fields)
        self.tabs.setTabVisible(_COLUMNS, bool(staged.columns))
        self.format.setItemText(0, f"Recognised: {staged.title}")
        self.reader.setPlaceholderText(", ".join(result.outcome.readers) or "The data set's name")
        if staged.columns and "image" not in staged.fields and result.error:
            self.tabs.setCurrentIndex(_COLUMNS)
            self.say("Choose the column that names each row's image file.", warning=True)
        elif result.error:
            self.say(result.error, warning=True)
        elif not staged.entries:
            self.tabs.setCurrentIndex(_PROBLEMS if staged.unused else _IMAGES)
            self.say(
                "No image was found. If they are elsewhere, choose their folder.", warning=True
            )
        else:
            self._say_outcome(result)

    def _say_outcome(self, result: Preview) -> None:
        unused = len(result.staged.unused)
        problems = f" See the {counted(unused, 'problem')}." if unused else ""
        unread = self._truth(f" {leftovers.warning(result.staged)}." * bool(result.staged.unread))
        outcome = outcome_text(result.outcome, self.session.visibility)
        self.say(f"Will import {outcome}.{problems}{unread}", warning=bool(unread))

    def refresh(self) -> None:
        staged = self.shown.staged if self.shown else None
        self._storing &= self.job is not None
        entries, unused = (list(staged.entries.values()), staged.unused) if staged else ([], [])
        self.entries.fill(entries, self._entry_cells)
        self.problems.fill(unused, self._problem_cells)
        self.tabs.setTabText(_IMAGES, f"Images ({len(entries):,})" if staged else "Images")
        self.tabs.setTabText(_PROBLEMS, f"Problems ({len(unused):,})" if staged else "Problems")
        self.tabs.setTabVisible(_COLUMNS, self.mapping.boxes["image"].count() > 1)
        self._fill_notes(next(iter(self.session.visibility.items(Content.TRUTH, [staged])), None))
        if self.shown and entries and self.status.text().startswith("Will import"):
            self._say_outcome(self.shown)
        self._form.setEnabled(not self._storing)
        self.mapping.setEnabled(not self._storing)
        self.go.setEnabled(bool(entries) and self.job is None)

    def _fill_notes(self, staged: Staged | None) -> None:
        parts, notes = (staged.skipped, staged.notes) if staged else ({}, [])
        skipped = [(part, name) for part, names in parts.items() for name in names]
        self.skipped.fill(skipped, lambda pair: (pair[0].capitalize(), pair[1]))
        self.all_notes.fill(notes, lambda note: (note,))
        self.tabs.setTabText(_SKIPPED, f"Not used ({len(skipped):,})")
        self.tabs.setTabVisible(_SKIPPED, bool(skipped))
        self.tabs.setTabText(_NOTES, f"Notes ({len(notes):,})")
        self.tabs.setTabVisible(_NOTES, len(notes) > _MOST_NOTES)
        closing = leftovers.closing_lines(staged, 4) if staged else []
        show_text(self.notes, "\n".join([*notes[:_MOST_NOTES], *closing]))

    def _store(self) -> None:
        if self.shown:
            self._storing = True
            project = self.session.project.path
            self.start("Importing", store_staged, self.shown.staged, project, done=self._stored)

    def _stored(self, outcome: ImportOutcome) -> None:
        self.accept()
        self.imported.emit(outcome)

    def _truth(self, text: str, otherwise: str = "") -> str:
        return self.session.visibility.text(text, otherwise, Content.TRUTH)

    def _entry_cells(self, entry: Entry) -> tuple[str, ...]:
        record, truth = entry.corrected(entry.record), self._truth(truth_in_words(entry), _HIDDEN)
        return record.name, record.header.patient_id, record.header.label, record.split, truth

    def _problem_cells(self, unused: Unused) -> tuple[str, str]:
        # Even the name of a mask tells that its image has a finding.
        return self._truth(unused.place), self._truth(unused.cause, _HIDDEN)
