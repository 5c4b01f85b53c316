"""The fuzzy-masses paper's 63 combinations of enhancer, threshold and classifier, in one run."""

import functools
from dataclasses import replace
from itertools import product
from typing import Any

from mammoviewer.exchange.own_files import is_our_table
from mammoviewer.exchange.table import write_table
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.models.evaluation.protocols import by_patient
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import checked, each_example
from mammoviewer.models.library import find_recipe
from mammoviewer.models.pipeline.view import View, input_crop
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.output import OutputFile
from mammoviewer.project.store import Project

THRESHOLDS = ("global", "otsu", "type-2")
CLASSIFIERS = ("k-means", "fcm", "anfis")
NAMES = ("enhancer", "threshold", "classifier")
FIGURES = ("accuracy", "majority_accuracy", "sensitivity", "specificity", "f1", "auc")


def combination(base: Recipe, enhancer: str, threshold: str, classifier: str) -> Recipe:
    recipe = base.with_step("enhance", enhancer).with_step("segment", threshold)
    return replace(
        recipe.with_step("classify", classifier),
        name=f"fuzzy-{enhancer}-{threshold}-{classifier}",
        title=f"Fuzzy masses: {enhancer}, {threshold}, {classifier}",
        description="",
    )


def evaluate_combinations(
    project: Project,
    task: str,
    run: Run,
    *,
    protocol: str = "patient",
    shuffle: bool = False,
    reader: str = "",
    split: str = "",
) -> list[dict[str, Any]]:
    """Each combination's figures and its three NAMES, the highest AUC first."""
    from mammoviewer.models.evaluation.paper_protocols import measured_as_in_the_paper
    from mammoviewer.models.pipeline.learner import PipelineLearner

    base = find_recipe("fuzzy-masses")
    trial = Trial.of(project, base, task, run, reader=reader, shuffle=shuffle)
    classes, quiet = trial.learner.classes, run.quiet
    describers = {
        pair: PipelineLearner(combination(base, *pair, "fcm"), task, classes)
        for pair in product(ENHANCERS, THRESHOLDS)
    }

    def describe(example: Example) -> None:
        """The image is read once, and enhanced once for its three thresholds."""
        part = functools.cache(lambda: input_crop(base, *checked(example)))
        enhanced: dict[str, Any] = {}

        def view(recipe: Recipe) -> View:
            return View(part(), recipe, quiet, shared=enhanced)

        for learner in describers.values():
            learner.prepare_one(example, quiet, functools.partial(view, learner.recipe))

    examples = trial.data.in_split(split)
    examples = trial.data.without(each_example(examples, run.part(0, 0.1), describe), examples)
    trial.data.check_enough(examples)
    measure = measured_as_in_the_paper if protocol == "paper" else by_patient
    every = list(product(ENHANCERS, THRESHOLDS, CLASSIFIERS))
    rows = []
    for names, share in run.part(0.1, 1).each(every, "Combination"):
        trial.learner = learner = PipelineLearner(combination(base, *names), task, classes)
        learner.rows = describers[names[:2]].rows
        figures = measure(trial, examples, share).figures
        rows.append(dict(zip(NAMES, names, strict=True)) | figures)
    for line in trial.data.unsettled:
        run.note(f"Left out: {line}")
    return sorted(rows, key=lambda row: -(row["auc"] or 0))


def caution(rows: list[dict[str, Any]]) -> list[str]:
    return [
        *rows[0]["notes"],
        f"The best of {len(rows)} figures owes much to luck. Confirm it on other patients.",
    ]


_COLUMNS = (*NAMES, "n", *FIGURES, "auc_low", "auc_high", "protocol", "optimistic", "shuffled")
is_combinations_table = is_our_table(_COLUMNS)


def write_combinations(output: OutputFile, rows: list[dict[str, Any]]) -> None:
    ends = (row["intervals"].get("auc", (None, None)) for row in rows)
    cells = (row | {"auc_low": a, "auc_high": b} for row, (a, b) in zip(rows, ends, strict=True))
    with output.staged() as scratch:
        write_table(scratch, _COLUMNS, cells)
