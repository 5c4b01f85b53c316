"""Compare readers: Dice, Hausdorff distance, missed findings and kappa."""

import argparse
import json
from dataclasses import asdict

from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.agreement import agreement
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "--reader", action="append", default=[], metavar="NAME", help="repeat it; default: all"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project, TerminalProgress() as progress:
        result = agreement(project, args.reader, progress)
    if args.json:
        print(json.dumps(asdict(result)))
        return
    for table in result.tables():
        print_table(table)
        print()
    print("In brackets: the 95 % interval from resampling patients, and the number of items.")
