"""The outline of a mass, from a box or a click."""

from collections.abc import Sequence

import numpy as np

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.matching import dice
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.models.canvases import canvas_of, mass_on_canvas
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.locating import LocatingTask
from mammoviewer.models.tasks.task import Fitted, Input, Output

_GRID = (16, 16)


class OutlineTask(LocatingTask):
    """Tested by Dice, from a box up to 40 % loose on each side and a click in the inner half."""

    def targets(self, example: Example) -> list[Finding]:
        """The traced findings. Boxes and circles do not show an edge."""
        found = super().targets(example)
        return [f for f in found if f.outline and f.outline.shape is Shape.POLYGON]

    def outcomes(self, model: Fitted, examples: Sequence[Example], run: Run) -> list[Outcome]:
        random, outcomes = np.random.default_rng(run.seed), []
        for example, share in run.each(examples, "Testing case"):
            image = example.record.load(example.frame)
            for finding in self.targets(example):
                assert finding.outline
                tight = finding.outline.bounds
                slack = random.uniform(0, 0.4, 4) * ((tight.width, tight.height) * 2)
                box = Outline.box(*np.add(tight, slack * (-1, -1, 1, 1)))
                inner = np.argwhere(mass_on_canvas(image, finding).depth() >= 0.5)
                click = Outline.point(*canvas_of(image).to_image(random.choice(inner)[::-1] + 0.5))
                boxed, clicked = (model.predict(image, p, share).outlines for p in (box, click))
                truth = finding.outline.mask(_GRID, box.bounds).ravel()
                found = boxed[0].mask(_GRID, box.bounds).ravel() if boxed else np.zeros_like(truth)
                measures = {
                    "dice_from_a_box": dice(finding.outline, boxed[0]) if boxed else 0.0,
                    "dice_from_a_click": dice(finding.outline, clicked[0]) if clicked else 0.0,
                }
                outcomes.append(Outcome(example, truth * 1, np.eye(2)[found * 1], measures))
        return outcomes


OUTLINE = OutlineTask(
    "outline",
    "Outline of a mass",
    ("outside", "mass"),
    "an outlined mass",
    Input.REGION,
    output=Output.OUTLINE,
    kinds=(Kind.MASS,),
    order=60,
)
TASKS = (OUTLINE,)
