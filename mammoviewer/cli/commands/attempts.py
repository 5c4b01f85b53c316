"""List the quiz attempts in a project, with their results."""

import argparse
import json

from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from mammoviewer.teaching import quiz
from mammoviewer.times import local_time


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        results = [quiz.result(project, attempt) for attempt in quiz.attempts(project)]
    if args.json:
        print(json.dumps([_facts(result) for result in results]))
        return
    if not results:
        raise UserError(f"{args.project}: nobody has taken a quiz in it")
    figures = [result.figures() for result in results]
    titles = list(dict.fromkeys(title for own in figures for title in own))
    rows = [
        [r.attempt.learner.name, local_time(r.attempt.started), *(own.get(t, "-") for t in titles)]
        for r, own in zip(results, figures, strict=True)
    ]
    print_table([["Learner", "Started", *titles], *rows])


def _facts(result: quiz.QuizResult) -> dict[str, object]:
    return {
        "learner": result.attempt.learner.name,
        "started": result.attempt.started,
        "cases": len(result.attempt.cases),
        "answered": len(result.cases),
        "lesions": result.lesions,
        "found": result.found,
        "false_marks": result.false_marks,
        "dice": result.dice,
        "classified": len(result.classes),
        "right_class": sum(result.classes),
        "anatomy_dice": result.anatomy_dice,
        "missed_images": [image for case in result.cases.values() for image, _ in case.missed],
    }
