"""Outline the mass in each row of a table, from its box or its click."""

import argparse

from mammoviewer.api.models import write_outlines
from mammoviewer.cli.model_options import (
    add_run_options,
    add_worker_options,
    check_answered,
    running,
)
from mammoviewer.cli.options import add_output, call
from mammoviewer.models.result_tables import summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE.csv")
    add("--prompt", choices=("box", "click"), required=True)
    add_output(parser, "DIR")
    add("--method", metavar="NAME", help="a model's name or file, `ellipse`, or a threshold")
    add_run_options(parser)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    with running(args) as work:
        rows = call(write_outlines, args, folder=args.output, run=work)
    check_answered(args.output, rows, any(not row["reason"] for row in rows))
    print(f"{args.output}: {summary(rows, 'outlined')}")
