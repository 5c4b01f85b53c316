"""The option with which a command may replace a user's file."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from mammoviewer.output import Replacing


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace a file that is in the way, unless it is a project or an input",
    )


def replacing(
    args: argparse.Namespace, ours: Callable[[Path], bool] | None, *inputs: Iterable[Path]
) -> Replacing:
    return Replacing(ours, *inputs, overwrite=args.overwrite)
