"""From a recipe and a project to a model file that carries its own held-out figures."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Kind
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import FOLDS, OWN_SPLIT, by_patient
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.folds import Fold, patient_folds
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.library import card_of
from mammoviewer.models.metrics import performance
from mammoviewer.models.model_file import (
    Ancestor,
    Card,
    TrainingData,
    is_model_file,
    read_card,
    read_model,
    write_model,
)
from mammoviewer.models.predict import Model
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.run import Run
from mammoviewer.models.seen import SeenPatients
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.project.store import Project, files_of


def train(
    project: Project,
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
    overwrite: bool = False,
) -> Card:
    """Train a recipe, write the model to `target`, and give its card.

    The figures come from the test split if `split` leaves one over, and else from folds. They
    are never of a patient whom `start_from` or its ancestors are known to have seen, and
    hold a comparison with `start_from` on the same cases.
    """
    sources = filter(None, (recipe.path, start_from))
    replacing = Replacing(is_model_file, sources, files_of(project.path), overwrite=overwrite)
    output = OutputFile(target, replacing)
    recipe = _for_tuning(recipe, task) if start_from else recipe
    origin = _StartingPoint.of(recipe, start_from) if start_from else None
    parent, start = (origin.card, origin.weights) if origin else (None, None)
    classes = parent.classes if parent and parent.task == task else ()
    trial = Trial.of(project, recipe, task, run, reader=reader, classes=classes)
    if parent:
        trial.learner.seen_before = parent.seen.among(trial.data.groups)
    examples = trial.data.in_split(split)
    chosen = set(examples)
    spare = [e for e in trial.data.examples if e.record.split == "test" and e not in chosen]
    examples, test = trial.usable_split(examples, spare, split, run.part(0, 0.4))
    if not trial.data.task.can_measure(test):
        test = []
    protocol, procedure = "split", OWN_SPLIT
    if (trial.learner.costly or parent) and not test:
        examples, test = _fifth_held_out(examples, trial.learner.seen_before, run)
        whom = "the patients whom no ancestor saw" if trial.learner.seen_before else "the patients"
        protocol, procedure = "patient", f"a fifth of {whom}, kept out of training"
    if test:
        arrays = trial.fit(examples, run.part(0.4, 0.9), start)
        outcomes = trial.test(test, run.part(0.9, 0.95))
        before = None
        if origin and classes:
            earlier = Trial(trial.data, origin.learner)
            test = earlier.accepted(test, run.part(0.95, 0.96))
            before = origin.card.name, earlier.test(test, run.part(0.96, 1))
        flaw = "" if recipe.trained_elsewhere else _why_optimistic(parent)
        figures = trial.evaluation(outcomes, run, protocol, procedure, flaw, before).figures
    elif parent:
        arrays = trial.fit(examples, run.part(0.4, 1), start)
        figures = _unmeasured(parent, trial.notes(examples) + run.notes)
    else:
        figures = by_patient(trial, examples, run.part(0.4, 0.9)).figures
        arrays = trial.fit(examples, run.part(0.9, 1))
    figures["notes"] = list(dict.fromkeys([*figures["notes"], *run.notes]))
    if (
        parent
        and "cut_off" in parent.figures
        and parent.recipe.compares_views == recipe.compares_views
    ):
        figures["cut_off"] = parent.cut_off
    data = _described(examples, description, credit)
    words = "Not measured" if parent and not test else performance(figures)
    card = Card(recipe, task, trial.learner.classes, data, figures, words, limits, run.seed)
    if recipe.fine_tunes or not recipe.pretrained:
        patients = {example.patient for example in examples}
        card = replace(
            card, seen=SeenPatients.of([r for p in patients for r in trial.data.groups[p]])
        )
    if parent:
        ancestors = (Ancestor(parent.name, parent.data, parent.limits), *parent.ancestors)
        card = replace(card, ancestors=ancestors, seen=card.seen | parent.seen)
    with output.staged() as scratch:
        write_model(scratch, card, arrays)
    return replace(read_card(target), unsettled=tuple(trial.data.unsettled))


def _fifth_held_out(examples: list[Example], seen: set[str], run: Run) -> Fold:
    """Hold out a fifth of the patients not in `seen`, or none if they are too few."""
    new = [example for example in examples if example.patient not in seen]
    if seen and len({example.patient for example in new}) < FOLDS:
        return examples, []
    test = patient_folds(new, FOLDS, run.seed)[0][1]
    held_out = set(test)
    return [example for example in examples if example not in held_out], test


def _why_optimistic(parent: Card | None) -> str:
    if parent is None or parent.seen.complete:
        return ""
    return (
        f"{parent.name} may have seen these patients, since it or an ancestor was made on another "
        "computer or by an earlier release"
    )


def _unmeasured(parent: Card, notes: list[str]) -> dict[str, Any]:
    why = (
        f"Fewer than {FOLDS} of these patients are new to {parent.name}, so the model has no "
        "figures. Add new patients to measure it."
    )
    return {"procedure": "the rule that a test patient must be new", "notes": [why, *notes]}


def _for_tuning(recipe: Recipe, task: str) -> Recipe:
    recipe.check_task(task)
    if (tuned := recipe.for_tuning(task)) is None:
        raise UserError(f"{recipe.name}: {recipe.why_no_tuning}")
    return tuned


@dataclass
class _StartingPoint:
    """The model that is fine-tuned. Its network is built at most once."""

    card: Card
    stored: Arrays

    @staticmethod
    def of(recipe: Recipe, path: Path) -> "_StartingPoint":
        card = card_of(path)
        network = card.recipe.stages.get("network")
        if not network or network.step.name != recipe.stages["network"].step.name:
            raise UserError(f"{path}: was made by {card.recipe.name}, not by {recipe.name}")
        return _StartingPoint(card, {}) if card.recipe.path else _StartingPoint(*read_model(path))

    @cached_property
    def learner(self) -> Learner:
        return Model.of(self.card, self.stored).learner

    @property
    def weights(self) -> Arrays:
        return self.learner.pretrained_arrays() if self.card.recipe.pretrained else self.stored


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
