"""A project's labels as the best trained model at hand judges them.

A model has memorised the labels of the patients that it learned from, so it judges only others.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.errors import ImageError
from mammoviewer.models.backbones import missing_backbones
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.models.examples import Example
from mammoviewer.models.labelled import gather
from mammoviewer.models.library import all_models, is_shipped, merit, warning_of
from mammoviewer.models.model_file import Card, read_model
from mammoviewer.models.predict import Model, load_model, predict
from mammoviewer.models.predictor import Arrays
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input, Output, task_named
from mammoviewer.models.tasks.own import OwnTask
from mammoviewer.project.feature_cache import cached
from mammoviewer.project.store import Project


@dataclass(frozen=True)
class Judgement:
    """One model's answers for the labelled cases of patients whom it has not seen."""

    model: str
    cases: list[CaseResult]
    aside: str
    """What to know about the patients that it learned from."""


def models_at_hand() -> dict[str, list[Card]]:
    """By task, the measured classifiers that beat guessing and can run now, the best first.

    Of the shipped ones only the best counts, as they all learned from the same patients.
    """
    found: dict[str, list[Card]] = {}
    for card in sorted(all_models()[0], key=lambda card: -merit(card)):
        judges = card.output is Output.CLASS and card.input is not Input.STUDY
        sound = merit(card) and not warning_of(card) and not card.data.synthetic
        ready = card.recipe.unit != "window" and not missing_backbones(card.recipe.backbones)
        if judges and sound and ready:
            own = found.setdefault(card.task, [])
            if not (is_shipped(card.path) and any(is_shipped(other.path) for other in own)):
                own.append(card)
    return found


def judged_by_best(project: Project, cards: list[Card], reader: str, run: Run) -> Judgement:
    """By the first of these models that can judge a case. Raises UserError if none can."""
    why = "there is no trained model for it"
    for card in cards:
        try:
            return _judged(project, card, reader, run)
        except UserError as error:
            why = str(error)
    raise UserError(why)


def _judged(project: Project, card: Card, reader: str, run: Run) -> Judgement:
    assert card.path
    task = task_named(card.task)
    task = replace(task, classes=card.classes) if isinstance(task, OwnTask) else task
    data = gather(
        project, task, card.recipe.selection(card.task), reader, run.part(0, 0.1).progress
    )
    known = [
        case
        for case in data.of_classes(data.examples, card.classes)
        if not case.normal_size and (case.finding is None or card.knows(case.finding.kind))
    ]
    if not known:
        raise UserError(f"has no label that {card.name} knows")
    patients = read_model(card.path)[0].seen
    seen = patients.among(data.groups)
    new = [case for case in known if case.patient not in seen]
    if not new:
        raise UserError(f"{card.name} learned from every one of these patients")
    model, cases = load_model(card.path, run), []
    for case, share in run.part(0.1, 1).each(new, "Case"):
        with suppress(Refusal, ImageError):  # The audit's other rules name a file that is missing.
            answer = partial(_chances, model, case, share)
            row = cached(case.record.digest, [model.digest, case.content], answer)["chances"]
            chances = dict(zip(card.classes, row.tolist(), strict=True))
            record, finding_id = case.record, case.finding.id if case.finding else None
            cases.append(CaseResult(record.id, record.name, finding_id, case.label, chances))
    if not cases:
        raise UserError(f"{card.name} refused every case")
    aside = f" It learned from the patients of {len(known) - len(new)} more." * (new != known)
    unknown = " It does not record whom it learned from." * (not patients.complete)
    return Judgement(card.name, cases, aside + unknown)


def _chances(model: Model, case: Example, run: Run) -> Arrays:
    chances = predict(model, *case.load(), run).probabilities
    return {"chances": np.array([chances[name] for name in model.card.classes])}
