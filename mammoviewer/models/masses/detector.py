"""The detector as a model."""

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.networks.masses.detecting import detect
from mammoviewer.methods.networks.masses.detector import Detector, train_detector
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.examples import Example
from mammoviewer.models.masses.base import MassLearner
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.detect import DETECT


class DetectLearner(MassLearner):
    """Marks masses in a whole image."""

    architecture = Detector
    train = staticmethod(train_detector)

    def masses_of(self, example: Example, image: Mammogram) -> list[Finding]:
        return DETECT.targets(example)

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        canvas = canvas_of(image)
        heat, peaks = self.using(run, lambda network: detect(network, canvas, run.progress))
        marks = tuple(Mark(*peak) for peak in peaks.tolist())
        return Prediction(
            self.recipe.name,
            self.task,
            score=marks[0].score if marks else 0.0,
            label="highest mark",
            maps=(Map("Heat map of masses", Box(*heat.box), heat.values),),
            marks=marks,
            notes=("It knows masses only. No marks does not mean normal.",),
        )
