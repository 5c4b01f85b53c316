"""Feeds damaged files to the readers, under a cap on memory and time.

    python -m tests.fuzz [TARGET ...] [--cases N] [--seed S] [--keep DIR]

A reader may succeed, or raise a UserError of one line that names a file. Anything else is a fault,
and the exit is then 1. A case is past the first check if its answer is not the one to random bytes.
"""

import argparse
import faulthandler
import os
import random
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import psutil

import mammoviewer
from mammoviewer.errors import Refusal, UserError
from tests.fuzz.mutations import damaged
from tests.fuzz.targets import TARGETS, target

EXTRA_BYTES = 1500 * 2**20
CPU_SECONDS = 10
PACKAGE = str(Path(mammoviewer.__file__).parent)


class TooSlow(BaseException):
    """Not an Exception, so that no reader takes it for damage."""


def too_slow(*_):
    raise TooSlow


def outcome_of(read, path):
    """`read`, `refused` or `faults`, with the answer, the message or the fault."""
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    faulthandler.dump_traceback_later(30 * CPU_SECONDS, exit=True)  # Stuck inside a C library.
    try:
        return "read", repr(read(path))
    except (Exception, TooSlow) as raised:
        error = raised
        while isinstance(error, UserError) and error.__cause__:
            error = error.__cause__
        kind, shown = type(error).__name__, error
        if isinstance(raised, UserError) and not isinstance(error, MemoryError):
            if is_clear(raised):
                return "refused", str(raised)
            kind, shown = "Unclear message", raised
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if frame.filename.startswith(PACKAGE)] or frames)[-1]
        return "faults", f"{kind} at {last.filename}:{last.lineno}\n    {ascii(str(shown))[:300]}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        faulthandler.cancel_dump_traceback_later()


def is_clear(error):
    """A Refusal is about an image, which its caller names."""
    text = str(error)
    named = isinstance(error, Refusal) or re.search(r"^/|\w\.[a-z]+: ", text)
    return named and "\n" not in text


def outcome_with(data, read, path):
    original = path.read_bytes()
    path.write_bytes(data)
    try:
        outcome, text = outcome_of(read, path)
    finally:
        path.write_bytes(original)
    return outcome, re.sub(r"0x\w+|\d+", "0", text) if outcome == "refused" else text


def fuzz(name, root, args):
    folder = root / name / "files"
    folder.mkdir(parents=True)
    os.environ["MAMMOVIEWER_HOME"] = str(folder.parent)
    seeds, read = target(name)(folder)
    first_check, unread = {}, {}
    for seed in seeds:
        if (sound := outcome_with(seed.read_bytes(), read, seed))[0] != "read":
            unread[seed.name] = sound[1]
        first_check[seed] = outcome_with(random.Random(0).randbytes(300), read, seed)
    # Some of the real images are there because they are refused.
    assert len(unread) <= 0.3 * len(seeds) * (name == "images"), f"unreadable seeds: {unread}"
    limits = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, limits[1]))
    outcomes, past, faults = Counter(), Counter(), set()
    for case in range(args.cases):
        path = seeds[case % len(seeds)]
        data = damaged(path.read_bytes(), path.suffix, random.Random(f"{args.seed}/{name}/{case}"))
        outcome, text = outcome_with(data, read, path)
        outcomes[outcome] += 1
        past[path] += (outcome, text) != first_check[path]
        if outcome == "faults" and text.splitlines()[0] not in faults:
            faults.add(text.splitlines()[0])
            print(f"{name}, case {case}, {path.name}: {text}", flush=True)
            if args.keep:
                args.keep.mkdir(parents=True, exist_ok=True)
                (args.keep / f"{name}-{args.seed}-{case}-{path.name}").write_bytes(data)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    counts = ", ".join(f"{outcomes[key]} {key}" for key in ("read", "refused", "faults"))
    print(f"{name} {counts}; {past.total()} past the first check", flush=True)
    if args.cases >= 10 * len(seeds) and (stuck := [seed for seed in seeds if not past[seed]]):
        print(f"    no case past it for: {', '.join(str(s.relative_to(folder)) for s in stuck)}")
    return not faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the files that cause faults")
    args = parser.parse_args()
    faulthandler.enable()
    signal.signal(signal.SIGPROF, too_slow)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as root:
        passed = [fuzz(name, Path(root), args) for name in args.targets or TARGETS]
    return 0 if all(passed) else 1


sys.exit(main())
