"""The context of a piece of model work: progress, seed, device and notes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from mammoviewer.domain.prediction import Map
from mammoviewer.errors import UserError
from mammoviewer.models.devices import GPUS, Device, choose_device, first_sentence, tried
from mammoviewer.models.settings import DEVICES
from mammoviewer.progress import Progress, portion, silent

T = TypeVar("T")
SEEDS = 2**31
_gpu_turn = threading.RLock()
"""Precision is set for the whole process, and a loaded network serves one thread."""


class Workers:
    """Computes the pieces of a run over many images: here, each when its result is needed."""

    def start(self, work: Callable[["Run"], T], files: Iterable[Path] = ()) -> Callable[["Run"], T]:
        """What gives the result of `work`, which reads `files` and may have to be pickled."""
        return work

    def ahead(self, items: Iterable[T]) -> Iterator[T]:
        """The same items. Making one may `start` work, so a cluster makes some in advance."""
        return iter(items)


def _titled(progress: Progress, title: str) -> Progress:
    return lambda done, text: progress(done, f"{title}: {text}")


@dataclass(frozen=True)
class Run:
    """The options of one job, and the notes that it collects for the user."""

    progress: Progress = silent
    seed: int = 0
    device: Device = field(default_factory=Device)
    may_download: bool = False
    show: Callable[[Map], None] | None = None
    """Takes a map that is still filling in."""
    notes: list[str] = field(default_factory=list)
    workers: Workers = field(default_factory=Workers)

    @staticmethod
    def checked(
        progress: Progress = silent,
        seed: int = 0,
        device: str = "",
        may_download: bool = False,
        *,
        elsewhere: bool = False,
    ) -> "Run":
        """A run with a user's options. Raises UserError for one that is not valid here.

        `elsewhere` says that other machines do the work, so this one need not have the device.
        """
        if not isinstance(seed, Integral) or not 0 <= int(seed) < SEEDS:
            raise UserError(f"seed is {seed!r}, but must be a whole number from 0 to {SEEDS - 1}")
        if device and device not in DEVICES:
            raise UserError(f"device is {device!r}, but must be one of {', '.join(DEVICES)}")
        if device in GPUS and not elsewhere:
            choose_device(device)
        return Run(progress, int(seed), Device(device), may_download)

    def part(self, start: float, end: float) -> "Run":
        """The same run, for a sub-task that takes `start` to `end` of the progress."""
        return replace(self, progress=portion(self.progress, start, end))

    def shares(self, items: Sequence[T]) -> Iterator[tuple[T, "Run"]]:
        """Yield each item with an equal share of the progress."""
        for index, item in enumerate(items):
            yield item, self.part(index / len(items), (index + 1) / len(items))

    def each(self, items: Sequence[T], action: str) -> Iterator[tuple[T, "Run"]]:
        """As `shares`, and the progress reads "`action` 1 of 9"."""
        for number, (item, share) in enumerate(self.shares(items), 1):
            title = f"{action} {number} of {len(items)}"
            share.progress(0, title)
            yield item, replace(share, progress=_titled(share.progress, title))

    @property
    def quiet(self) -> "Run":
        """The same run, reporting no progress."""
        return replace(self, progress=silent)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def on_device(self, work: Callable[[str, int], T], batch: int = 1) -> T:
        """`work(device, batch)`. A full GPU gets half the batch, and one that fails gives way.

        The CPU then runs the work, and so raises the error again if the work was at fault.
        """
        device, gpu = self.device, self.device.name
        if gpu == "cpu":
            return work("cpu", batch)
        import torch

        from mammoviewer.methods.networks.gpu import full_precision

        while True:
            size = min(batch, device.batch_limit or batch)
            try:
                with _gpu_turn, full_precision():
                    return work(gpu, size)
            except (RuntimeError, TypeError) as error:  # `mps` refuses float64 by a TypeError.
                fault = first_sentence(error)
                # Apple's GPUs, cuDNN and cuBLAS raise a plain RuntimeError.
                full = any(sign in str(error) for sign in ("out of memory", "_ALLOC_FAILED"))
            with suppress(RuntimeError):
                getattr(torch, gpu).empty_cache()
            if not full or size == 1:
                break
            device.batch_limit = size // 2
            self.note("The GPU ran out of memory, so it was given smaller batches.")
        tried.cache_clear()  # After some errors a process cannot use the card again.
        device.used = "cpu"
        result = work("cpu", batch)
        cause = "ran out of memory" if full else f"failed ({fault})"
        self.note(f"The GPU {cause}, so the CPU did the work.")
        return result
