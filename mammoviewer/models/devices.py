"""Which device runs the models. Torch is imported only when a GPU is asked about."""

import functools
import logging
import warnings
from dataclasses import dataclass

from mammoviewer.errors import UserError
from mammoviewer.models.settings import ModelSettings

GPUS = ("cuda", "mps")
_CAUSES = {
    "no kernel image": "this build of PyTorch does not support the card",
    "driver on your system is too old": "its driver is too old for this build of PyTorch",
    "busy or unavailable": "another program holds it",
    "out of memory": "other programs fill its memory",
}
"""By a part of PyTorch's message."""


@dataclass
class Device:
    """The CPU or GPU to use. It is chosen on first use, so that other work never imports torch."""

    wanted: str = ""
    """`auto`, `cpu`, `cuda` or `mps`; empty for the user's setting."""
    used: str = ""
    batch_limit: int | None = None

    @property
    def name(self) -> str:
        self.used = self.used or choose_device(self.wanted or ModelSettings.load().device)
        return self.used


@dataclass(frozen=True)
class Gpu:
    """What a trial of one kind of GPU showed."""

    works: bool
    fault: str = ""
    """Why it does not work. Empty if the machine or this build of PyTorch has none."""


def choose_device(wanted: str) -> str:
    """`auto` gives a GPU that works, or else the CPU. Raises UserError for a named one."""
    if wanted == "auto":
        if working := next((name for name in GPUS if tried(name).works), None):
            return working
        if notice := fallback_notice():
            _say_once(notice)
        return "cpu"
    if wanted != "cpu" and not (gpu := tried(wanted)).works:
        state = f"does not work ({gpu.fault})" if gpu.fault else "is not available here"
        raise UserError(f"the device {wanted} {state}; choose auto or cpu")
    return wanted


def fallback_notice() -> str:
    """What to tell the user if there is a GPU that does not work; else empty."""
    fault = next(filter(None, (tried(name).fault for name in GPUS)), "")
    return fault and f"The GPU cannot be used ({fault}), so models run on the CPU."


@functools.cache
def tried(name: str) -> Gpu:
    """PyTorch also lists a card that is too old for its build, or busy, so it must compute."""
    import torch

    from mammoviewer.methods.networks.gpu import probe

    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            if not (torch.cuda if name == "cuda" else torch.backends.mps).is_available():
                # Of a driver that is too old for the build, PyTorch only warns.
                said = [w.message for w in warned if "CUDA initialization" in str(w.message)]
                return Gpu(False, _cause(said[0]) if said else "")
            probe(name)
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            return Gpu(False, _cause(error))
    return Gpu(True)


def first_sentence(error: object) -> str:
    """PyTorch's messages go on for lines, with advice for programmers."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")


def _cause(error: object) -> str:
    known = (cause for sign, cause in _CAUSES.items() if sign in str(error))
    return next(known, first_sentence(error))


@functools.cache
def _say_once(notice: str) -> None:
    logging.getLogger("mammoviewer").warning(notice)
