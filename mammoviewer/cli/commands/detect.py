"""Mark the masses in an image, in a table's images or in a project's."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.errors import UserError
from mammoviewer.output import OutputFile


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IMAGE|TABLE.csv|PROJECT.mvproj", help="a project keeps the results")
    add("--model", metavar="NAME|FILE", help="see `models`; by default the shipped detector")
    add("--min-score", type=_score, default=0.0, metavar="S", help="leave out marks below this")
    add("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    add_overwrite(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.exchange.table import write_table
    from mammoviewer.models.assist.tables import (
        MARK_COLUMNS,
        detect_project,
        detect_table,
        is_marks_table,
    )
    from mammoviewer.models.batch import inputs_of, prompts_in
    from mammoviewer.models.library import card_of, default_model, find_model
    from mammoviewer.models.predict import load_model
    from mammoviewer.project.store import files_of

    path = find_model(args.model) if args.model else default_model("detect")
    card, source = card_of(path), Path(args.source)
    if card.task != "detect":
        raise UserError(f"{args.model}: is a model for {card.task}, and makes no marks")
    prompts = None if source.suffix.lower() == ".mvproj" else prompts_in(args.source)
    inputs = files_of(source) if prompts is None else inputs_of(source, prompts)
    output = OutputFile(args.output, replacing(args, is_marks_table, [path], inputs))
    with running(args) as work:
        model = load_model(path, work)
        if prompts is not None:
            rows = detect_table(model, prompts, args.min_score, args.output.parent, work)
        else:
            rows = detect_project(model, source, args.min_score, work)
    with output.staged() as scratch:
        write_table(scratch, MARK_COLUMNS, rows)
    print(f"{card.name}: {card.performance}. No marks does not mean normal.", file=sys.stderr)
    reasons = [row["reason"] for row in rows if "reason" in row]
    refused = f"; {len(reasons)} refused, the first because: {reasons[0]}" if reasons else ""
    print(f"{args.output}: {len(rows) - len(reasons)} marks{refused}")


def _score(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 1")
