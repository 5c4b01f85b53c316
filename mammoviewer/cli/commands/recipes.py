"""List the recipes, check one, or list the steps that recipes can name."""

import argparse
import json

from mammoviewer.cli.options import add_json
from mammoviewer.cli.terminal import print_notes
from mammoviewer.models.factory import check_recipe
from mammoviewer.models.library import all_recipes, find_recipe
from mammoviewer.models.steps.registry import plug_ins, steps_of
from mammoviewer.models.steps.step import STAGES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", help="a name or a file, to check and print in full")
    parser.add_argument("--steps", action="store_true", help="list steps and their parameters")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.steps:
        _print_steps()
    elif args.recipe:
        recipe = find_recipe(args.recipe)
        check_recipe(recipe)
        table = {"name": recipe.name} | recipe.to_table()
        print(json.dumps(table) if args.json else recipe.to_toml().rstrip())
    else:
        recipes, faults = all_recipes()
        print_notes(*faults, *plug_ins()[1])
        if args.json:
            keys = ("name", "tasks", "title", "paper", "unit", "backbones")
            print(json.dumps([{key: getattr(recipe, key) for key in keys} for recipe in recipes]))
            return
        width = max(len(recipe.name) for recipe in recipes)
        for recipe in recipes:
            print(f"{recipe.name:<{width}}  {recipe.title} [{', '.join(recipe.tasks)}]")


def _print_steps() -> None:
    for stage in STAGES:
        print(f"[{stage}]")
        for step in steps_of(stage).values():
            print(f"  {step.name}: {step.title}")
            for parameter in step.parameters:
                default = json.dumps(parameter.default)
                line = f"      {parameter.name} = {default}: {parameter.valid}. {parameter.help}"
                print(line.rstrip())
