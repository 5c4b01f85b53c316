"""A warm process for model work. Its crash costs only the job that it was doing."""

import multiprocessing
import pkgutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.jobs import memory, priority
from mammoviewer.jobs.arguments import received
from mammoviewer.jobs.faults import Fault, describe
from mammoviewer.progress import Progress
from mammoviewer.streams import prepare_streams

_GRACE_SECONDS = 1.5
_IDLE_SECONDS = 2.0
_CANCEL, _PAUSE, _RESUME = "cancel", "pause", "resume"


class Worker:
    """Runs one function at a time, named `module:function` so that callers need not import it."""

    def __init__(self, *, low_priority: bool = False) -> None:
        self._low_priority = low_priority
        self._busy = threading.Lock()
        self._process: BaseProcess | None = None
        self._pipe: Connection | None = None

    @property
    def busy(self) -> bool:
        return self._busy.locked()

    def call(
        self,
        target: str,
        arguments: Sequence[Any],
        progress: Progress,
        emit: Callable[[Any], None] | None,
        insist: Callable[[], bool],
        yields_to: "Worker | None" = None,
    ) -> Any:
        """Run `target` and wait. If it ignores a cancel and `insist()`, kill the process.

        While `yields_to` is busy, the work rests at its next report of progress.
        """
        while not self._busy.acquire(timeout=0.05):
            progress(0, "Waiting for another job")
        try:
            progress(0, "Starting")
            pipe = self._started()
            pipe.send((target, arguments, emit is not None))
            return self._await(pipe, progress, emit, insist, yields_to)
        except (EOFError, OSError) as error:
            self.stop()
            raise UserError("The model process stopped; it may have run out of memory") from error
        finally:
            self._busy.release()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.join()

    def _started(self) -> Connection:
        if self._pipe is None or self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._low_priority), daemon=True)
            process.start()
            self._process = process
            theirs.close()
        return self._pipe

    def _await(
        self,
        pipe: Connection,
        progress: Progress,
        emit: Callable[[Any], None] | None,
        insist: Callable[[], bool],
        yields_to: "Worker | None",
    ) -> Any:
        state, cancelled_at, paused = (0.0, "Starting"), None, False
        while True:
            if yields_to and yields_to.busy != paused:
                paused = not paused
                pipe.send(_PAUSE if paused else _RESUME)
            message: tuple[str, Any] = pipe.recv() if pipe.poll(0.05) else ("progress", state)
            kind, value = message
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if cancelled_at is not None:
                if insist() and time.monotonic() - cancelled_at > _GRACE_SECONDS:
                    self.stop()
                    raise Cancelled
            elif kind == "partial" and emit:
                emit(value)
            else:
                state = value
                try:
                    progress(*state)
                except Cancelled:
                    cancelled_at = time.monotonic()
                    pipe.send(_CANCEL)


def _serve(pipe: Connection, low_priority: bool) -> None:
    prepare_streams()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    priority.sleep_while_waiting()
    if low_priority:
        priority.lower()
    try:
        while True:
            # Anything else is an order that came after its job had ended.
            if isinstance(request := pipe.recv(), tuple):
                pipe.send(_answer(pipe, *request))
                if not pipe.poll(_IDLE_SECONDS):
                    memory.trim()
    except (EOFError, BrokenPipeError, ConnectionResetError):
        return


def _answer(
    pipe: Connection, target: str, arguments: Sequence[Any], emits: bool
) -> tuple[str, Any]:
    last, order = 0.0, _RESUME

    def progress(done: float, text: str) -> None:
        nonlocal last, order
        while order == _PAUSE or (order == _RESUME and pipe.poll()):
            order = pipe.recv()
        if order == _CANCEL:
            raise Cancelled
        if time.monotonic() - last > 0.03:
            last = time.monotonic()
            pipe.send(("progress", (done, text)))

    extra = {"emit": lambda value: pipe.send(("partial", value))} if emits else {}
    try:
        function = pkgutil.resolve_name(target)
        with received(arguments) as given:
            return "result", function(*given, progress=progress, **extra)
    except (UserError, Cancelled) as error:
        return "error", error
    except Exception as error:
        return "error", Fault(describe(error))
