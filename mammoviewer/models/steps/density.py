"""The step that judges a breast's density."""

from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import COMPARE_VIEWS, Step

STEPS: tuple[Step, ...] = (
    Step(
        "network",
        "breast-density",
        "Breast density",
        "mammoviewer.models.density:DensityLearner",
        (
            Parameter("penalty", 6.0, 0.001, 1000, help="The ridge penalty; more is smoother."),
            Parameter("styles", 2, 0, 16, help="Restyled copies of each image to train on."),
            Parameter(COMPARE_VIEWS, False, help="Give one answer a breast, from all its views."),
        ),
        tasks=("density",),
    ),
)
