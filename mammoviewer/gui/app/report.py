"""The open study's report: state without widgets, which stores what is entered."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.document import Document, Undoable, UndoStack, UndoStep
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.project.database import StoreError
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.chosen import Chosen, chosen_results

T = TypeVar("T")
_TYPING_PAUSE_MS = 600
_SUMMARY_FIELDS = {
    f"{side} {part}": (side, field)
    for side in "RL"
    for part, field in (("composition", "density"), ("assessment", "assessment"))
}


class ReportSession(QObject):
    """The current reader's report on the open study."""

    changed = Signal()
    made_final = Signal(object)
    """The `Reports` whose signed report has just left the project, or got an addendum."""

    def __init__(
        self, session: Session, editor: Editor, navigator: StudyNavigator, window: MainWindow
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._navigator = session, editor, navigator
        self._typed: dict[Reports, dict[str, str]] = {}
        self._typing: tuple[UndoStep, str, int] | None = None
        """The last typing's step and field, and by how much it changed the text's length."""
        self._histories: dict[Hashable, UndoStack] = {}
        self._last_read: dict[Hashable, Any] = {}
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._timer.timeout.connect(self.store)
        # First, since a later guard asks about whatever the project has not taken.
        window.close_guards.insert(0, self._may_leave)
        session.closing.connect(self._timer.stop)
        session.project_changed.connect(self._histories.clear)
        navigator.leaving.connect(self.store)
        for signal in (navigator.study_changed, session.reader_changed):
            signal.connect(self._start_afresh)
        for signal in (session.store_changed, session.visibility_changed):
            signal.connect(self.changed)
        session.active_changed.connect(self._store_if_none_is_active)
        session.reading_changed.connect(self._follow_reading)
        self.changed.connect(self._offer_history)

    @property
    def open(self) -> bool:
        """There is a study to report on. A quiz attempt gets no report."""
        return bool(self._navigator.study) and self._session.visibility.allows(Content.PROJECT)

    @property
    def reports(self) -> Reports | None:
        study, session = self._navigator.study, self._session
        if study is None or not self.open:
            return None
        return Reports(session.project, study.images, session.reader, self.readings().round)

    def report(self) -> Report | None:
        """The open study's report, with the entries that are not stored yet."""
        reports = self.reports
        if reports is None:
            return None
        report, digests = self._read(reports, reports.get), [r.digest for r in reports.images]
        waiting = self._session.outbox.waiting_entries(digests, reports.reader, report.round)
        return replace(
            report, entries={**report.entries, **waiting, **self._typed.get(reports, {})}
        )

    def earlier(self) -> list[Report]:
        """The other reports that the reader has signed on the open study."""
        reports = self.reports
        return self._read((reports, "earlier"), reports.earlier) if reports else []

    def readings(self, study: Study | None = None) -> StudyReading:
        """The current reader's readings of a study, by default the open one. Empty if none is."""
        study = study or self._navigator.study or Study(())
        return StudyReading(study, tuple(map(self._reading, study.images)))

    def chosen(self, report: Report) -> list[Chosen]:
        """The model results in the open study's draft."""
        read = partial(chosen_results, self._session.project, self.readings(), report)
        return self._read("chosen", read)

    def document_of(self, record: ImageRecord) -> Document:
        """The open document; for a view that is not hung, a stand-in that the editor can change."""
        hung = (d for d in self._session.documents if d.record.id == record.id)
        return next(hung, None) or Document(record, self._reading(record), UndoStack())

    def type(self, name: str, text: str) -> None:
        """Enter free text. A run of typed letters, or of deleted ones, is one step to undo."""
        reports, report, editor = self.reports, self.report(), self._editor
        if reports is None or report is None or text == report[name]:
            return
        growth = len(text) - len(report[name])
        step, field, before = self._typing or (None, "", 0)
        goes_on = field == name and (growth == 1 or growth == before == -1)
        if step is None or not goes_on or step is not editor.last_step():
            undo = partial(self._enter, {name: report[name]}, {})
            step = editor.record(self._history(reports), f"Write {name}", undo)
        self._typing = step, name, growth
        self._typed.setdefault(reports, {})[name] = text
        self._timer.start()

    def choose(self, name: str, value: str, action: str = "") -> None:
        self.choose_all({name: value}, action or f"Set {name}")

    def choose_all(self, entries: Mapping[str, str], action: str) -> None:
        """Enter terms in one step. A breast's composition and assessment also go to its images."""
        reports, report = self.reports, self.report()
        if reports is None or report is None:
            return
        summaries = {
            record.id: {
                field: entries[name]
                for name, (side, field) in _SUMMARY_FIELDS.items()
                if name in entries and side == record.header.side
            }
            for record, reading in self.readings()
            if not reading.summary.finished
        }
        before = report.entries, self.readings()
        undo = self._enter(entries, summaries, action)
        if (report := self.report()) and (report.entries, self.readings()) != before:
            self._editor.record(self._history(reports), action, undo)

    def note_issued(self, reports: Reports) -> None:
        reports.note_issued()
        self.made_final.emit(reports)

    def store(self) -> None:
        """Store what was typed. What the project cannot take now waits in the outbox."""
        self.store_typed()
        self.changed.emit()

    def require_stored(self) -> None:
        self.store()
        if len(self._session.outbox):
            raise UserError("Some edits are not in the project yet, so this has to wait")

    def _enter(
        self, entries: Mapping[str, str], summaries: Mapping[int, dict[str, Any]], action: str
    ) -> Undoable:
        """Returns the change that takes this back, with all that followed from it in summaries."""
        reports, report, before = self.reports, self.report(), self.readings()
        assert reports and report
        self._typed.setdefault(reports, {}).update(entries)
        self.store_typed()
        for record, _ in before:
            document = self.document_of(record)
            summary = replace(document.reading.summary, **summaries.get(record.id, {}))
            with suppress(UserError):  # A reading that is locked stays as it is.
                self._editor.write(document, Edit(action, summary=summary))
        self.changed.emit()
        earlier = {
            record.id: dict(asdict(old.summary).items() - asdict(new.summary).items())
            for (record, old), (_, new) in zip(before, self.readings(), strict=True)
        }
        return partial(self._enter, {name: report[name] for name in entries}, earlier)

    def store_typed(self) -> None:
        session, typed, self._typed = self._session, self._typed, {}
        for reports, entries in typed.items():
            if known := self._last_read.get(reports):
                self._last_read[reports] = replace(known, entries={**known.entries, **entries})
            digest, round = reports.images[0].digest, reports.round or 1
            with self._editor.submitting():
                session.outbox.submit_entries(digest, reports.reader, round, entries)
        if typed:
            session.outbox_changed.emit()

    def _store_if_none_is_active(self) -> None:
        """Store typing at the last signal before a project is closed for another."""
        if self._session.active is None:
            self.store_typed()

    def _start_afresh(self) -> None:
        self.store_typed()
        self._last_read.clear()
        self.changed.emit()

    def _follow_reading(self, document: Document) -> None:
        self._last_read[self._key(document.record)] = document.reading
        self.changed.emit()

    def _history(self, reports: Reports) -> UndoStack:
        key = (frozenset(record.id for record in reports.images), reports.reader.id, reports.round)
        self._editor.study_history = history = self._histories.setdefault(key, UndoStack())
        return history

    def _offer_history(self) -> None:
        """Let Undo reach the open report, unless it is finished."""
        editor = self._editor
        editor.study_history = None
        if self._histories and (reports := self.reports):
            self._history(reports)
            if self._read(reports, reports.get).finished:
                editor.study_history = None
        editor.history_changed.emit()

    def _reading(self, record: ImageRecord) -> Reading:
        session = self._session
        read = partial(session.project.readings.get, record.id, session.reader, session.round)
        stored = self._read(self._key(record), read)
        return session.outbox.with_waiting(record.digest, replace(stored, reader=session.reader))

    def _key(self, record: ImageRecord) -> Hashable:
        return record.digest, self._session.reader.id, self._session.round

    def _read(self, key: Hashable, read: Callable[[], T]) -> T:
        """Read from the project, or while another program holds it, repeat the last read."""
        if key not in self._last_read:
            self._last_read[key] = read()
        else:
            with suppress(StoreError), self._session.project.database.impatient():
                self._last_read[key] = read()
        return self._last_read[key]

    def _may_leave(self) -> bool:
        self.store_typed()
        return True
