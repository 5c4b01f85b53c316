"""From a recipe and a project to a model file that carries its own held-out figures."""

from collections import Counter
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.findings.finding import Kind
from mammoviewer.models.evaluation.protocols import OWN_SPLIT, by_patient
from mammoviewer.models.evaluation.result import performance
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import patient_folds
from mammoviewer.models.learner import Arrays
from mammoviewer.models.model_file import Card, TrainingData, read_card, read_model, write_model
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run


def train(
    project: Path,
    recipe: Recipe,
    task: str,
    target: Path,
    run: Run,
    *,
    split: str = "",
    reader: str = "",
    start_from: Path | None = None,
    description: str = "",
    credit: str = "",
    limits: tuple[str, ...] = (),
) -> Card:
    """The figures come from the test split if `split` leaves one over, and else from folds."""
    _check_target(target)
    trial = Trial.of(project, recipe, task, run, reader=reader)
    start = _starting_point(trial, start_from) if start_from else None
    examples = trial.in_split(split) if split else trial.data.examples
    chosen = set(examples)
    spare = [e for e in trial.data.examples if e.record.split == "test" and e not in chosen]
    test = trial.apart(examples, spare)
    usable = set(trial.usable(examples + test, run.part(0, 0.4)))
    examples, test = ([e for e in side if e in usable] for side in (examples, test))
    trial.check_enough(examples, f"the split {split} " if split else "")
    if not trial.data.task.dense and len({example.label for example in test}) < 2:
        test = []
    protocol, procedure = "split", OWN_SPLIT
    if trial.learner.costly and not test:
        examples, test = patient_folds(examples, 5, run.seed)[0]
        protocol, procedure = "patient", "a fifth of the patients, kept out of training"
    if test:
        arrays = trial.fit(examples, run.part(0.4, 0.9), start)
        outcomes = trial.learner.outcomes(test, run.part(0.9, 1))
        figures = trial.evaluation(outcomes, run, protocol, procedure).figures
    else:
        figures = by_patient(trial, examples, run.part(0.4, 0.9)).figures
        arrays = trial.fit(examples, run.part(0.9, 1), start)
    data = _described(examples, description, credit)
    classes, words = trial.learner.classes, performance(figures)
    write_model(target, Card(recipe, task, classes, data, figures, words, limits, run.seed), arrays)
    return read_card(target)


def _check_target(target: Path) -> None:
    """Found out before the training, not after it. Only a model file is ever replaced."""
    if target.is_dir():
        raise UserError(f"{target}: is a folder; name a file for the model")
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            if file.read(9)[8:] != b"{":
                raise UserError(f"{target}: exists and is not a model file")


def _starting_point(trial: Trial, path: Path) -> Arrays:
    recipe = trial.learner.recipe
    own = recipe.stages.get("network")
    if not own or not own.step.fine_tunes:
        raise UserError(f"{recipe.name}: always trains from the start, so it cannot fine-tune")
    card, arrays = read_model(path)
    network = card.recipe.stages.get("network")
    if not network or network.step.name != own.step.name:
        raise UserError(f"{path}: was made by {card.recipe.name}, not by {recipe.name}")
    return arrays


def _described(examples: list[Example], description: str, credit: str) -> TrainingData:
    synthetic = all(example.record.header.synthetic for example in examples)
    kinds = {example.finding.kind for example in examples if example.finding}
    return TrainingData(
        description or ("Phantoms" if synthetic else "A user's project"),
        credit,
        len(examples),
        len({example.patient for example in examples}),
        dict(Counter(example.label for example in examples if example.label)),
        synthetic,
        () if Kind.UNSPECIFIED in kinds else sorted(kinds),
    )
