"""The three mass networks as steps of a recipe."""

from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import Step

OUTLINER, SCORER, DETECTOR = "mass-outliner", "mass-malignancy", "mass-detector"


def _schedule(
    epochs: float, batch: int, rate: float, adapter_rate: float, fine_epochs: float
) -> tuple[Parameter, ...]:
    return (
        Parameter("epochs", epochs, 0.01, 2000, help="Passes over the data, from the start."),
        Parameter("fine_epochs", fine_epochs, 0.01, 2000, help="Passes when fine-tuning."),
        Parameter("batch", batch, 2, 512, help="Crops in a step; a quarter when fine-tuning."),
        Parameter("rate", rate, 1e-6, 0.1, help="The highest learning rate of the new layers."),
        Parameter("adapter_rate", adapter_rate, 0.0, 0.1, help="The same for pretrained ones."),
    )


STEPS = tuple(
    Step(
        "network",
        name,
        title,
        f"mammoviewer.models.masses.{target}",
        parameters,
        tasks=(task,),
        fine_tunes=True,
    )
    for name, title, target, task, parameters in (
        (
            OUTLINER,
            "Mass outliner",
            "outliner:OutlineLearner",
            "outline",
            _schedule(130.0, 64, 2e-3, 2e-3, 12.0),
        ),
        (
            SCORER,
            "Malignancy of a mass",
            "scorer:MalignancyLearner",
            "malignancy",
            _schedule(8.0, 24, 1e-3, 4e-4, 3.0),
        ),
        (
            DETECTOR,
            "Mass detector",
            "detector:DetectLearner",
            "detect",
            _schedule(22.0, 16, 1e-3, 1e-3, 3.0),
        ),
    )
)
