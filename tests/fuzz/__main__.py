"""Feeds damaged files to the readers, under a cap on memory and time.

    python -m tests.fuzz [TARGET ...] [--cases N] [--seed S] [--keep DIR]

A reader may succeed or raise UserError. Anything else is a fault, and the exit is then 1.
"""

import argparse
import faulthandler
import os
import random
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
from mammoviewer.errors import UserError
from tests.fuzz.mutations import damaged
from tests.fuzz.targets import TARGETS

EXTRA_BYTES = 1500 * 2**20
CPU_SECONDS = 10
PACKAGE = str(Path(mammoviewer.__file__).parent)


class TooSlow(BaseException):
    """Not an Exception, so that no reader takes it for damage."""


def too_slow(*_):
    raise TooSlow


def fault_of(read, path):
    """Empty if the file was read, None if it was refused."""
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    faulthandler.dump_traceback_later(30 * CPU_SECONDS, exit=True)  # Stuck inside a C library.
    try:
        read(path)
        return ""
    except (Exception, TooSlow) as raised:
        error = raised
        while isinstance(error, UserError) and error.__cause__:
            error = error.__cause__
        if isinstance(raised, UserError) and not isinstance(error, MemoryError):
            return None
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if frame.filename.startswith(PACKAGE)] or frames)[-1]
        place = f"{last.filename}:{last.lineno}"
        return f"{type(error).__name__} at {place}\n    {ascii(str(error))[:200]}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        faulthandler.cancel_dump_traceback_later()


def fuzz(name, root, args):
    folder = root / name / "files"
    folder.mkdir(parents=True)
    seeds, read = TARGETS[name](folder)
    sound = [seed for seed in seeds if fault_of(read, seed) == ""]
    assert len(sound) > 0.7 * len(seeds), f"unreadable seeds: {set(seeds) - set(sound)}"
    limits = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, limits[1]))
    outcomes, faults = Counter(), set()
    for case in range(args.cases):
        path = seeds[case % len(seeds)]
        original = path.read_bytes()
        data = damaged(original, path.suffix, random.Random(f"{args.seed}/{name}/{case}"))
        path.write_bytes(data)
        fault = fault_of(read, path)
        path.write_bytes(original)
        outcomes["refused" if fault is None else "faults" if fault else "read"] += 1
        if fault and fault.splitlines()[0] not in faults:
            faults.add(fault.splitlines()[0])
            print(f"{name}, case {case}, {path.name}: {fault}", flush=True)
            if args.keep:
                args.keep.mkdir(parents=True, exist_ok=True)
                (args.keep / f"{name}-{args.seed}-{case}-{path.name}").write_bytes(data)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(
        name,
        ", ".join(f"{outcomes[key]} {key}" for key in ("read", "refused", "faults")),
        flush=True,
    )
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
        os.environ["MAMMOVIEWER_HOME"] = root
        passed = [fuzz(name, Path(root), args) for name in args.targets or TARGETS]
    return 0 if all(passed) else 1


sys.exit(main())
