"""Loading a trained model, and running it on one region, image or study."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import RECIPE_DIGEST, Prediction
from mammoviewer.errors import Refusal, UserError
from mammoviewer.files import stamp_of
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import digest_of
from mammoviewer.models import occlusion
from mammoviewer.models.backbones import backbone_file
from mammoviewer.models.factory import learner_for
from mammoviewer.models.learner import Learner
from mammoviewer.models.library import card_of, warning_of
from mammoviewer.models.model_file import Card, read_model
from mammoviewer.models.predictor import Arrays
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input, Output
from mammoviewer.models.trust import check_trusted

OCCLUDING = "+occlusion"
"""The end of the digest of a model that also makes occlusion maps."""
Outliner = Callable[[Mammogram, Outline, Run], Outline]
"""From a box or a point to the outline of the lesion there."""


@dataclass(frozen=True)
class Model:
    """A model's card, and its learner with the weights loaded."""

    card: Card
    learner: Learner
    notes: tuple[str, ...] = ()
    """Warnings from loading, which every prediction repeats."""
    digest: str = ""
    """Of its file, or of a recipe and the files that it names. Empty if it names none."""
    occludes: bool = False
    """Each prediction also gets an occlusion map."""

    def with_occlusion(self) -> "Model":
        """The same classifier, with an occlusion map. Its results count as other results."""
        if self.card.output is not Output.CLASS:
            raise UserError(f"{self.card.name}: is no classifier, so it has no occlusion map")
        digest = self.digest and self.digest + OCCLUDING
        return replace(self, digest=digest, occludes=True)

    @staticmethod
    def of(card: Card, arrays: Arrays, digest: str = "") -> "Model":
        run = Run(seed=card.seed)
        learner = learner_for(card.recipe, card.task, card.classes)
        learner.load(arrays, run)
        return Model(card, learner, tuple(run.notes), digest)


def load_model(path: Path, run: Run) -> Model:
    """Load a model, cached until its file changes. May raise DownloadNeeded or TrustNeeded."""
    card = card_of(path)
    for name in card.recipe.backbones:
        backbone_file(name, run)
    if card.recipe.path:
        _check_code(card.recipe)
        return _pretrained(path, card.recipe.digest) if card.recipe.files else Model.of(card, {})
    model = _loaded(path, stamp_of(path))
    try:
        _check_code(replace(model.card.recipe))  # A copy, which reads the code anew.
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return model


def _check_code(recipe: Recipe) -> None:
    """Also for a model that is cached, since the user may have taken their consent back."""
    for name in recipe.code_files:
        check_trusted(recipe.code(name))


@functools.lru_cache(maxsize=2)
def _pretrained(path: Path, digest: str) -> Model:
    card = card_of(path)
    return Model.of(card, {}, card.recipe.digest)


@functools.lru_cache(maxsize=6)
def _loaded(path: Path, stamp: tuple[int, ...]) -> Model:
    card, arrays = read_model(path)
    try:
        return Model.of(card, arrays, digest_of(path))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except (LookupError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{path}: is damaged: its numbers do not fit its recipe") from error


def needs_region(card: Card) -> bool:
    """Whether the model must have a region. A window model can slide over the image instead."""
    return card.input is Input.REGION and card.recipe.unit != "window"


def predict(
    model: Model,
    image: Mammogram,
    outline: Outline | None,
    run: Run,
    kind: Kind = Kind.UNSPECIFIED,
) -> Prediction:
    """Check the input and predict, or raise Refusal. Whole-image models ignore the outline."""
    card = model.card
    check_image(image, region=card.input is Input.REGION and outline is not None)
    if card.input is not Input.REGION:
        outline = None
    elif outline is not None:
        if not card.knows(kind):
            raise Refusal(
                f"This finding's type is {kind}, and the model knows only: {', '.join(card.kinds)}."
            )
        check_region(image, outline)
    elif needs_region(card):
        raise Refusal("This model judges a region. Give it a box or an outline.")
    prediction = model.learner.predict(image, outline, run.part(0, 0) if model.occludes else run)
    if model.occludes:
        prediction = occlusion.for_image(model.learner, prediction, image, outline, run)
    return _completed(prediction, model, run, image)


def predict_study(model: Model, images: Sequence[Mammogram], run: Run) -> Prediction:
    """Predict for a study. Any overlay belongs to `images[prediction.details["view"]]`.

    Where several views have a map, `details["map_views"]` says whose each is.
    """
    prediction = model.learner.predict_study(images, run.part(0, 0) if model.occludes else run)
    if model.occludes:
        prediction = occlusion.for_study(model.learner, prediction, images, run)
    return _completed(prediction, model, run, images[prediction.details.get("view", 0)])


def model_outliner(model: Model) -> Outliner:
    def outliner(image: Mammogram, prompt: Outline, run: Run) -> Outline:
        if not (outlines := predict(model, image, prompt, run).outlines):
            raise Refusal(f"{model.card.name} gave no outline.")
        return outlines[0]

    return outliner


def _completed(prediction: Prediction, model: Model, run: Run, image: Mammogram) -> Prediction:
    card = model.card
    kind = image.header.kind
    unusual = (f"This is a {kind} image, not a conventional one.",) if kind else ()
    demonstration = ("A demonstration, trained on phantoms.",) if card.data.synthetic else ()
    weak = (warning,) if (warning := warning_of(card)) else ()
    made_with = {RECIPE_DIGEST: card.recipe.digest} if card.recipe.path and model.digest else {}
    return replace(
        prediction,
        details={**prediction.details, **made_with},
        model=card.name,
        task=card.task,
        performance=card.performance,
        notes=(*weak, *demonstration, *unusual, *prediction.notes, *model.notes, *run.notes),
        device=prediction.device or run.device.used or "cpu",
    )
