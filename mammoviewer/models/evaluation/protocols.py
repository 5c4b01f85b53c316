"""The honest protocols, and the one entry to all of them."""

from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.result import PROTOCOLS, CaseResult, Evaluation
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import patient_folds
from mammoviewer.models.library import find_recipe
from mammoviewer.models.papers import PAPERS
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.progress import Progress, silent

FOLDS = 5
OWN_SPLIT = "the data's own split"


def evaluate(
    project: Path,
    recipe: Recipe,
    task: str,
    run: Run,
    *,
    protocol: str = "patient",
    shuffle: bool = False,
    reader: str = "",
    split: str = "",
    folds: int = FOLDS,
) -> Evaluation:
    """`split` keeps folds and the paper's procedure within one of the data's splits."""
    if protocol not in PROTOCOLS:
        raise UserError(f"{protocol} is not a protocol; valid: {', '.join(PROTOCOLS)}")
    if protocol == "paper" and recipe.paper not in PAPERS:
        raise UserError(f"{recipe.name}: comes from no paper, so it has no paper protocol")
    trial = Trial.of(project, recipe, task, run, reader=reader, shuffle=shuffle)
    if protocol == "split":
        return _by_split(trial, split or "train", run)
    examples = trial.in_split(split) if split else trial.data.examples
    if protocol == "paper":
        from mammoviewer.models.evaluation.paper_protocols import as_in_the_paper

        return as_in_the_paper(trial, examples, run)
    return by_patient(trial, trial.usable(examples, run.part(0, 0.4)), run.part(0.4, 1), folds)


def by_patient(trial: Trial, prepared: list[Example], run: Run, folds: int = FOLDS) -> Evaluation:
    dealt = patient_folds(prepared, folds, run.seed)
    outcomes = trial.outcomes(dealt, run)
    return trial.evaluation(outcomes, run, "patient", f"{len(dealt)} folds by patient")


def _by_split(trial: Trial, split: str, run: Run) -> Evaluation:
    train = trial.in_split(split)
    test = trial.apart(train, trial.in_split("test"))
    usable = set(trial.usable(train + test, run.part(0, 0.5)))
    train, test = ([example for example in side if example in usable] for side in (train, test))
    trial.check_enough(train, f"the split {split} ")
    if not test:
        raise UserError(f"{trial.project}: the test split has no usable case of a new patient")
    outcomes = trial.outcomes([(train, test)], run.part(0.5, 1))
    return trial.evaluation(outcomes, run, "split", OWN_SPLIT)


def out_of_fold(
    project: Path, task: str, reader: str = "", recipe: str = "", progress: Progress = silent
) -> tuple[CaseResult, ...]:
    """What a model says of each case when trained on other patients; by default a quick one."""
    quick = "texture-image" if task in ("density", "abnormality") else "texture-roi"
    chosen = find_recipe(recipe or quick)
    return evaluate(project, chosen, task, Run(progress), reader=reader).cases
