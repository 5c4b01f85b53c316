"""Measure a recipe on a project's cases, by default in folds by patient."""

import argparse
import json
from pathlib import Path

from mammoviewer.cli.model_options import add_case_options, add_run_options, running
from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.output import OutputFile
from mammoviewer.project.store import files_of


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="a name from `recipes`, or a TOML file")
    add_case_options(parser)
    add("--protocol", choices=("patient", "split", "paper"), default="patient")
    add("--folds", type=int, default=5, choices=range(2, 21), metavar="N", help="by patient; 5")
    add("--shuffle-labels", action="store_true", help="an honest protocol then gives chance")
    add("--report", type=Path, metavar="OUT.html", help="also write a report with plots")
    add("--json", action="store_true", help="print JSON")
    add_overwrite(parser)
    add_run_options(parser, seed=True)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.models.evaluation.protocols import evaluate
    from mammoviewer.models.evaluation.report import is_report, write_report
    from mammoviewer.models.evaluation.result import figure_rows, heading
    from mammoviewer.models.library import find_recipe

    recipe = find_recipe(args.recipe)
    allowed = replacing(args, is_report, [Path(args.recipe)], files_of(args.project))
    report = OutputFile(args.report, allowed) if args.report else None
    with running(args, recipe.backbones) as work:
        result = evaluate(
            args.project,
            recipe,
            args.task,
            work,
            protocol=args.protocol,
            shuffle=args.shuffle_labels,
            reader=args.reader,
            split=args.split,
            folds=args.folds,
        )
        work.notes.clear()  # The figures carry them.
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
