"""Give each breast of each study a suspicion and a density, from all its views."""

import argparse
from pathlib import Path

from mammoviewer.api.assessing import assess_source
from mammoviewer.cli.model_options import (
    add_run_options,
    add_source,
    add_worker_options,
    check_answered,
    running,
)
from mammoviewer.cli.options import add_output, call
from mammoviewer.cli.terminal import print_notes, printable
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source(parser)
    add_output(parser, "OUT.csv")
    add("--sr", type=Path, metavar="DIR", help="also write a Mammography CAD SR for each study")
    add("--identify", action="store_true", help="keep the ids of DICOM files and of a project")
    add_run_options(parser)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    with running(args) as work:
        rows, calibration, reports = call(assess_source, args, run=work, sr=args.sr)
    check_answered(args.output, rows, any(r["suspicion"] is not None or r["density"] for r in rows))
    if calibration:
        print_notes(f"{calibration} A low suspicion does not mean normal.")
    scored = sum(row["suspicion"] is not None for row in rows)
    reasons = [row["reason"] for row in rows if row["reason"]]
    rest = f"; {len(reasons)} with a reason, the first: {reasons[0]}" if reasons else ""
    print(printable(f"{args.output}: {scored} of {counted(len(rows), 'breast')} assessed{rest}"))
    if args.sr:
        print(f"{args.sr}: {counted(reports, 'CAD report')}")
