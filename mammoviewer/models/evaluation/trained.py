"""Measuring a trained model on a project, with no training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.comparison import are_comparable
from mammoviewer.models.evaluation.result import AS_TRAINED, Evaluation
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.labelled import LabelledCases, gather
from mammoviewer.models.model_file import Card, read_model
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input, Task, task_named, tasks_of_model
from mammoviewer.models.tasks.own import ColumnTask, OwnTask
from mammoviewer.models.tasks.task import UNKNOWN_CLASS
from mammoviewer.project.store import Project


def evaluate_model(
    project: Project,
    path: Path,
    task: str,
    run: Run,
    *,
    split: str = "",
    reader: str = "",
    against: Path | None = None,
    by: Sequence[str] = (),
) -> Evaluation:
    """Measure a model, and `against` on the same cases. An empty `task` is the model's own.

    Patients whom either is known to have seen are left out. If that leaves nobody, all are
    measured and the figures are marked optimistic.
    """
    run.progress(0, "Loading the model")
    models = [_unshared(each, task, run.part(0, 0)) for each in (path, against) if each]
    cards = [model.card for model in models]
    for note in (note for model in models for note in model.notes):
        run.note(note)
    asked = task_named(task or cards[0].task)
    if against and not are_comparable(*cards):
        raise UserError(
            f"{against}: cannot be compared with {cards[0].name}: it gives {_answer(cards[1])}, "
            f"and not {_answer(cards[0])}"
        )
    trials = [
        Trial(_cases(project, model.card, asked, reader, run.part(0, 0.05)), model.learner)
        for model in models
    ]
    trial, data = trials[0], trials[0].data
    trial.break_down(project, by)
    cases, flaw = _unseen(data, _known(data, cards[0], data.in_split(split)), cards)
    if cases and not data.task.can_measure(cases):
        if not cases[0].label:
            raise UserError(f"{project.path}: has no test case with {asked.wants}{data.aside()}")
        run.note("All cases are of one class, so most figures are undefined or say little.")
    outcomes = []
    for (each, card), share in run.part(0.05, 1).shares(list(zip(trials, cards, strict=True))):
        if each is not trial:
            cases = _also_in(each.data, card, data, cases)
        each.data.left_out = data.left_out
        cases = each.accepted(cases, share.part(0, 0.4))
        if not cases:
            raise UserError(f"{project.path}: has no case that {card.name} can judge{data.aside()}")
        outcomes.append(each.test(cases, share.part(0.4, 1)))
    if asked.name != cards[0].task and len(cards[0].classes) == 2:
        run.note(f"The model's class {cards[0].classes[1]} is taken for yes in {asked.name}.")
    procedure = f"the {split} split, as trained" if split else "as trained"
    procedure += ", not known to be held out" if flaw else ", on new patients"
    rival = (cards[1].name, outcomes[1]) if against else None
    result = trial.evaluation(outcomes[0], run, AS_TRAINED, procedure, flaw, rival)
    return replace(result, figures={"model": cards[0].name} | result.figures)


def _unshared(path: Path, task: str, run: Run) -> Model:
    """The model with its record of patients, and a learner of its own, as that keeps the cases."""
    card = load_model(path, run).card
    if card.recipe.path is None:
        return Model.of(*read_model(path))
    if task in card.recipe.tasks:  # A recipe that runs untrained may list several.
        card = replace(card, task=task, classes=card.recipe.classes_for(task))
    return Model.of(card, {})


def _answer(card: Card) -> str:
    return f"{card.task} ({', '.join(card.classes)}) of each {card.input}"


def _cases(project: Project, card: Card, asked: Task, reader: str, run: Run) -> LabelledCases:
    own = task_named(card.task)
    if asked.name.casefold() not in map(str.casefold, tasks_of_model(card.task, [asked.name])):
        raise UserError(f"{card.name}: is a model for the task {card.task}, not for {asked.name}")
    if isinstance(asked, ColumnTask) and own.input is Input.STUDY:
        asked = replace(asked, input=Input.STUDY, grouped_as=own)
    if isinstance(asked, OwnTask):
        asked = replace(asked, classes=card.classes)
    data = gather(project, asked, card.recipe.selection(card.task), reader, run.progress)
    if not data.examples:
        needs = f"{asked.wants}; the model's classes are {', '.join(card.classes)}"
        raise UserError(
            f"{project.path}: has no case for {asked.name}, which needs {needs}{data.aside()}"
        )
    return data


def _knows(card: Card, case: Example) -> bool:
    known_class = not case.label or case.label in card.classes
    return known_class and (case.finding is None or card.knows(case.finding.kind))


def _known(data: LabelledCases, card: Card, cases: Sequence[Example]) -> list[Example]:
    """The cases of a class and a type of finding that the model has learned."""
    known = data.of_classes(cases, card.classes)
    if data.left_out[UNKNOWN_CLASS] and len({case.label for case in known}) < 2:
        raise UserError(
            f"{data.project}: its classes for {data.task.name} are not those of {card.name}, "
            f"which knows {', '.join(card.classes)}{data.aside()}"
        )
    of_type = [case for case in known if _knows(card, case)]
    return data.leaving_out(known, of_type, "of a type of finding that the model does not know")


def _also_in(
    theirs: LabelledCases, card: Card, data: LabelledCases, cases: Sequence[Example]
) -> list[Example]:
    """The same cases as the other model has them, with its own names for the classes."""
    keys = {case.key for case in cases}
    shared = [case for case in theirs.examples if case.key in keys and _knows(card, case)]
    return data.leaving_out(cases, shared, f"that {card.name} does not judge")


def _unseen(
    data: LabelledCases, cases: list[Example], cards: Sequence[Card]
) -> tuple[list[Example], str]:
    """The cases to measure, and why their figures may be too high; empty if they are held out."""
    seen = set().union(*(card.seen.among(data.groups) for card in cards))
    new = [case for case in cases if case.patient not in seen]
    who = " or ".join(card.name for card in cards)
    if cases and not new:
        return cases, f"{who} learned from every one of these patients, so none is held out"
    unknown = (
        f"it cannot be known whether {card.name} has seen these patients ({card.data.description})"
        for card in cards
        if not card.seen.complete or card.recipe.trained_elsewhere
    )
    return data.leaving_out(cases, new, f"of a patient whom {who} has seen"), "; ".join(unknown)
