"""Add a folder, a truth file or a manifest to a project."""

import argparse
from pathlib import Path

from mammoviewer.api.importing import IMPORT_FORMATS, import_data
from mammoviewer.cli.options import add_project, call
from mammoviewer.cli.terminal import TerminalProgress, print_notes, printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE")
    add_project(parser, help="created if need be")
    add("--format", choices=IMPORT_FORMATS, help="if the recognised one is wrong")
    add("--images", type=Path, metavar="DIR", help="where else to look for the images")
    add("--reader", default="", metavar="NAME", help="the name under which the truth is stored")
    add(
        "--column",
        action="append",
        default=[],
        type=_column,
        metavar="FIELD=COLUMN",
        help="a table's column for a field, such as image=Scan; repeat as needed",
    )
    add("--resample-masks", action="store_true", help="stretch masks to their images' size")
    add("--empty-is-clear", action="store_true", help="no shape, or an empty mask, means clear")
    add("--encoding", default="", metavar="NAME", help="of a table that is not Unicode: cp1252")
    add("--dry-run", action="store_true", help="say what would be added, and add nothing")


def run(args: argparse.Namespace) -> None:
    with TerminalProgress() as progress:
        result = call(import_data, args, columns=dict(args.column), progress=progress)
    print_notes(*map(printable, (*result.problems, *result.notes)))
    print("Would import" if args.dry_run else "Imported", result.summary)


def _column(text: str) -> tuple[str, str]:
    field, equals, column = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not FIELD=COLUMN")
    return field.strip().lower(), column
