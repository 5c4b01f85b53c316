"""The options that several commands share, and passing options on to the API."""

import argparse
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from mammoviewer.output import OutputFile, Replacing

T = TypeVar("T")


def add_project(parser: argparse.ArgumentParser, help: str | None = None) -> None:
    parser.add_argument("--project", type=Path, required=True, metavar="FILE", help=help)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_output(parser: argparse.ArgumentParser, metavar: str) -> None:
    """`--output`, with `--overwrite`."""
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar)
    add_overwrite(parser)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    summary = "replace a file that is in the way, unless it is a project or an input"
    parser.add_argument("--overwrite", action="store_true", help=summary)


def add_study_options(parser: argparse.ArgumentParser) -> None:
    """The options that name one reader's view of one study."""
    summary = "its UID, its patient's id or an image's file name, if the project has several"
    parser.add_argument("--study", default="", help=summary)
    parser.add_argument("--reader", default="", help="whose, if several have read it")


def output_file(
    args: argparse.Namespace, ours: Callable[[Path], bool] | None, inputs: Iterable[Path]
) -> OutputFile:
    return OutputFile(args.output, Replacing(ours, inputs, overwrite=args.overwrite))


def call(function: Callable[..., T], args: argparse.Namespace, **further: object) -> T:
    """Pass each given option that is a parameter of the function. Messages keep naming options."""
    names = inspect.signature(function).parameters.keys() & vars(args)
    options = {name: value for name in names if (value := getattr(args, name)) is not None}
    return inspect.unwrap(function)(**options | further)
