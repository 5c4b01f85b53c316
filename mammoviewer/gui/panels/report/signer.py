"""Signs without holding the window up: the report's pictures are drawn while the reader reads."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.reading import Edit
from mammoviewer.domain.report import Facts
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.domain.visibility import Visibility
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import WAIT_SECONDS, Session
from mammoviewer.project.database import BUSY, StoreError
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.decisions import Decision
from mammoviewer.reporting.facts import drawn_facts
from mammoviewer.reporting.lesions import state_of
from mammoviewer.reporting.signing import Signature, sign

_IDLE_MS, _RETRY_MS = 250, 40
_NOT_SIGNED = "project:not signed"
"""The message stays when the study is left."""


def study_words(visibility: Visibility, study: Study) -> str:
    """Such as `Jane Doe, P27, 2026-03-12`."""
    label = visibility.label(study.images[0])
    parts = label.patient, label.patient_id, visibility.text(study.date)
    return ", ".join(dict.fromkeys(filter(None, parts)))


@dataclass
class _Request:
    decision: Decision
    author: str
    then: Callable[[], object]
    give_up_at: float = 0.0


class Signer(QObject):
    """A study is signed in one transaction or not at all, and only then does the window go on."""

    changed = Signal()
    signed = Signal()

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        window: MainWindow,
        report: ReportSession,
        settings: QSettings,
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._window = session, editor, window
        self._report, self._settings = report, settings
        self.last: Signature | None = None
        """The latest signature in this window."""
        self.may_take_back = False
        """Whether `last` can still be taken back, as far as this window knows."""
        self._request: _Request | None = None
        self._drawn: tuple[Hashable, Facts] | None = None
        self._drawing: Hashable = None
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._draw_ahead)
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(self._go_on)
        navigator.leaving.connect(self._settle)
        report.made_final.connect(self._note_final)
        window.close_guards.insert(0, self._settle)
        session.project_changed.connect(self.forget)
        session.reader_changed.connect(self.forget)
        session.closing.connect(self._idle.stop)

    @property
    def busy(self) -> bool:
        return self._request is not None

    def author(self) -> str:
        """The name that this reader last signed with; the placeholder `Me` signs nothing."""
        reader = self._session.reader
        own = "" if reader.name == "Me" else reader.name
        return str(self._settings.value(f"signature/{reader.id}", own))

    def remember(self, author: str) -> None:
        self._settings.setValue(f"signature/{self._session.reader.id}", author)

    def forget(self) -> None:
        self.last, self.may_take_back = None, False
        self.changed.emit()

    def get_ready(self) -> None:
        """Draw the open study's pictures once the window has nothing else to do."""
        self._idle.start()

    def sign(self, decision: Decision, author: str, then: Callable[[], object]) -> None:
        """`then` runs once the signature is in the project, unless the reader has left by then."""
        self._window.banner.clear(_NOT_SIGNED)
        self._request = _Request(decision, author, then)
        self._go_on()
        self.changed.emit()

    def _draw_ahead(self) -> None:
        if any(job.quiet for job in self._session.jobs.active):
            self._idle.start()
        elif (report := self._report.report()) and not report.finished and not self.busy:
            self._facts(self._report.readings())

    def _facts(self, study: StudyReading) -> Facts | None:
        """None while they are being drawn."""
        key, session = self._key(study), self._session
        if self._drawn and self._drawn[0] == key:
            return self._drawn[1]
        if self._drawing != key:

            def done(facts: Facts) -> None:
                self._drawn, self._drawing = (key, facts), None
                self._go_on()

            def failed(error: Exception) -> None:
                self._drawing = None
                if self._request:
                    self._fail(error)

            cached = (session.loader.cached(r, r.header.middle_frame) for r in study.study.images)
            decoded = {i: im for i, im in zip(study.study.image_ids, cached, strict=True) if im}
            work = partial(drawn_facts, study, self._corrections(study), decoded)
            session.jobs.start(
                "Drawing the report", work, done=done, failed=failed, key="key images", quiet=True
            )
            self._drawing = key
        return None

    def _go_on(self) -> None:
        request = self._request
        if request is None or (facts := self._facts(request.decision.study)) is None:
            return
        request.give_up_at = request.give_up_at or time.monotonic() + WAIT_SECONDS
        try:
            with self._session.project.database.impatient():
                self._store(request, facts)
        except UserError as error:
            is_busy = isinstance(error, StoreError) and error.cause == BUSY
            if is_busy and time.monotonic() < request.give_up_at:
                self._retry.start()
            else:
                self._fail(error)
        else:
            request.then()

    def _settle(self) -> bool:
        """Finish what was asked for before its study goes. Returns False if that failed."""
        if request := self._request:
            study, drawn = request.decision.study, self._drawn
            try:
                ready = drawn[1] if drawn and drawn[0] == self._key(study) else None
                self._store(request, ready or drawn_facts(study, self._corrections(study), {}))
            except UserError as error:
                self._fail(error)
                return False
        return True

    def _store(self, request: _Request, facts: Facts) -> None:
        session, study = self._session, request.decision.study
        if not session.outbox.flush():
            raise StoreError(session.project.path, session.outbox.problem or BUSY)
        # A blind reading stays as it is once others' have been shown beside it.
        locked = [
            record.id
            for record, reading in study
            if reading.summary.finished
            and any(g(self._report.document_of(record), Edit("Sign")) for g in self._editor.guards)
        ]
        self.last = sign(session.project, request.decision, facts, request.author, locked)
        self._request, self.may_take_back = None, True
        self.signed.emit()
        self.changed.emit()

    def _note_final(self, reports: Reports) -> None:
        if self.last and self.last.report.id == reports.get().id:
            self.may_take_back = False
            self.changed.emit()

    def _fail(self, error: Exception) -> None:
        assert self._request
        study, self._request = self._request.decision.study.study, None
        words = study_words(self._session.visibility, study)
        self._window.warn(f"The study of {words} is not signed: {error}.", _NOT_SIGNED)
        self.changed.emit()

    def _corrections(self, study: StudyReading) -> dict[int, Correction]:
        marked = (record for record, reading in study if reading.lesions)
        return {r.id: self._editor.landmarks.correction(r) or Correction() for r in marked}

    def _key(self, study: StudyReading) -> Hashable:
        """A view that has failed to load since the pictures were drawn must be reported so."""
        images, failed = study.study.images, self._session.loader.failed
        lost = tuple(record.digest in failed for record in images)
        return images, lost, state_of(study), tuple(self._corrections(study).items())
