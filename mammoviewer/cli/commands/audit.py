"""Find what is wrong with a project's images and labels."""

import argparse
import json
from collections import Counter

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.curation.audit.rules import TITLES, in_order
from mammoviewer.curation.audit.run import audit
from mammoviewer.project.store import Project
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--no-model", action="store_true", help="let no model dispute labels")
    add("--recipe", default="", help="also train this in folds to dispute labels")
    add("--reader", default="", metavar="NAME", help="whose labels the model checks")
    add_json(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    notes = []
    with Project(args.project) as project, running(args) as work:
        audit(project, work.progress)
        if not args.no_model:
            from mammoviewer.curation.audit.disputes import dispute

            notes = dispute(project, args.reader, args.recipe, run=work)
        problems, total = in_order(project.problems.all()), project.images.count()
        names = {i.id: i.name for i in project.images.many({p.image_id for p in problems})}
    if args.json:
        facts = [
            {"image": names[p.image_id], "number": p.image_id, "rule": p.rule, "text": p.text}
            for p in problems
        ]
        print(json.dumps(facts))
    else:
        print_table([[names[p.image_id], p.rule, p.text] for p in problems], header=False)
    rules = Counter(TITLES.get(problem.rule, problem.rule) for problem in problems)
    notes += [f"{title}: {count}" for title, count in rules.items()]
    notes.append(f"{counted(len(problems), 'problem')} in {counted(total, 'image')}")
    print_notes(*notes)
