"""The one mechanism for background work."""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial as bind
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, Signal

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.jobs import faults
from mammoviewer.jobs.arguments import received, sent
from mammoviewer.jobs.worker import Worker
from mammoviewer.models.trust import TrustNeeded

Lane = Literal["quick", "long", "background"]


@dataclass(eq=False)
class Job:
    """One piece of background work. `Jobs.start` describes its fields."""

    title: str
    work: Callable[..., Any] | str
    arguments: tuple[Any, ...]
    done: Callable[[Any], object] | None
    failed: Callable[[Exception], object] | None
    partial: Callable[[Any], object] | None
    progressed: Callable[["Job"], object] | None
    ended: Callable[[], object] | None
    key: str | None
    owner: object
    lane: Lane
    quiet: bool
    share: float = 0.0
    text: str = ""
    cancelled: bool = False
    insisted: bool = False
    started: float = field(default_factory=time.monotonic)
    thread: threading.Thread | None = None

    def cancel(self) -> None:
        """No result is delivered after this. A model process that does not stop is killed."""
        self.cancelled = self.insisted = True

    @property
    def seconds_left(self) -> float | None:
        """An estimate, or None while it is too early to tell."""
        spent = time.monotonic() - self.started
        return None if self.share <= 0.02 or spent <= 2 else spent * (1 - self.share) / self.share

    @property
    def time_left(self) -> str:
        if (left := self.seconds_left) is None:
            return ""
        return f"{left / 60:.0f} min left" if left > 90 else f"{left:.0f} s left"


class Jobs(QObject):
    """Runs work on threads or in the model processes, and reports back on the GUI thread."""

    changed = Signal()
    """A job that is not quiet began, progressed or ended."""
    failed = Signal(str)
    """The message of a UserError that no callback took."""
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.active: list[Job] = []
        self._quick, self._slow = Worker(), Worker(low_priority=True)
        self._closed = False
        self.ask_trust: Callable[[TrustNeeded], bool] = lambda needed: False
        """Asks the user about a Python file that a job needs. After a yes the job starts again."""
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        title: str,
        work: Callable[..., Any] | str,
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
        partial: Callable[[Any], object] | None = None,
        progressed: Callable[[Job], object] | None = None,
        ended: Callable[[], object] | None = None,
        key: str | None = None,
        follow: bool = False,
        owner: object = None,
        lane: Lane = "quick",
        quiet: bool = False,
    ) -> Job:
        """Run `work(*arguments, progress=...)`. All callbacks run on the GUI thread.

        work: a function, run on a thread; or `"module:function"`, run in a model process.
        lane: the quick one has a process of normal priority, for what the reader is waiting for.
            The other two share one of low priority. Work that takes minutes goes in the long lane.
            Work in the background lane also rests while the quick one is busy.
        arguments: for a `Project` among them, the work gets a connection of its own.
        failed: gets any error. Without it a UserError is shown in the banner.
        partial: gets whatever the work passes to its further argument, `emit`.
        ended: runs last, whatever the outcome, also after a cancel.
        key: jobs with one key run one at a time, and a new one cancels those before it. With
            `follow` it replaces only a waiting one, so that results keep coming during a drag.
        owner: the job is cancelled when this goes; pass the Document that it works on.
        quiet: keeps the job out of the status bar. In the background lane it also keeps an
            unexpected error out of the banner.
        """
        callbacks = done, failed, partial, progressed, ended
        job = Job(title, work, sent(arguments), *callbacks, key, owner, lane, quiet)
        if self._closed:
            job.cancel()
            return job
        rivals = [other for other in self.active if key is not None and other.key == key]
        for other in rivals:
            other.cancelled |= other.thread is None or not follow
        self.active.append(job)
        if not rivals:
            self._launch(job)
        self._announce(job)
        return job

    def cancel_owned(self, owner: object) -> None:
        for job in self.active:
            job.cancelled |= job.owner is owner

    def close(self) -> None:
        """Cancel everything, and wait for the threads and processes to end."""
        self._closed = True
        for job in self.active:
            job.cancel()
        for worker in (self._quick, self._slow):
            worker.stop()
        for job in self.active:
            if job.thread:
                job.thread.join(10)
        self.active.clear()
        for worker in (self._quick, self._slow):
            worker.stop()

    def _launch(self, job: Job) -> None:
        job.started = time.monotonic()
        job.thread = threading.Thread(target=self._run, args=(job,), name="job", daemon=True)
        job.thread.start()

    def _run(self, job: Job) -> None:
        announced = 0.0

        def progress(share: float, text: str) -> None:
            nonlocal announced
            if job.cancelled:
                raise Cancelled
            job.share, job.text = share, text
            if time.monotonic() - announced > 0.1 and (job.progressed or not job.quiet):
                announced = time.monotonic()
                self._posted.emit(bind(self._progress, job))

        def emit(value: Any) -> None:
            self._posted.emit(bind(self._partial, job, value))

        result, error = None, None
        try:
            progress(0, "")
            emitter = emit if job.partial else None
            if isinstance(job.work, str):
                worker = self._quick if job.lane == "quick" else self._slow
                yields_to = self._quick if job.lane == "background" else None
                result = worker.call(
                    job.work, job.arguments, progress, emitter, lambda: job.insisted, yields_to
                )
            else:
                extra = {"emit": emitter} if emitter else {}
                with received(job.arguments) as given:
                    result = job.work(*given, progress=progress, **extra)
        except Exception as raised:
            error = raised
        if not self._closed:
            self._posted.emit(bind(self._finish, job, result, error))

    def _deliver(self, call: Callable[[], None]) -> None:
        if not self._closed:
            call()

    def _progress(self, job: Job) -> None:
        self._announce(job)
        if job.progressed and not job.cancelled:
            job.progressed(job)

    def _partial(self, job: Job, value: Any) -> None:
        if job.partial and not job.cancelled:
            job.partial(value)

    def _finish(self, job: Job, result: Any, error: Exception | None) -> None:
        if job.thread:
            job.thread.join()
        if isinstance(error, TrustNeeded) and not (job.quiet or job.cancelled):
            agreed = self.ask_trust(error)
            if self._closed:
                return
            if agreed:
                self._launch(job)
                return
            error = error.declined
        self.active.remove(job)
        waiting = (other for other in self.active if job.key is not None and other.key == job.key)
        if successor := next(waiting, None):
            self._launch(successor)
        self._announce(job)
        try:
            if not job.cancelled and not isinstance(error, Cancelled):
                self._report(job, result, error)
        finally:
            if job.ended:
                job.ended()

    def _report(self, job: Job, result: Any, error: Exception | None) -> None:
        if error is None:
            if job.done:
                job.done(result)
            return
        if not isinstance(error, UserError):
            if job.quiet and job.lane == "background":
                faults.log(error)
            else:
                sys.excepthook(type(error), error, error.__traceback__)
            error = UserError(f"{job.title} failed with an unexpected error")
        elif not job.failed:
            self.failed.emit(str(error))
        if job.failed:
            job.failed(error)

    def _announce(self, job: Job) -> None:
        if not job.quiet:
            self.changed.emit()
