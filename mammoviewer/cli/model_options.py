"""The options that every command with a model shares."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mammoviewer.cli.options import add_project
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.errors import UserError
from mammoviewer.models.backbones import download_in_words, missing_backbones
from mammoviewer.models.result_tables import Rows
from mammoviewer.models.run import SEEDS, Run
from mammoviewer.models.settings import DEVICES


def add_run_options(parser: argparse.ArgumentParser, *, seed: bool = False) -> None:
    parser.add_argument("--device", choices=DEVICES, help="instead of the saved setting")
    parser.add_argument("--yes", action="store_true", help="allow a download without asking")
    if seed:
        parser.add_argument("--seed", type=_seed, default=0, help="the same seed, the same result")


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=_workers, default=0, metavar="N", help="compute in N Dask processes")
    add("--scheduler", default="", metavar="ADDRESS", help="compute on this Dask cluster")


def add_source(parser: argparse.ArgumentParser) -> None:
    summary = "an image, a folder, a table, or a project, which also stores the results"
    parser.add_argument("source", metavar="SOURCE", help=summary)


def add_case_options(parser: argparse.ArgumentParser, *, task: str | None = None) -> None:
    add_project(parser)
    parser.add_argument("--task", required=task is None, default=task, help="see `recipes`")
    parser.add_argument("--split", default="", help="use only this part of the data, such as train")
    parser.add_argument("--reader", default="", metavar="NAME", help="whose readings are the truth")


@contextmanager
def running(args: argparse.Namespace, backbones: Sequence[str] = ()) -> Iterator[Run]:
    """A Run with progress on stderr. On a terminal it asks before `backbones` are downloaded."""
    run = Run.checked(
        seed=getattr(args, "seed", 0),
        device=args.device or "",
        may_download=args.yes,
        elsewhere=bool(getattr(args, "scheduler", "")),
    )
    if not args.yes and sys.stdin.isatty() and (missing := missing_backbones(backbones)):
        print(f"Download {download_in_words(missing)}? [y/N] ", end="", file=sys.stderr, flush=True)
        run = replace(run, may_download=sys.stdin.readline().strip().lower() in ("y", "yes"))
    with TerminalProgress() as progress:
        yield replace(run, progress=progress)
    print_notes(*run.notes)


def run_keywords(run: Run) -> dict[str, Any]:
    """What the API's `train` and `evaluate` need of a Run, besides the options."""
    return {"allow_download": run.may_download, "progress": run.progress}


def check_answered(output: object, rows: Rows, answered: object) -> None:
    """A run that refused every row fails, though its table has been written."""
    if rows and not answered:
        raise UserError(f"{output}: every row was refused, the first because: {rows[0]['reason']}")


def _workers(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= SEEDS:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0 to {SEEDS - 1}")
    return int(text)
