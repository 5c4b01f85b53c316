"""The results of a run over a table or a folder, kept until its output is written."""

import hashlib
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from os import SEEK_END
from pathlib import Path
from typing import IO, Any, TypeVar

from mammoviewer import __version__, locations
from mammoviewer.files import absolute
from mammoviewer.models.run import Run, Workers

T = TypeVar("T")
_KEPT_SECONDS = 30 * 24 * 3600


class UnfinishedRun:
    """Appends each result to a file, and gives it back to a later run that asks the same."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        """Without a file it keeps nothing."""
        self._file, self._places = file, dict(_entries(file)) if file else {}
        self.recalled = 0

    def start(
        self,
        workers: Workers,
        question: object,
        work: Callable[[Run], T],
        files: Iterable[Path],
        is_whole: Callable[[T], bool] = bool,
    ) -> Callable[[Run], T]:
        """As `Workers.start`. `question` holds all that the result depends on, or is empty.

        A result is kept only if it `is_whole`.
        """
        if not (question and self._file):
            return workers.start(work, files)
        key = hashlib.sha256(ascii((__version__, question)).encode()).digest()
        if key in self._places:
            return partial(self._recall, self._places[key])
        return partial(self._keep, key, workers.start(work, files), is_whole)

    def _recall(self, place: int, run: Run) -> Any:
        assert self._file
        self.recalled += 1
        self._file.seek(place)
        return pickle.loads(pickle.load(self._file)[1])

    def _keep(
        self, key: bytes, pending: Callable[[Run], T], is_whole: Callable[[T], bool], run: Run
    ) -> T:
        assert self._file
        result = pending(run)
        if is_whole(result):
            with suppress(OSError):  # A full disk costs only the chance to resume.
                self._file.write(pickle.dumps((key, pickle.dumps(result))))
        return result


NOT_KEPT = UnfinishedRun()


@contextmanager
def resuming(output: Path, run: Run) -> Iterator[UnfinishedRun]:
    """What earlier runs to this output have computed. It is deleted once the block completes."""
    folder = locations.cache_folder() / "unfinished"
    path = folder / hashlib.sha256(bytes(absolute(output))).hexdigest()[:32]
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for old in folder.iterdir():
            if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                old.unlink()
        file = path.open("a+b", buffering=0)
    except OSError:
        yield NOT_KEPT
        return
    with file:
        yield (unfinished := UnfinishedRun(file))
    with suppress(OSError):  # On Windows another run may have it open.
        path.unlink()
    if unfinished.recalled:
        run.note(f"Results taken from a run that was stopped: {unfinished.recalled:,}")


def _entries(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each key with its place. An entry that a kill has cut short is cut off."""
    end, place = file.seek(0, SEEK_END), file.seek(0)
    with suppress(Exception):  # Unpickling damaged bytes can raise almost anything.
        while place < end:
            yield pickle.load(file)[0], place
            place = file.tell()
    file.truncate(place)
