"""Steps that go from pixels to an answer by themselves."""

from mammoviewer.methods.networks import sampling
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.describers import ONNX_INPUT
from mammoviewer.models.steps.estimators import parameters_of
from mammoviewer.models.steps.step import Step
from mammoviewer.models.tasks import CASE_TASKS, TASKS

_SAMPLES = Parameter(
    "samples", 6000, 100, 1_000_000, help="The most windows to train on, from all images together."
)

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
    Step(
        "network",
        "onnx",
        "Your own trained network",
        "mammoviewer.models.onnx_network:OnnxLearner",
        (*ONNX_INPUT, Parameter("output", "logits", choices=("logits", "probabilities"))),
        tasks=tuple(task for task in CASE_TASKS if TASKS[task].classes),
        pretrained=True,
    ),
)
