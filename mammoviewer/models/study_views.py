"""Running models over the views of one study."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.standing import why_not_searched
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run

_threads = ThreadPoolExecutor(4)
"""Kept, as cuDNN plans each convolution anew on a new thread."""
ViewAnswer = Prediction | str
"""A prediction, or the reason why there is none."""


class StudyView(NamedTuple):
    """One image of a study. Its pixels are read when its turn comes."""

    header: Header
    read: Callable[[], Mammogram]


def predict_views(
    models: Sequence[Model], views: Sequence[StudyView], run: Run
) -> list[list[ViewAnswer]]:
    """For each whole-image model, its answer for each view. Each view is read once."""
    headers = [view.header for view in views]
    networks = any(model.card.recipe.compares_views for model in models)
    if networks and len(views) > 1 and run.device.name != "cpu":
        by_view = _side_by_side(models, views, run)
    else:
        by_view = [_answers(models, view, headers, share) for view, share in run.shares(views)]
    return [
        compared(model, headers, [answers[index] for answers in by_view])
        for index, model in enumerate(models)
    ]


def compared(
    model: Model, headers: Sequence[Header], answers: Sequence[ViewAnswer]
) -> list[ViewAnswer]:
    """A model's answers for single views, revised with the rest of the study if it does that."""
    revised = list(answers)
    found = {i: (headers[i], a) for i, a in enumerate(answers) if isinstance(a, Prediction)}
    if found and model.card.recipe.compares_views:
        for index, new in zip(found, model.learner.in_study(list(found.values())), strict=True):
            revised[index] = new
    return revised


def _side_by_side(
    models: Sequence[Model], views: Sequence[StudyView], run: Run
) -> list[list[ViewAnswer]]:
    """With a GPU, most of the time goes to preparing the views, so each gets a thread."""

    def answer(number: int) -> list[ViewAnswer]:
        # Each view begins with another model, so that they seldom wait for the GPU together.
        turn, study = number % len(models), [view.header for view in views]
        answers = _answers([*models[turn:], *models[:turn]], views[number], study, run.quiet)
        return answers[-turn:] + answers[:-turn]

    by_view = []
    # BLAS's own threads spin after each small product, and would take the views' cores.
    with _thread_pools().limit(limits=1, user_api="blas"):
        futures = [_threads.submit(answer, number) for number in range(len(views))]
        try:
            for future, share in run.shares(futures):
                share.progress(0, "Searching the study")
                by_view.append(future.result())
        finally:
            wait([future for future in futures if not future.cancel()])
    return by_view


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _answers(
    models: Sequence[Model], view: StudyView, study: Sequence[Header], run: Run
) -> list[ViewAnswer]:
    if reason := why_not_searched(view.header, study):
        return [reason] * len(models)
    try:
        image = view.read()
    except ImageError:  # Its message names the file, which may name the patient.
        return ["The image could not be opened."] * len(models)
    answers: list[ViewAnswer] = []
    for model, share in run.shares(models):
        try:
            answers.append(predict(model, image, None, share))
        except Refusal as refusal:
            answers.append(str(refusal))
    return answers
