"""What fine-tuning on reviewed cases gains on mini-MIAS, whose truth stands in for corrections.

The parent pre-labels half of the patients. Its cases are reviewed in the queue's order or at
random, and each child is measured beside the parent on the other half. A recipe that cannot
be fine-tuned is trained anew. `--development` leaves the test half alone and halves the rest
again, for trying settings.
"""

import argparse
import json
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mammoviewer.curation.review.certainty import certainty
from mammoviewer.errors import Refusal, UserError
from mammoviewer.models.evaluation.trained import evaluate_model
from mammoviewer.models.evaluation.wording import comparison_table
from mammoviewer.models.labelled import gather
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import task_named
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of

COUNTS = {
    "breast-density": (60,),
    "mass-detector": (),
    "mass-malignancy": (15,),
    "ant-cuckoo-windows": (40, 80),
}
"""How many images are reviewed, before all are."""
FIRST_LABELS = {"breast-density": 20}
"""Where mini-MIAS has classes of its own, the parent learns from this many random images."""
ORDERS = ("least certain", "random")
HEADER = ("Model", "Images", "Order", "Patients", "Figure", "Parent", "Child", "Gain", "Verdict")


def halves(cases, seed):
    patients = np.random.default_rng(seed).permutation(sorted({case.patient for case in cases}))
    first = set(patients[::2])
    return [c for c in cases if c.patient in first], [c for c in cases if c.patient not in first]


def certainty_of(model, case, run):
    try:
        return certainty(predict(model, *case.load(), run), model.card.cut_off)
    except Refusal:
        return 0.0


def review_orders(model, pool, run):
    """Image ids in each order."""
    by_certainty = sorted(pool, key=lambda case: certainty_of(model, case, run))
    at_random = [pool[index] for index in np.random.default_rng(run.seed).permutation(len(pool))]
    return {
        name: list(dict.fromkeys(case.record.id for case in cases))
        for name, cases in zip(ORDERS, (by_certainty, at_random), strict=True)
    }


def set_splits(project, reviewed, test):
    splits = dict.fromkeys(reviewed, "reviewed") | {case.record.id: "test" for case in test}
    for record in project.images.all():
        project.images.update(replace(record, split=splits.get(record.id, "")))


def beside_parent(project, recipe, parent, run):
    """The figures of a child that has learned from the reviewed cases."""
    target = project.path.with_name("child.mvmodel")
    learn = partial(train, project, recipe, parent.task, target, run, split="reviewed")
    if recipe.fine_tunes:
        return learn(start_from=parent.path).figures
    learn()
    return evaluate_model(project, target, "", run, split="test", against=parent.path).figures


def rows_for(name, project, args):
    run, recipe = Run.checked(seed=args.seed, device=args.device), find_recipe(name)
    if args.settings:
        values = {**recipe.stages["network"].values, **json.loads(args.settings)}
        recipe = recipe.with_step("network", name, **values)
    model = load_model(find_model(name), run)
    task = model.card.task
    pool, test = halves(gather(project, task_named(task), recipe.selection(task)).examples, 0)
    if args.development:
        pool, test = halves(pool, 1)
    every, first = {case.record.id for case in pool}, []
    if name in FIRST_LABELS:
        first = np.random.default_rng(run.seed).permutation(sorted(every))[: FIRST_LABELS[name]]
        set_splits(project, first := first.tolist(), [])
        target = project.path.with_name("parent.mvmodel")
        model = load_model(train(project, recipe, task, target, run, split="reviewed").path, run)
        pool = [case for case in pool if case.record.id not in first]
    counts = [count for count in args.counts or COUNTS[name] if count < len(every)]
    orders = review_orders(model, pool, run) if counts else {}
    some = [(order, (first + ids)[:count]) for count in counts for order, ids in orders.items()]
    for order, reviewed in (*some, ("all", every)):
        count = len(reviewed)
        set_splits(project, reviewed, test)
        try:
            figures = beside_parent(project, recipe, model.card, run)
        except UserError as error:
            yield name, count, order, error
            continue
        patients, verdict = (figures["comparison"][key] for key in ("patients", "verdict"))
        yield name, count, order, patients, *comparison_table(figures).rows[0], verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--model", choices=COUNTS, action="append")
    parser.add_argument("--counts", type=int, nargs="+", help="of reviewed images")
    parser.add_argument("--settings", help='of the network, as {"fine_epochs": 6}')
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    source = project_of("mini-MIAS", args.data)
    # Beside the original, because a project may know its images by relative paths.
    with (
        tempfile.TemporaryDirectory(dir=source.parent.parent) as folder,
        Project(Path(shutil.copy(source, folder))) as project,
    ):
        print(*HEADER, sep=" | ")
        for name in args.model or COUNTS:
            for row in rows_for(name, project, args):
                print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
