"""Score an image, a folder, the rows of a table or a project with a trained model."""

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
from mammoviewer.models.library import card_of, default_model, find_model, warning_of
from mammoviewer.models.result_tables import summary


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source(parser)
    add("--model", metavar="NAME|FILE", help="see `models`; by default the best for malignancy")
    add("--box", type=float, nargs=4, metavar=("X0", "Y0", "X1", "Y1"), help="for one IMAGE")
    add("--maps", metavar="DIR", help="also write each result's maps there")
    add("--occlusion", action="store_true", help="add a map of what the score rests on; slow")
    add_output(parser, "OUT.csv")
    add_run_options(parser)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    path = (
        find_model(args.model) if args.model else default_model("malignancy", may_download=args.yes)
    )
    card = card_of(path)
    with running(args, card.recipe.backbones) as work:
        model = TrainedModel(path, work, args.occlusion)
        rows = model.write_scores(
            args.source,
            args.output,
            box=args.box,
            maps=args.maps,
            overwrite=args.overwrite,
            workers=args.workers,
            scheduler=args.scheduler,
        )
    check_answered(args.output, rows, any(not row.get("reason") for row in rows))
    print_notes(f"{card.name}: {card.performance}", *filter(None, [warning_of(card)]))
    print(f"{args.output}: {summary(rows, 'scored')}")
