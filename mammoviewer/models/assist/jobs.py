"""What the window's assistance asks of the model process."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.methods.networks.masses.canvas import Point
from mammoviewer.models.assist.base import canvas_of
from mammoviewer.models.assist.matches import Match
from mammoviewer.models.assist.outliner import OutlineLearner
from mammoviewer.models.assist.scorer import MalignancyLearner
from mammoviewer.models.assist.screening import screen
from mammoviewer.models.assist.similar import similar_cases
from mammoviewer.models.examples import Example
from mammoviewer.models.jobs import loaded_image
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.progress import Progress


def warm_up(model: Path, record: ImageRecord, frame: int, *, progress: Progress) -> None:
    """So that the first prompt on this image is as quick as the later ones."""
    load_model(model, Run(progress))
    canvas_of(loaded_image(record, frame))


def outline(
    model: Path, record: ImageRecord, frame: int, prompt: Outline, *, progress: Progress
) -> Outline:
    run = Run(progress)
    return predict(load_model(model, run), loaded_image(record, frame), prompt, run).outlines[0]


def correct(
    model: Path,
    record: ImageRecord,
    frame: int,
    current: Outline,
    click: Point,
    adding: bool,
    *,
    progress: Progress,
) -> Outline:
    run, image = Run(progress), loaded_image(record, frame)
    learner = load_model(model, run).learner
    assert isinstance(learner, OutlineLearner)
    check_image(image)
    return learner.corrected(image, current, click, adding, run)


def find_similar(
    project: Path,
    model: Path,
    record: ImageRecord,
    finding: Finding,
    *,
    progress: Progress,
    emit: Callable[[list[Match]], None],
) -> list[Match]:
    run = Run(progress)
    learner = load_model(model, run).learner
    assert isinstance(learner, MalignancyLearner)
    best: list[Match] = []
    for best in similar_cases(project, learner, Example(record, (), finding=finding), run):
        emit(best)
    return best


def screen_images(
    project: Path, model: Path, image_ids: Sequence[int], *, progress: Progress
) -> tuple[int, list[tuple[int, str, str]]]:
    """How many images have a result; and the id, name and reason of each that has none."""
    run, done, failed = Run(progress), 0, []
    for record, said, reason in screen(project, load_model(model, run), image_ids, run):
        if said is None:
            failed.append((record.id, record.name, reason))
        else:
            done += 1
    return done, failed
