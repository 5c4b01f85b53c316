"""Evaluation by patient folds or by the data's own split, and the entry to every protocol."""

from collections.abc import Sequence

from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.result import PROTOCOLS, CaseResult, Evaluation
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import patient_folds
from mammoviewer.models.library import find_recipe
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input, task_named
from mammoviewer.project.store import Project

FOLDS = 5
FOLD_COUNTS = range(2, 21)
OWN_SPLIT = "the data's own split"


def evaluate(
    project: Project,
    recipe: Recipe,
    task: str,
    run: Run,
    *,
    protocol: str = "patient",
    shuffle: bool = False,
    reader: str = "",
    split: str = "",
    folds: int = FOLDS,
    by: Sequence[str] = (),
) -> Evaluation:
    """Measure a recipe by a protocol. `split` limits it to one of the data's splits.

    `by` names columns to break the figures down by.
    """
    if protocol not in PROTOCOLS:
        raise UserError(f"{protocol} is not a protocol; valid: {', '.join(PROTOCOLS)}")
    if folds not in FOLD_COUNTS:
        raise UserError(f"folds is {folds!r}, but must be from 2 to {FOLD_COUNTS[-1]}")
    if protocol == "paper" and recipe.paper not in PAPERS:
        raise UserError(f"{recipe.name}: comes from no paper, so it has no paper protocol")
    trial = Trial.of(project, recipe, task, run, reader=reader, shuffle=shuffle)
    trial.break_down(project, by)
    if protocol == "split":
        return _by_split(trial, split or "train", run)
    examples = trial.data.in_split(split)
    if protocol == "paper":
        from mammoviewer.models.evaluation.paper_protocols import as_in_the_paper

        return as_in_the_paper(trial, examples, run)
    return by_patient(trial, trial.usable(examples, run.part(0, 0.4)), run.part(0.4, 1), folds)


def by_patient(trial: Trial, prepared: list[Example], run: Run, folds: int = FOLDS) -> Evaluation:
    splits = patient_folds(prepared, folds, run.seed)
    outcomes = trial.outcomes(splits, run)
    return trial.evaluation(outcomes, run, "patient", f"{len(splits)} folds by patient")


def _by_split(trial: Trial, split: str, run: Run) -> Evaluation:
    sides = trial.data.in_split(split), trial.data.in_split("test")
    train, test = trial.usable_split(*sides, split, run.part(0, 0.5))
    if not test:
        raise UserError(f"{trial.data.project}: the test split has no usable case of a new patient")
    outcomes = trial.outcomes([(train, test)], run.part(0.5, 1))
    return trial.evaluation(outcomes, run, "split", OWN_SPLIT)


def out_of_fold(
    project: Project, task: str, run: Run, reader: str = "", recipe: str = ""
) -> tuple[CaseResult, ...]:
    """Each case's result from a model trained on other patients; by default a quick one."""
    quick = "texture-image" if task_named(task).usual_input is Input.IMAGE else "texture-roi"
    chosen = find_recipe(recipe or quick)
    return evaluate(project, chosen, task, run, reader=reader).cases
