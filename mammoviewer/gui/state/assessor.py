"""Computing and storing studies' results: ahead of the reader, and at once for one who waits."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from mammoviewer.domain import study_result
from mammoviewer.domain.pack_rules import ModelUse
from mammoviewer.domain.study import Study
from mammoviewer.errors import UserError
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session
from mammoviewer.project.backups import is_backup
from mammoviewer.project.database import BUSY, StoreError
from mammoviewer.project.predictions import StoredPrediction, background_results, store_assessment

IN_BACKGROUND = "models/background"
"""The key of the setting."""
_QUIET_MS = 700
_NEARLY_DONE_SECONDS = 2.0
"""A reader waits this long for a background run that is about to end, before it starts afresh."""
_MOST_UNSTORED = 8


class Assessor(QObject):
    """Keeps the results of the coming studies ready. Each is tried once in the background."""

    answered = Signal(object)
    """The results of the study that was asked for."""
    failed = Signal(object)
    """Why it has none: an error, or None after a cancel."""
    stored = Signal()

    def __init__(
        self, session: Session, settings: QSettings, coming: Callable[[], list[Study]]
    ) -> None:
        """`coming` gives the studies to compute, the most urgent first."""
        super().__init__(session)
        self._session, self._settings, self._coming = session, settings, coming
        self._signatures: dict[Study, str] = {}
        """Of each tried study's result. Empty if it failed, or a view could not be opened."""
        self._unstored: dict[Study, list[StoredPrediction]] = {}
        self._ahead: tuple[Study, Job] | None = None
        self._asked: Study | None = None
        self._awaited: Job | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self._go_on)
        self._patience = QTimer(self, singleShot=True, interval=round(1000 * _NEARLY_DONE_SECONDS))
        self._patience.timeout.connect(self._compute_now)
        session.project_changed.connect(self._start_afresh)
        session.store_changed.connect(self.plan)
        session.jobs.changed.connect(self._make_way)
        self.plan()

    @property
    def in_background(self) -> bool:
        return bool(self._settings.value(IN_BACKGROUND, True, bool))

    def set_in_background(self, wanted: bool) -> None:
        self._settings.setValue(IN_BACKGROUND, wanted)
        self._go_on()

    def plan(self) -> None:
        """Look at the coming studies again, once the window has been quiet for a moment."""
        self._quiet.start()

    def ask(self, study: Study) -> None:
        """In place of any earlier question. `answered` may follow before this returns."""
        self.withdraw()
        if results := self._at_hand(study):
            self.answered.emit(results)
            return
        self._asked = study
        left = self._ahead[1].seconds_left if self._ahead and self._ahead[0] == study else None
        if left is not None and left <= _NEARLY_DONE_SECONDS:
            self._patience.start()
        else:
            self._compute_now()

    def withdraw(self) -> None:
        """Nobody is waiting any more."""
        self._patience.stop()
        job, self._asked, self._awaited = self._awaited, None, None
        if job:
            job.cancelled = True

    def _at_hand(self, study: Study) -> list[StoredPrediction]:
        if not (signature := self._signatures.get(study)):
            return []
        results = self._unstored.get(study) or self._read(study)
        return results if _signature(study, results) == signature else []

    def _read(self, study: Study) -> list[StoredPrediction]:
        return background_results(self._session.project.database, study.images, maps=False)

    def _compute_now(self) -> None:
        def ended() -> None:
            if self._awaited is job:
                self._give_up(None)

        if (study := self._asked) is None or self._awaited:
            return
        if self._ahead and self._ahead[0] == study:
            self._ahead[1].cancelled = True
        job = self._awaited = self._session.jobs.start(
            "Computing the study's result",
            MODEL_JOBS + "assess",
            *(self._session.project, study),
            done=partial(self._keep, study),
            failed=self._give_up,
            ended=ended,
            owner=self,
        )

    def _give_up(self, error: Exception | None) -> None:
        self.withdraw()
        self.failed.emit(error)

    def _go_on(self) -> None:
        session = self._session
        if session.closed:
            return
        self._store()
        if not self.in_background or session.visibility.rules.models is ModelUse.NEVER:
            self._stop_ahead()
            return
        if session.jobs.active and not self._ahead:
            self.plan()
            return
        try:
            with session.project.database.impatient():
                wanted = [study for study in self._coming() if study not in self._signatures]
        except StoreError:  # The session announces it when the other writer has finished.
            return
        if self._ahead:
            study, job = self._ahead
            if study not in wanted or (study != wanted[0] and job.share < 0.5):
                self._stop_ahead()
        elif wanted:
            self._compute_ahead(wanted[0])

    def _compute_ahead(self, study: Study) -> None:
        def ended() -> None:
            self._ahead = None
            if self._asked == study:
                self._compute_now()
            self.plan()

        job = self._session.jobs.start(
            "Computing a study's result",
            MODEL_JOBS + "assess_ahead",
            *(self._session.project, study),
            done=partial(self._keep, study),
            failed=lambda _: self._signatures.setdefault(study, ""),
            ended=ended,
            owner=self,
            lane="background",
            quiet=True,
        )
        self._ahead = study, job

    def _stop_ahead(self) -> None:
        if self._ahead:
            self._ahead[1].cancelled = True

    def _make_way(self) -> None:
        """For training or a run over many images, which needs the same process."""
        jobs = self._session.jobs.active
        if any(isinstance(j.work, str) and j.lane != "quick" and not j.quiet for j in jobs):
            self._stop_ahead()

    def _keep(self, study: Study, results: list[StoredPrediction]) -> None:
        """The job gives no results if the stored ones hold."""
        if results:
            self._unstored = dict([*self._unstored.items(), (study, results)][-_MOST_UNSTORED:])
            self._store()
        else:
            with suppress(StoreError):
                results = self._read(study)
        signature = _signature(study, results)
        self._signatures[study] = signature or ""
        if study == self._asked and signature is None:
            self._give_up(UserError("The stored result could not be read."))
        elif study == self._asked:
            self.withdraw()
            self.answered.emit(results)

    def _store(self) -> None:
        """On the window's own connection, so that it is not taken for another writer's work."""
        project = self._session.project
        if not self._unstored or is_backup(project.path):
            return
        if QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self.plan()
            return
        try:
            with project.database.impatient(), project.transaction():
                for results in self._unstored.values():
                    store_assessment(project, results)
        except StoreError as error:
            if error.cause == BUSY:
                self.plan()
        else:
            self._unstored.clear()
            self.stored.emit()

    def _start_afresh(self) -> None:
        self.withdraw()
        self._session.jobs.cancel_owned(self)
        self._signatures.clear()
        self._unstored.clear()
        self.plan()


def _signature(study: Study, results: list[StoredPrediction]) -> str | None:
    """None unless each of the study's images has the result."""
    held = {s.image_id: s.signature for s in results if s.prediction.task == study_result.TASK}
    return min(held.values()) if held.keys() == set(study.image_ids) else None
