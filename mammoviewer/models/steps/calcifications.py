"""The step that finds clusters of calcifications."""

from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import Step

STEPS: tuple[Step, ...] = (
    Step(
        "network",
        CALCIFICATIONS,
        "Calcification detector",
        "mammoviewer.models.calcifications:CalcificationLearner",
        (
            Parameter(
                "spread", 0.5, 0.01, 10, help="How far training may move the score's weights."
            ),
        ),
        tasks=("calcifications",),
        fine_tunes=True,
    ),
)
