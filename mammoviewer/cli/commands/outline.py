"""Outline the mass in each row of a table, from its box or its click."""

import argparse
from pathlib import Path

from mammoviewer.api.models import write_outlines
from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.output_options import add_overwrite
from mammoviewer.models.result_tables import summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE.csv")
    add("--prompt", choices=("box", "click"), required=True)
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--method", metavar="NAME", help="a model's name or file, `ellipse`, or a threshold")
    add_overwrite(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    options = {"prompt": args.prompt, "method": args.method, "overwrite": args.overwrite}
    with running(args) as work:
        rows = write_outlines(args.table, args.output, run=work, **options)
    print(f"{args.output}: {summary(rows, 'outlined')}")
