"""What every kind of model offers to training, evaluation and prediction."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.examples import Example
from mammoviewer.models.predictor import Arrays, Predictor
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import TASKS
from mammoviewer.progress import silent


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a model did on an example: one row for a case, many for its pixels or candidates."""

    example: Example
    truth: NDArray[np.int_]
    """A class index for each row."""
    probabilities: Floats
    """Rows by classes."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Such as Dice. Each is reported as its mean, with an interval by patient."""


class Learner(Predictor):
    """A recipe made ready for one task. One instance may be fitted many times."""

    costly = False
    """Training takes so long that a model's figures come from one split, not five folds."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self.seen_before: set[str] = set()
        """When fine-tuning, the patients whom an ancestor has seen. They are never held out."""

    def prepare(self, examples: Sequence[Example], run: Run) -> dict[str, UserError]:
        """Work done once before any fit. Gives the key and the fault of each unusable example."""
        quiet = replace(run, progress=silent)
        return each_example(examples, run, lambda example: self.prepare_one(example, quiet))

    def prepare_one(self, example: Example, run: Run) -> None:
        self.take(example, *checked(example), run)

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        """Keep what `fit` needs of an example, by its `key`. May raise Refusal."""

    @abstractmethod
    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        """Learn from prepared examples. The caller passes the result to `load`."""

    def outcomes(self, examples: Sequence[Example], run: Run) -> list[Outcome]:
        """Judge prepared examples. Tasks whose truth is an outline have to override this."""
        results = []
        for index, example in enumerate(examples):
            share = run.part(index / len(examples), (index + 1) / len(examples))
            share.progress(0, f"Testing case {index + 1} of {len(examples)}")
            said = self.predict(*example.load(), share).probabilities
            results.append(self.outcome(example, np.array([said[name] for name in self.classes])))
        return results

    def outcome(self, example: Example, probabilities: Floats) -> Outcome:
        return Outcome(example, np.array([self.classes.index(example.label)]), probabilities[None])


def checked(example: Example) -> tuple[Mammogram, Outline | None]:
    """The example's image and region, unless any model would refuse them."""
    image = example.record.load(example.frame)
    check_image(image)
    if outline := example.outline_in(image):
        check_region(image, outline)
    return image, outline


def each_example(
    examples: Sequence[Example], run: Run, work: Callable[[Example], None]
) -> dict[str, UserError]:
    """A refused or unreadable example does not stop the others."""
    faults: dict[str, UserError] = {}
    for index, example in enumerate(examples):
        run.progress(index / len(examples), f"Reading case {index + 1} of {len(examples)}")
        try:
            work(example)
        except (Refusal, ImageError) as error:
            faults[example.key] = type(error)(str(error))  # Without the image in its traceback.
    return faults


def learner_for(recipe: Recipe, task: str, classes: Sequence[str]) -> Learner:
    if network := recipe.stages.get("network"):
        return network.step.load()(recipe, task, classes)
    from mammoviewer.models.pipeline.learner import PipelineLearner

    return PipelineLearner(recipe, task, classes)


def check_recipe(recipe: Recipe) -> None:
    """Finds the faults that reading the TOML cannot: a missing file, class or plug-in."""
    for choice in recipe.stages.values():
        if choice.step.target:
            choice.step.load()
    for name in recipe.files:
        recipe.file(name)
    try:
        learner_for(recipe, recipe.tasks[0], TASKS[recipe.tasks[0]].classes)
    except UserError as error:
        raise UserError(f"{recipe.path or recipe.name}: {error}") from error
