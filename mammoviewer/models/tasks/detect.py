"""The places of findings, as scored marks, and the FROC analysis that tests them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.imaging.arrays import Floats
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.locating import LocatingTask
from mammoviewer.models.tasks.task import Fitted, Input, Output


@dataclass(frozen=True, eq=False)
class Marked:
    """One image: each mass's best mark (0 if it has none), and the scores of the other marks."""

    masses: Floats
    false: Floats

    @staticmethod
    def of(marks: Sequence[Mark], masses: Sequence[Outline]) -> "Marked":
        x, y, scores = np.array([(m.x, m.y, m.score) for m in marks]).reshape(-1, 3).T
        inside = np.array([shapely.contains_xy(to_geometry(mass), x, y) for mass in masses], bool)
        inside = inside.reshape(len(masses), len(marks))
        return Marked((inside * scores).max(axis=1, initial=0), scores[~inside.any(axis=0)])


def cut_off(images: Sequence[Marked], false_marks: float) -> float:
    """Marks that score above this make at most `false_marks` false ones an image."""
    scores = np.sort(np.concatenate([image.false for image in images]))[::-1]
    allowed = int(false_marks * len(images))
    return float(scores[allowed]) if allowed < len(scores) else 0.0


def operating_point(images: Sequence[Marked], false_marks: float) -> tuple[float, float, float]:
    """The cut-off, the false marks an image that it gives, and the share of masses found."""
    least = cut_off(images, false_marks)
    false = sum(np.count_nonzero(image.false > least) for image in images) / len(images)
    found = np.concatenate([image.masses for image in images]) > least
    return least, float(false), float(found.mean())


class MarksTask(LocatingTask):
    """Tested by the share of findings that hold a mark, at one false mark an image."""

    def outcomes(self, model: Fitted, examples: Sequence[Example], run: Run) -> list[Outcome]:
        """A row for each finding and each false mark. Marks of other kinds do not count."""
        images = []
        for example, share in run.each(examples, "Testing case"):
            marks = model.predict(example.record.load(example.frame), None, share).marks
            outlines = [finding.outline for finding in self.targets(example) if finding.outline]
            images.append(Marked.of([m for m in marks if m.kind in self.kinds], outlines))
        least, outcomes = cut_off(images, 1), []
        for example, marked in zip(examples, images, strict=True):
            scores = np.concatenate([marked.masses, marked.false])
            truth = (np.arange(len(scores)) < len(marked.masses)) * 1
            measures = {}
            if len(marked.masses):
                measures["share_found_at_one_false_mark"] = float(np.mean(marked.masses > least))
            probabilities = np.column_stack([1 - scores, scores])
            outcomes.append(Outcome(example, truth, probabilities, measures))
        return outcomes


DETECT = MarksTask(
    "detect",
    "Places of masses",
    ("other", "mass"),
    "an outlined mass",
    Input.IMAGE,
    output=Output.MARKS,
    kinds=(Kind.MASS,),
    order=70,
)
TASKS = (DETECT,)
