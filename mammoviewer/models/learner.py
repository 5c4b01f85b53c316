"""The contract of a `network` step: a Predictor that can also be trained."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome
from mammoviewer.models.predictor import Arrays, Predictor, most_suspicious
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image, check_region
from mammoviewer.models.run import Run
from mammoviewer.models.steps.own import STUDY

# Plug-ins import these from here.
__all__ = ["Arrays", "Example", "Learner", "Outcome", "checked", "each_example"]


class Learner(Predictor):
    """A recipe's trainable model for one task. One instance may be fitted many times.

    A subclass needs `fit`, `load` and `predict`, and usually `take`. Its task evaluates it.
    """

    costly = False
    """Training takes so long that a model's figures come from one split, not five folds."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self.seen_before: set[str] = set()
        """When fine-tuning, the patients whom an ancestor has seen. They are never held out."""

    def parts_of(self, example: Example, *, training: bool = False) -> tuple[Example, ...]:
        """What it prepares, or learns from: a study's views, unless it takes them all at once."""
        if self.recipe.unit != STUDY:
            return example.training_parts if training else example.parts
        if not example.views:
            raise UserError(
                f"{self.recipe.name}: takes whole studies, but the cases of {self.task} are images"
            )
        return (example,)

    def prepare(self, examples: Sequence[Example], run: Run) -> dict[str, UserError]:
        """Read the examples, once before any fit. Gives the fault of each unusable one, by key."""
        return each_example(examples, run, lambda example: self.prepare_one(example, run.quiet))

    def prepare_one(self, example: Example, run: Run) -> None:
        self.take(example, *checked(example), run)

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        """Keep what `fit` needs of an example, by its `key`. May raise Refusal."""

    @abstractmethod
    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        """Learn from prepared examples. The caller passes the result to `load`."""

    def pretrained_arrays(self) -> Arrays:
        """After `load`: the weights that its recipe names, as a `start` for `fit`."""
        return {}

    def predict_prepared(self, examples: Sequence[Example], run: Run) -> Floats:
        """Examples by classes: what `predict` or `predict_study` gives for prepared examples.

        Override it to answer from what `take` has kept, without reading the images again.
        """
        predictions = (
            self.predict_study([view.load()[0] for view in example.views], share)
            if example.views
            else self.predict(*example.load(), share)
            for example, share in run.each(examples, "Testing case")
        )
        return np.array([[p.probabilities[name] for name in self.classes] for p in predictions])

    def rows_by_case(self, examples: Sequence[Example], probabilities: Floats) -> Floats:
        """A row for each example, from a row for each of their `parts`."""
        ends = np.cumsum([len(example.parts) for example in examples])
        cases = np.split(probabilities, ends[:-1])
        return np.array([rows[most_suspicious(map(self.verdict, rows))] for rows in cases])


def checked(example: Example) -> tuple[Mammogram, Outline | None]:
    """The example's image and region. Raises Refusal if any model would refuse them."""
    image = example.record.load(example.frame)
    check_image(image, region=bool(example.normal_size or example.finding))
    if outline := example.outline_in(image):
        check_region(image, outline)
    return image, outline


def each_example(
    examples: Sequence[Example], run: Run, work: Callable[[Example], object]
) -> dict[str, UserError]:
    """Call `work` on each example. Gives the fault of each refused or unreadable one, by key."""
    faults: dict[str, UserError] = {}
    for example, _ in run.each(examples, "Reading case"):
        try:
            work(example)
        except (Refusal, ImageError) as error:
            faults[example.key] = type(error)(str(error))  # Without the image in its traceback.
    return faults
