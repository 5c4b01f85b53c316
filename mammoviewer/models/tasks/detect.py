"""The places of findings, as scored marks."""

from collections.abc import Sequence

import numpy as np

from mammoviewer.domain.finding import Kind
from mammoviewer.models.evaluation.figures import Outcome
from mammoviewer.models.evaluation.froc import Marked, cut_off
from mammoviewer.models.examples import Example
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.locating import LocatingTask
from mammoviewer.models.tasks.task import Fitted, Input, Output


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
