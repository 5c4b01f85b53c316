"""Measure a recipe on a project's cases, by default in folds by patient."""

import argparse
import json
from pathlib import Path

from mammoviewer.api.training import evaluate
from mammoviewer.cli.model_options import add_case_options, add_run_options, run_keywords, running
from mammoviewer.cli.options import add_json, add_overwrite, call
from mammoviewer.models.evaluation.protocols import FOLD_COUNTS, FOLDS
from mammoviewer.models.evaluation.report import report_file, write_report
from mammoviewer.models.evaluation.result import PROTOCOLS, heading
from mammoviewer.models.library import find_recipe
from mammoviewer.models.metrics import figure_rows


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="a name from `recipes`, or a TOML file")
    add_case_options(parser)
    add("--protocol", choices=PROTOCOLS, default="patient")
    add("--folds", type=int, default=FOLDS, choices=FOLD_COUNTS, metavar="N", help="by patient; 5")
    add("--shuffle-labels", action="store_true", help="an honest protocol then gives chance")
    add("--report", type=Path, metavar="OUT.html", help="also write a report with plots")
    add_json(parser)
    add_overwrite(parser)
    add_run_options(parser, seed=True)


def run(args: argparse.Namespace) -> None:
    recipe = find_recipe(args.recipe)
    # The report is written last, so that the figures are printed even if it cannot be.
    report = args.report and report_file(args.report, args.project, recipe, args.overwrite)
    with running(args, recipe.backbones) as work:
        result = call(evaluate, args, report=None, **run_keywords(work))
    if args.json:
        print(json.dumps(result.figures))
    else:
        print(heading(result.figures))
        for title, value, interval in figure_rows(result.figures):
            print(f"  {title:<28}{value:<11}{interval}".rstrip())
        for note in result.figures["notes"]:
            print(note)
    if report:
        write_report(report, result)
