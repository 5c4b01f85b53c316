"""List the models' suggestions that wait for review, the least certain first."""

import argparse
import json
from pathlib import Path

from mammoviewer.api.reviewing import queue_rows
from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.curation.review.queue import queue_of
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--model", default="", metavar="NAME", help="only this model's")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project, TerminalProgress() as progress:
        queue = queue_of(project, args.model, progress)
        rows = queue_rows(project, queue)
    if args.json:
        print(json.dumps(rows))
    elif rows:
        table = [["image", "model", "suggestion", "score", "certainty"]]
        for row in rows:
            score = "" if row["score"] is None else f"{row['score']:.2f}"
            certainty = f"{row['certainty']:.2f}" + " (skipped)" * row["skipped"]
            table.append(
                [Path(row["image"]).name, row["model"], row["suggestion"], score, certainty]
            )
        print_table(table)
    advice = "No model has run on this project. Run `detect` or `predict` on it first."
    print_notes(queue.words() if queue.models else advice)
