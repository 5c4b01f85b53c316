"""The outliner as a model."""

from collections.abc import Sequence

import numpy as np
import shapely

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_geometry, from_mask, to_geometry
from mammoviewer.domain.matching import dice
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses import outlining
from mammoviewer.methods.networks.masses.canvas import Patch, Point
from mammoviewer.methods.networks.masses.cases import Case
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.outliner import Outliner, train_outliner
from mammoviewer.models.assist.base import MassLearner, canvas_of, loose_box
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Outcome
from mammoviewer.models.run import Run

_TOLERANCE = 1.1


class OutlineLearner(MassLearner):
    def build(self, backbone: Backbone) -> Outliner:
        return Outliner(backbone)

    def teach(self, network: Outliner, cases: list[Case], schedule: Schedule, run: Run) -> None:
        train_outliner(network, cases, schedule, run.progress)

    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        masses = super().masses_of(example, image)
        traced = [f for f in masses if f.outline and f.outline.shape is Shape.POLYGON]
        if not traced:
            raise Refusal("No mass is traced; boxes and circles do not show a mass's edge.")
        return traced

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        """A point is a click. Any other outline gives its box."""
        assert outline
        canvas = canvas_of(image)
        if outline.shape is Shape.POINT:
            click = outline.bounds.centre
            patch = self.using(run, lambda net: outlining.from_click(net, canvas, click))
        else:
            patch = self.using(run, lambda net: outlining.from_box(net, canvas, loose_box(outline)))
        found = _within(image, _area(patch))
        return Prediction(self.recipe.name, self.task, outlines=(found,))

    def corrected(
        self, image: Mammogram, outline: Outline, click: Point, adding: bool, run: Run
    ) -> Outline:
        """Add the part of the mass at `click`, or cut it. The rest stays as it is."""
        canvas, area = canvas_of(image), to_geometry(outline)
        x, y = shapely.shortest_line(area.boundary, shapely.Point(click)).coords[0]
        piece = _area(
            self.using(
                run,
                lambda net: outlining.correction(
                    net, canvas, outline.bounds, (x, y), click, adding
                ),
            )
        )
        return _within(image, area.union(piece) if adding else area.difference(piece))

    def outcomes(self, examples: Sequence[Example], run: Run) -> list[Outcome]:
        """Boxes are loosened by up to 40 % on each side; clicks fall in the inner half."""
        random, results = np.random.default_rng(run.seed), []
        for index, example in enumerate(examples):
            run.progress(index / len(examples), f"Testing case {index + 1} of {len(examples)}")
            image = example.record.load(example.frame)
            pairs = zip(self.masses_of(example, image), self.case(example).masses, strict=True)
            for finding, mass in pairs:
                assert finding.outline
                tight = finding.outline.bounds
                slack = random.uniform(0, 0.4, 4) * ((tight.width, tight.height) * 2)
                box = Outline.box(*np.add(tight, slack * (-1, -1, 1, 1)))
                canvas = canvas_of(image)
                spot = random.choice(np.argwhere(mass.depth() >= 0.5))[::-1] + 0.5
                click = Outline.point(*canvas.to_image(spot))
                boxed, clicked = (self.predict(image, p, run).outlines[0] for p in (box, click))
                truth, said = (
                    o.mask((16, 16), box.bounds).ravel() for o in (finding.outline, boxed)
                )
                measures = {
                    "dice_from_a_box": dice(finding.outline, boxed),
                    "dice_from_a_click": dice(finding.outline, clicked),
                }
                results.append(Outcome(example, truth * 1, np.eye(2)[said * 1], measures))
        return results


def _area(patch: Patch) -> shapely.Geometry:
    traced = from_mask(patch.values, Box(*patch.box), tolerance=_TOLERANCE)
    return to_geometry(traced) if traced else shapely.Polygon()


def _within(image: Mammogram, area: shapely.Geometry) -> Outline:
    outline = from_geometry(area.intersection(shapely.box(*image.box)))
    if outline is None:
        raise Refusal("Nothing of the outline would be left.")
    return outline
