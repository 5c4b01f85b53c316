"""Steps that run a file of the user's: an ONNX network, a torch module, or any step in Python."""

from mammoviewer.domain import study_result
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import Step
from mammoviewer.models.tasks import TASKS

ONNX = "onnx"
TORCH = "torch"
PYTHON = "python"
STUDY = "study"
"""The input step that gives a network all views at once."""
WEIGHTS, TUNE = "weights", "tune"

_TASKS = tuple(task for task in TASKS if task != study_result.TASK)
_PACKAGE = "mammoviewer.models.own_networks."
_ONNX = (Parameter("file", "", help="The .onnx file, absolute or relative to the recipe."),)
_CODE = (
    Parameter("file", "", help="The .py file, absolute or relative to the recipe."),
    Parameter("name", "build", help="The function or class in it. Unknown keys go to that."),
)
_TORCH = (*_CODE, Parameter(WEIGHTS, "", help="A state dict, as .safetensors, .pt or .ckpt."))
_TENSOR = (
    Parameter("size", 224, 8, 4096, help="The input's side, where the network leaves it open."),
    Parameter("height", 0, 0, 4096, help="Its rows, if they are not `size`."),
    Parameter("width", 0, 0, 4096, help="Its columns, if they are not `size`."),
    Parameter("channels", 1, 1, 3, help="How often the greys are repeated."),
    Parameter(
        "fit",
        "stretch",
        choices=("stretch", "pad", "centre"),
        help="`pad` keeps the aspect and adds black below and opposite the chest wall.",
    ),
    Parameter("normalise", "none", choices=("none", "imagenet", "standard")),
    Parameter("white", 1.0, 1e-6, 1e6, help="Greys run from 0 to this."),
    Parameter("mean", 0.0, -1e6, 1e6, help="Then this is subtracted,"),
    Parameter("std", 1.0, 1e-6, 1e6, help="and they are divided by this."),
)
_WHOLE_MODEL = (
    Parameter("crop", "breast", choices=("breast", "none"), help="Of a whole image."),
    Parameter("background", "black", choices=("black", "kept"), help="Outside the breast."),
    Parameter(
        "mirror",
        "left",
        choices=("left", "right", "none"),
        help="Where the chest wall is put. `none` leaves the pixels as they are stored.",
    ),
    Parameter("output", "logits", choices=("logits", "probabilities")),
    Parameter("heat_map", False, help="A classifier's second output is a map to draw."),
    Parameter(
        "boxes",
        "corners",
        choices=("corners", "yolo"),
        help="A detector's boxes: rows of x0, y0, x1, y1, score, or YOLO's raw columns.",
    ),
    Parameter("cut_off", 0.2, 0, 1, help="The least score of a mark that is shown by default."),
)
_TRAINING = (
    Parameter(TUNE, False, help="`train` starts from the weights, instead of only packing them."),
    Parameter("epochs", 20, 1, 10_000, help="Passes over the data."),
    Parameter("batch", 16, 2, 1024, help="Cases in a step."),
    Parameter("rate", 1e-3, 1e-7, 1, help="AdamW's highest learning rate."),
)
VIEWS = (
    Parameter("views", " ".join(STANDARD_VIEWS), help="In the network's order."),
    Parameter(
        "layout",
        "axis",
        choices=("axis", "channels", "batch", "inputs"),
        help="The views are an axis after the batch, the channels, the batch, or an input each.",
    ),
    Parameter(
        "missing",
        "refuse",
        choices=("refuse", "blank", "other-side"),
        help="What stands in for a view that the study lacks.",
    ),
)

STEPS: tuple[Step, ...] = (
    Step(
        "features",
        ONNX,
        "The output of your ONNX network",
        _PACKAGE + "onnx_network:features",
        (*_ONNX, *_TENSOR),
    ),
    Step(
        "features",
        TORCH,
        "The output of your torch module",
        _PACKAGE + "torch_network:features",
        (*_TORCH, *_TENSOR),
        open_parameters=True,
        files=("file", WEIGHTS),
    ),
    Step(
        "network",
        ONNX,
        "Your own ONNX network",
        _PACKAGE + "onnx_network:OnnxLearner",
        (*_ONNX, *_TENSOR, *_WHOLE_MODEL),
        tasks=_TASKS,
        pretrained=True,
    ),
    Step(
        "network",
        TORCH,
        "Your own torch module",
        _PACKAGE + "torch_network:TorchLearner",
        (*_TORCH, *_TENSOR, *_WHOLE_MODEL, *_TRAINING),
        tasks=_TASKS,
        open_parameters=True,
        fine_tunes=True,
        files=("file", WEIGHTS),
    ),
    *(
        Step(stage, PYTHON, "Your own, from a .py file", "", _CODE, open_parameters=True)
        for stage in ("features", "reduce", "select", "classify")
    ),
    Step(
        "network",
        PYTHON,
        "Your own Learner, from a .py file",
        "",
        (*_CODE, Parameter("pretrained", False, help="It predicts without training.")),
        tasks=_TASKS,
        open_parameters=True,
    ),
)
