"""The outliner as a model."""

import shapely

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_geometry, from_mask, to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses import outlining
from mammoviewer.methods.networks.masses.canvas import Patch, Point
from mammoviewer.methods.networks.masses.cases import TrainingImage
from mammoviewer.methods.networks.masses.encoder import Backbone
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.outliner import Outliner, train_outliner
from mammoviewer.models.canvases import canvas_of, loose_box
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays
from mammoviewer.models.masses.base import MassLearner
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.outline import OUTLINE

_TOLERANCE = 1.1


class OutlineLearner(MassLearner):
    """Outlines a mass from a box or a click."""

    def architecture(self, backbone: Backbone, arrays: Arrays) -> Outliner:
        return Outliner(backbone)

    def fit_network(
        self, network: Outliner, cases: list[TrainingImage], schedule: Schedule, run: Run
    ) -> None:
        train_outliner(network, cases, schedule, run.progress)

    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        traced = OUTLINE.targets(example)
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
        given = outline.bounds, (x, y), click, adding
        piece = _area(self.using(run, lambda net: outlining.correction(net, canvas, *given)))
        return _within(image, area.union(piece) if adding else area.difference(piece))


def _area(patch: Patch) -> shapely.Geometry:
    traced = from_mask(patch.values, Box(*patch.box), tolerance=_TOLERANCE)
    return to_geometry(traced) if traced else shapely.Polygon()


def _within(image: Mammogram, area: shapely.Geometry) -> Outline:
    outline = from_geometry(area.intersection(shapely.box(*image.box)))
    if outline is None:
        raise Refusal("Nothing of the outline would be left.")
    return outline
