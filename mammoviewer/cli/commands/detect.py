"""Mark the masses in an image, in a table's images or in a project's."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.model_options import add_run_options, check_output, running
from mammoviewer.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IMAGE|TABLE.csv|PROJECT.mvproj", help="a project keeps the results")
    add("--model", metavar="NAME|FILE", help="see `models`; by default the shipped detector")
    add("--min-score", type=_score, default=0.0, metavar="S", help="leave out marks below this")
    add("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.exchange.table import write_table
    from mammoviewer.files import writing
    from mammoviewer.models.assist.tables import MARK_COLUMNS, detect_table, mark_rows
    from mammoviewer.models.batch import prompts_in
    from mammoviewer.models.library import card_of, default_model, find_model
    from mammoviewer.models.predict import load_model

    path = find_model(args.model) if args.model else default_model("detect")
    card, source = card_of(path), Path(args.source)
    if card.task != "detect":
        raise UserError(f"{args.model}: is a model for {card.task}, and makes no marks")
    prompts = None if source.suffix.lower() == ".mvproj" else prompts_in(args.source)
    check_output(args.output, source, path, *(p.path for p in prompts or () if p.path))
    with running(args) as work:
        model = load_model(path, work)
        if prompts is not None:
            rows = detect_table(model, prompts, args.min_score, work)
        else:
            from mammoviewer.models.assist.screening import screen

            rows = [
                row
                for record, said, reason in screen(source, model, None, work)
                for row in mark_rows(record.name, said, reason, args.min_score)
            ]
    with writing(args.output) as scratch:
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
