"""Evaluate the fuzzy-masses paper's 63 combinations."""

import argparse
import json
from pathlib import Path

from mammoviewer.cli.model_options import add_case_options, add_run_options, running
from mammoviewer.cli.options import add_json, add_overwrite, output_file
from mammoviewer.models.evaluation import combinations as table
from mammoviewer.project.store import Project, files_of


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_case_options(parser, task="malignancy")
    add("--protocol", choices=("patient", "paper"), default="patient")
    add("--shuffle-labels", action="store_true", help="an honest protocol then gives chance")
    add("-o", "--output", type=Path, metavar="OUT.csv", help="also write the table")
    add_json(parser)
    add_overwrite(parser)
    add_run_options(parser, seed=True)


def run(args: argparse.Namespace) -> None:
    output = args.output and output_file(args, table.is_combinations_table, files_of(args.project))
    with Project(args.project) as project, running(args) as work:
        rows = table.evaluate_combinations(
            project,
            args.task,
            work,
            protocol=args.protocol,
            shuffle=args.shuffle_labels,
            reader=args.reader,
            split=args.split,
        )
        work.notes[:] = table.caution(rows)
    if args.json:
        print(json.dumps(rows))
    else:
        print(*(f"{name.partition('_')[0]:<11}" for name in (*table.NAMES, *table.FIGURES)))
        for row in rows:
            figures = ("-" if row[name] is None else f"{row[name]:.2f}" for name in table.FIGURES)
            print(*(f"{cell:<11}" for cell in (*(row[name] for name in table.NAMES), *figures)))
    if output:
        table.write_combinations(output, rows)
