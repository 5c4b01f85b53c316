"""The open study's report: state without widgets, which stores what is entered."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.errors import UserError
from mammoviewer.findings.reading import Reading, Role
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.document import Document, History
from mammoviewer.gui.widgets import confirm
from mammoviewer.project.database import StoreError
from mammoviewer.project.images import ImageRecord
from mammoviewer.workflows.report.lesions import Study
from mammoviewer.workflows.report.model import Report, Reports

_TYPING_PAUSE_MS, _RETRY_MS = 600, 5000
_SUMMARY_FIELDS = {"composition": "density", "assessment": "assessment"}


class Desk(QObject):
    changed = Signal()

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._session = bench, bench.session
        self._waiting: dict[Reports, dict[str, str]] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.store)
        bench.window.close_guards.append(self._may_leave)
        bench.closing.connect(self._timer.stop)
        session = bench.session
        session.project_changed.connect(self._waiting.clear)
        for signal in (bench.browser.case_changed, session.reader_changed):
            signal.connect(self.store)
        for signal in (session.store_changed, session.mode_changed):
            signal.connect(self.changed)
        session.reading_changed.connect(lambda _: self.changed.emit())

    @property
    def open(self) -> bool:
        """There is a study to report on. A quiz attempt gets no report."""
        in_quiz = self._session.reader.role is Role.LEARNER
        return self._bench.browser.case is not None and not in_quiz

    @property
    def reports(self) -> Reports | None:
        case, session = self._bench.browser.case, self._session
        if case is None or not self.open:
            return None
        round = max(reading.round for _, reading in self.study())
        return Reports(session.project, case.current, session.reader, round)

    def report(self) -> Report | None:
        """With whatever has been entered and is not stored yet."""
        reports = self.reports
        if reports is None:
            return None
        report = reports.get()
        return replace(report, entries={**report.entries, **self._waiting.get(reports, {})})

    def study(self, images: Sequence[ImageRecord] | None = None) -> Study:
        case = self._bench.browser.case
        images = images or (case.current if case else ())
        return [(record, self._reading(record)) for record in images]

    def document_of(self, record: ImageRecord) -> Document:
        """The open document; for a view that is not hung, a stand-in that the editor can change."""
        hung = (d for d in self._session.documents if d.record.id == record.id)
        return next(hung, None) or Document(record, self._reading(record), History())

    def type(self, name: str, value: str) -> None:
        if reports := self.reports:
            self._waiting.setdefault(reports, {})[name] = value
            self._timer.start(_TYPING_PAUSE_MS)

    def choose(self, name: str, value: str) -> None:
        """A breast's composition and assessment also go to its images, for exports and training."""
        self.type(name, value)
        self.store()
        side, _, part = name.partition(" ")
        for record, reading in self.study() if part else ():
            if record.header.side == side and not reading.summary.finished:
                apart = Document(record, reading, History())
                self._bench.editor.summarise(apart, f"Set {part}", **{_SUMMARY_FIELDS[part]: value})
        self._session.refresh(force=bool(part))

    def store(self) -> None:
        """What cannot be written now is kept, and tried again."""
        try:
            for reports, entries in list(self._waiting.items()):
                self._store(reports, entries)
                del self._waiting[reports]
            self._bench.window.banner.clear("report")
        except StoreError as error:
            text = f"The report's last changes are not stored yet: {error.cause}. Keep this window"
            self._bench.warn(f"{text} open; they will be stored as soon as possible.", "report")
            self._timer.start(_RETRY_MS)
        self.changed.emit()

    def require_stored(self) -> None:
        self.store()
        if self._waiting or len(self._session.outbox):
            raise UserError("Some edits are not in the project yet, so this has to wait")

    def _store(self, reports: Reports, entries: dict[str, str]) -> None:
        if reports.get().finished:
            self._bench.warn("The report was finished meanwhile. Put your change in an addendum.")
        elif reports.project.images.get(reports.images[0].id):
            reports.enter(entries)

    def _reading(self, record: ImageRecord) -> Reading:
        session = self._session
        stored = session.project.readings.get(record.id, session.reader, session.round)
        return session.outbox.with_waiting(record.digest, replace(stored, reader=session.reader))

    def _may_leave(self) -> bool:
        if self._waiting:
            self.store()
        question = "The report's last changes could not be stored."
        return not self._waiting or confirm(self._bench.window, question, "Discard them")
