"""Train a recipe on a project and write a model file."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.model_options import add_case_options, add_run_options, running
from mammoviewer.cli.output_options import add_overwrite


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="a name from `recipes`, or a TOML file")
    add_case_options(parser)
    add("-o", "--output", type=Path, required=True, metavar="MODEL")
    add("--from", dest="start", metavar="MODEL", help="fine-tune this model, if the recipe can")
    add("--description", default="", help="what the model's card says of the training data")
    add("--credit", default="", help="whom the card credits for the data")
    add_overwrite(parser)
    add_run_options(parser, seed=True)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.models.library import find_model, find_recipe
    from mammoviewer.models.train import train

    recipe = find_recipe(args.recipe)
    with running(args, recipe.backbones) as work:
        card = train(
            args.project,
            recipe,
            args.task,
            args.output,
            work,
            split=args.split,
            reader=args.reader,
            start_from=find_model(args.start) if args.start else None,
            description=args.description,
            credit=args.credit,
            overwrite=args.overwrite,
        )
    for note in card.figures["notes"]:
        if note not in work.notes:
            print(note, file=sys.stderr)
    print(f"{args.output}: trained on {card.data.cases} cases of {card.data.patients} patients")
    print(f"{card.performance}, by {card.figures['procedure']}")
