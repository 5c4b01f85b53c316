"""From a model, an image and perhaps an outline to a Prediction."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.learner import Arrays, Learner, learner_for
from mammoviewer.models.library import card_of
from mammoviewer.models.model_file import Card, read_model
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.models.run import Run


@dataclass(frozen=True)
class Model:
    card: Card
    learner: Learner
    notes: tuple[str, ...] = ()
    """What loading had to say."""

    @staticmethod
    def of(card: Card, arrays: Arrays) -> "Model":
        run = Run(seed=card.seed)
        learner = learner_for(card.recipe, card.task, card.classes)
        learner.load(arrays, run)
        return Model(card, learner, tuple(run.notes))


def load_model(path: Path, run: Run) -> Model:
    """A model stays loaded until its file changes. Raises DownloadNeeded if it lacks a backbone."""
    card = card_of(path)
    for name in card.recipe.backbones:
        backbone_file(name, run)
    if card.recipe.path:
        return Model.of(card, {})
    status = path.stat()
    return _loaded(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=6)
def _loaded(path: Path, *stamp: int) -> Model:
    card, arrays = read_model(path)
    try:
        return Model.of(card, arrays)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except (LookupError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{path}: is damaged: its numbers do not fit its recipe") from error


def predict(
    model: Model,
    image: Mammogram,
    outline: Outline | None,
    run: Run,
    kind: Kind = Kind.UNSPECIFIED,
) -> Prediction:
    """Raises Refusal for what the model cannot judge. Whole-image models ignore the outline."""
    card, recipe = model.card, model.card.recipe
    check_image(image)
    if recipe.unit == "image":
        outline = None
    elif outline is not None:
        if not card.knows(kind):
            raise Refusal(
                f"This finding's type is {kind}, and the model knows only: {', '.join(card.kinds)}."
            )
        check_region(image, outline)
    elif recipe.unit == "roi":
        raise Refusal("This model judges a region. Give it a box or an outline.")
    said = model.learner.predict(image, outline, run)
    demonstration = ("A demonstration, trained on phantoms.",) if card.data.synthetic else ()
    return replace(
        said,
        model=card.name,
        task=card.task,
        performance=card.performance,
        notes=(*demonstration, *said.notes, *model.notes, *run.notes),
        device=run.device.used or "cpu",
    )
