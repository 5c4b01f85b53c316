"""Write a reader's or the consensus findings as a data set."""

import argparse
from pathlib import Path

from mammoviewer.api.exporting import CLASSES, export_data
from mammoviewer.cli.options import add_project, call
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.exchange.outgoing.exporters import EXPORTERS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--format", choices=EXPORTERS, type=str.lower, required=True)
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--reader", default="", metavar="NAME", help="default: the consensus, or the only reading")
    add("--images", action="store_true", help="add the pictures, without burned-in text")
    add("--split", metavar="80/20", help="new splits by patient")
    add("--seed", type=int, default=0, help="for --split (default 0)")
    add("--classes", choices=CLASSES, default="type", help="for the formats that have classes")
    add("--identify", action="store_true", help="keep file names, paths, patient ids and dates")
    add("--notes", action="store_true", help="keep notes, which may name people")
    add("--columns", metavar="A,B", help="add these own columns, which may name people")
    add("--key", type=Path, metavar="FILE", help="write the pseudonyms' key, outside DIR")
    add("--overwrite", action="store_true", help="replace an earlier export")


def run(args: argparse.Namespace) -> None:
    with TerminalProgress() as progress:
        result = call(export_data, args, folder=args.output, progress=progress)
    print_notes(*result.problems, *result.notes)
    print(f"Exported {result.summary} to {args.output}")
