"""Compare readers: Dice, Hausdorff distance, missed findings and kappa."""

import argparse
import json
from dataclasses import asdict

from mammoviewer.cli.project_options import add_project, project_of
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.agreement import agreement


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--reader", action="append", default=[], metavar="NAME", help="repeat it; default: all")
    add("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    with project_of(args) as project, TerminalProgress() as progress:
        result = agreement(project, args.reader, progress)
    if args.json:
        print(json.dumps(asdict(result)))
        return
    for table in result.tables():
        print_table(table)
        print()
    print("In brackets: the 95 % interval from resampling patients, and the number of items.")
