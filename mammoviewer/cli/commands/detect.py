"""Mark possible masses or calcifications in an image, a folder, a table or a project."""

import argparse

from mammoviewer.api.models import TrainedModel
from mammoviewer.cli.model_options import (
    add_run_options,
    add_source,
    add_worker_options,
    check_answered,
    running,
)
from mammoviewer.cli.options import add_output
from mammoviewer.cli.terminal import print_notes
from mammoviewer.models.library import card_of, default_model, find_model
from mammoviewer.models.result_tables import summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source(parser)
    add("--model", metavar="NAME|FILE", help="mass-detector (the default), or see `models`")
    add("--min-score", type=_score, default=0.0, metavar="S", help="leave out marks below this")
    add_output(parser, "OUT.csv")
    add_run_options(parser)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    path = find_model(args.model) if args.model else default_model("detect")
    card = card_of(path)
    with running(args, card.recipe.backbones) as work:
        rows = TrainedModel(path, work).write_marks(
            args.source,
            args.output,
            min_score=args.min_score,
            overwrite=args.overwrite,
            workers=args.workers,
            scheduler=args.scheduler,
        )
    check_answered(args.output, rows, rows.searched)
    print_notes(f"{card.name}: {card.performance}. No marks does not mean normal.")
    shown = sum(row.get("shown", 0) for row in rows)
    noun = "mark" if sum("shown" in row for row in rows) == 1 else "marks"
    print(f"{args.output}: {summary(rows, f'{noun}, {shown} shown by default')}")


def _score(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 1")
