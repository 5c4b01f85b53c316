"""Measure a trained model on a project's cases, or a recipe in folds by patient."""

import argparse
import json
from pathlib import Path

from mammoviewer.api.training import evaluate, evaluate_model
from mammoviewer.cli.figures import print_figures, print_unsettled
from mammoviewer.cli.model_options import (
    add_case_options,
    add_run_options,
    add_worker_options,
    run_keywords,
    running,
)
from mammoviewer.cli.options import add_json, add_overwrite, call
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import FOLD_COUNTS
from mammoviewer.models.evaluation.report import report_file, write_report
from mammoviewer.models.evaluation.result import PROTOCOLS
from mammoviewer.models.library import card_of, find_model, find_recipe


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", nargs="?", metavar="RECIPE", help="a name from `recipes`, or a TOML file")
    add("--model", metavar="NAME|FILE", help="measure this trained model instead, with no training")
    add("--against", metavar="NAME|FILE", help="compare the model with this one")
    add_case_options(parser, task="")
    add("--by", action="append", metavar="COLUMN", help="an own column, side, view or density")
    add("--protocol", choices=PROTOCOLS, help="for a recipe; patient")
    add("--folds", type=int, choices=FOLD_COUNTS, metavar="N", help="by patient; 5")
    add("--shuffle-labels", action="store_true", help="an honest protocol then gives chance")
    add("--report", type=Path, metavar="OUT.html", help="also write a report with plots")
    add_json(parser)
    add_overwrite(parser)
    add_run_options(parser, seed=True)
    add_worker_options(parser)


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    models = [find_model(name) for name in (args.model, args.against) if name]
    recipes = [card_of(path).recipe for path in models] or [find_recipe(args.recipe)]
    sources = [*models, recipes[0].path]
    # The report is written last, so that the figures are printed even if it cannot be.
    report = args.report and report_file(args.report, args.project, sources, args.overwrite)
    with running(args, [name for recipe in recipes for name in recipe.backbones]) as work:
        measure = evaluate_model if models else evaluate
        result = call(measure, args, report=None, **run_keywords(work))
    print_unsettled(result.unsettled)
    if args.json:
        print(json.dumps(result.figures))
    else:
        print_figures(result.figures)
    if report:
        write_report(report, result)


def _check_options(args: argparse.Namespace) -> None:
    if bool(args.recipe) == bool(args.model):
        raise UserError("name either a RECIPE to train and test, or a trained model with --model")
    if args.model and (args.protocol or args.folds or args.shuffle_labels):
        raise UserError("--protocol, --folds and --shuffle-labels are only for a recipe")
    if args.recipe and args.against:
        raise UserError("--against compares two trained models; name the first with --model")
    if args.recipe and not args.task:
        raise UserError(f"{args.recipe}: a recipe needs --task; `recipes` lists its tasks")
