"""The class of each pixel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Kind
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.header import Orientation
from mammoviewer.models.crop import Crop
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.locating import LocatingTask
from mammoviewer.models.tasks.task import Fitted, Input, Output

_PIXELS_A_CLASS = 80
Sample = tuple[NDArray[np.int_], Floats]
"""The true class of some pixels, and a model's probabilities for them."""


@runtime_checkable
class SamplesPixels(Protocol):
    """A learner that samples pixels in `prepare`, and can score them without making a map."""

    def predict_samples(self, examples: Sequence[Example], run: Run) -> list[Sample]: ...


class PixelTask(LocatingTask):
    """Tested on a sample of each image's pixels, with about as many from each class."""

    def classes_in(self, examples: Sequence[Example]) -> tuple[str, ...]:
        kinds = {f.kind.value for e in examples for f in e.findings if f.outline}
        return (self.classes[0], *(name for name in self.classes if name in kinds))

    def label_map(self, example: Example, crop: Crop, classes: Sequence[str]) -> NDArray[np.int8]:
        """Findings of other kinds are skipped, not unmarked. Calcifications lie over masses."""
        labels = np.zeros(crop.values.shape, np.int8)
        for finding in sorted(example.findings, key=lambda f: f.kind is Kind.CALCIFICATION):
            if finding.outline and example.frame in (None, finding.frame):
                known = finding.kind in classes
                labels[crop.mask(finding.outline)] = classes.index(finding.kind) if known else -1
        return labels

    def with_truth_of(self, example: Example, other: Example) -> Example:
        return replace(example, shuffled=True)

    def outcomes(self, model: Fitted, examples: Sequence[Example], run: Run) -> list[Outcome]:
        if isinstance(model, SamplesPixels):
            samples = model.predict_samples(examples, run)
        else:
            samples = [self._from_map(model, *each) for each in run.each(examples, "Testing case")]
        return [Outcome(e, *sample) for e, sample in zip(examples, samples, strict=True)]

    def _from_map(self, model: Fitted, example: Example, run: Run) -> Sample:
        image = example.record.load(example.frame)
        maps = model.predict(image, None, run).maps
        found = next((each for each in maps if each.classes == model.classes), None)
        if found is None:
            raise UserError(f"the model gave no map with the classes {', '.join(model.classes)}")
        tissue = image.tissue(found.box, found.values.shape) & (found.values < len(model.classes))
        grid = Crop(found.values, tissue, found.box, Orientation())
        truth = np.where(tissue, self.label_map(example, grid, model.classes), -1).ravel()
        random = np.random.default_rng([run.seed, int(example.record.digest[:8], 16)])
        by_class = (np.flatnonzero(truth == index) for index in range(len(model.classes)))
        chosen = np.concatenate([random.permutation(each)[:_PIXELS_A_CLASS] for each in by_class])
        labels = random.permutation(truth[chosen]) if example.shuffled else truth[chosen]
        return labels, np.eye(len(model.classes))[found.values.ravel()[chosen]]

    def notes(self, classes: Sequence[str]) -> list[str]:
        return ["Figures count sampled pixels, in which findings are far from rare."]


PIXELS = PixelTask(
    "pixels",
    "Class of each pixel",
    ("unmarked", "calcification", "mass"),
    "an outlined mass or calcification",
    Input.IMAGE,
    output=Output.MAP,
    kinds=(Kind.CALCIFICATION, Kind.MASS),
    order=50,
)
TASKS = (PIXELS,)
