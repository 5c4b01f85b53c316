"""Train a recipe on a project and write a model file."""

import argparse

from mammoviewer.api.training import train
from mammoviewer.cli.figures import print_further_tables, print_unsettled
from mammoviewer.cli.model_options import (
    add_case_options,
    add_run_options,
    add_worker_options,
    run_keywords,
    running,
)
from mammoviewer.cli.options import add_output, call
from mammoviewer.cli.terminal import print_notes
from mammoviewer.models.library import find_recipe


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="a name from `recipes`, or a TOML file")
    add_case_options(parser)
    add_output(parser, "MODEL")
    add(
        "--from", dest="start_from", metavar="MODEL", help="fine-tune this model, if the recipe can"
    )
    add("--description", default="", help="what the model's card says of the training data")
    add("--credit", default="", help="whom the card credits for the data")
    add_run_options(parser, seed=True)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    with running(args, find_recipe(args.recipe).backbones) as work:
        card = call(train, args, **run_keywords(work))
    print_notes(*card.figures["notes"])
    print_unsettled(card.unsettled)
    print(f"{args.output}: trained on {card.data.cases} cases of {card.data.patients} patients")
    print(f"{card.performance}, by {card.figures['procedure']}")
    print_further_tables(card.figures)
