"""Add a folder, a truth file or a manifest to a project."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.exchange.incoming.recognise import IMPORTERS
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE")
    add("--project", type=Path, required=True, metavar="FILE", help="created if need be")
    add("--format", choices=[*IMPORTERS, "images"], help="if the recognised one is wrong")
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
    add("--dry-run", action="store_true", help="say what would be added, and add nothing")


def run(args: argparse.Namespace) -> None:
    from mammoviewer.exchange.incoming import importing, store
    from mammoviewer.exchange.incoming.staged import Options

    options = Options(
        format=args.format or "",
        images=args.images,
        reader=args.reader.strip(),
        columns=dict(args.column),
        resample_masks=args.resample_masks,
        empty_is_clear=args.empty_is_clear,
    )
    with TerminalProgress() as progress:
        if args.dry_run:
            staged = importing.stage_source(args.source, args.project, options, progress)
            with importing.opened_if_there(args.project) as project:
                outcome = store.foresee(staged, project, progress)
        else:
            staged, outcome = importing.import_source(args.source, args.project, options, progress)
    for line in (*staged.unused, *staged.notes):
        print(line, file=sys.stderr)
    problems = f"; {counted(len(staged.unused), 'problem')}" if staged.unused else ""
    print(f"{'Would import' if args.dry_run else 'Imported'} {staged.title}: {outcome}{problems}")


def _column(text: str) -> tuple[str, str]:
    field, equals, column = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not FIELD=COLUMN")
    return field.strip().lower(), column
