"""Steps that go from pixels to an answer by themselves."""

from mammoviewer.domain import study_result
from mammoviewer.methods.networks import sampling
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.estimators import parameters_of
from mammoviewer.models.steps.step import COMPARE_VIEWS, Step

OUTLINER, SCORER, DETECTOR = "mass-outliner", "mass-malignancy", "mass-detector"
_SCHEDULES = {
    OUTLINER: (130.0, 12.0, 64, 2e-3, 2e-3),
    SCORER: (8.0, 3.0, 24, 1e-3, 4e-4),
    DETECTOR: (22.0, 3.0, 16, 1e-3, 1e-3),
}
_SAMPLES = Parameter(
    "samples", 6000, 100, 1_000_000, help="The most windows to train on, from all images together."
)
_COMPARE = Parameter(
    COMPARE_VIEWS, False, help="Look closer at each mark, and weigh it against the other views."
)


def _mass_step(name: str, title: str, learner: str, task: str, *own: Parameter) -> Step:
    epochs, fine_epochs, batch, rate, adapter_rate = _SCHEDULES[name]
    parameters = (
        Parameter("epochs", epochs, 0.01, 2000, help="Passes over the data, from the start."),
        Parameter("fine_epochs", fine_epochs, 0.01, 2000, help="Passes when fine-tuning."),
        Parameter("batch", batch, 2, 512, help="Crops in a step; a quarter when fine-tuning."),
        Parameter("rate", rate, 1e-6, 0.1, help="The highest learning rate of the new layers."),
        Parameter("adapter_rate", adapter_rate, 0.0, 0.1, help="The same for pretrained ones."),
        *own,
    )
    target = f"mammoviewer.models.masses.{learner}"
    return Step("network", name, title, target, parameters, tasks=(task,), fine_tunes=True)


STEPS: tuple[Step, ...] = (
    *(
        Step(
            "network",
            name,
            title,
            "mammoviewer.models.pixels:PixelLearner",
            (*sampling.PARAMETERS, _SAMPLES, *parameters_of("network", name)),
            tasks=("pixels",),
        )
        for name, title in (("rank-r", "Rank-R FNN"), ("small-cnn", "Small CNN"))
    ),
    _mass_step(OUTLINER, "Mass outliner", "outliner:OutlineLearner", "outline"),
    _mass_step(SCORER, "Malignancy of a mass", "scorer:MalignancyLearner", "malignancy"),
    _mass_step(DETECTOR, "Mass detector", "detector:DetectLearner", "detect", _COMPARE),
    Step(
        "network",
        study_result.MODEL,
        "Suspicion of a breast",
        "mammoviewer.models.assessing:SuspicionLearner",
        tasks=(study_result.TASK,),
        pretrained=True,
    ),
)
