"""Steps that turn an image into a row of features."""

from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.features import fourier, haralick
from mammoviewer.methods.features.information_sets import KINDS
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.models.steps.own import STUDY, VIEWS
from mammoviewer.models.steps.step import Step

_SCALE = Parameter(
    "mm_per_pixel", 0.4, 0.05, 4.0, help="Every image is brought to this pixel size."
)
_NORMAL = Parameter(
    "normal",
    "clear",
    choices=("clear", "unmarked"),
    help="Normal examples come from clear images only, or also from beside the findings.",
)
_MARGIN = Parameter("margin", 0.2, 0.0, 2.0, help="Added on each side, as a share of the size.")
_BACKBONE = (
    Parameter("backbone", "resnet18", choices=("resnet18", "vgg16", "alexnet", "googlenet")),
    Parameter("layer", "", help="The layer that is tapped; empty for the last feature maps."),
    Parameter("size", 224, 64, 1024, help="The side to which the input is resized."),
)
_FEATURES = "mammoviewer.models.pipeline.features:"
_DEEP = "mammoviewer.models.pipeline.deep_features:"

STEPS: tuple[Step, ...] = (
    Step("input", "roi", "A finding and its surroundings", "", (_SCALE, _MARGIN, _NORMAL)),
    Step(
        "input",
        "window",
        "A square of fixed size, which also slides over the breast",
        "",
        (_SCALE, Parameter("size_mm", 24.0, 4.0, 100.0, help="The square's side."), _NORMAL),
    ),
    Step("input", "image", "The whole breast", "", (_SCALE,)),
    Step("input", STUDY, "Several views at once", "", (_SCALE, *VIEWS), needs=("network",)),
    *(
        Step("enhance", name, each.title, "", each.parameters, finds_parameters=True)
        for name, each in ENHANCERS.items()
    ),
    *(Step("segment", name, each.title, "", each.parameters) for name, each in THRESHOLDS.items()),
    Step("features", "nine", "Nine features of a mass", _FEATURES + "nine", needs=("segment",)),
    Step(
        "features",
        "fourier",
        "Fourier descriptors of the boundary",
        _FEATURES + "fourier",
        fourier.PARAMETERS,
        needs=("segment",),
    ),
    Step(
        "features", "haralick", "78 texture features", _FEATURES + "haralick", haralick.PARAMETERS
    ),
    Step(
        "features",
        "information-set",
        "A HanmanNet's information values",
        _DEEP + "information_set",
        (Parameter("kind", "1r", choices=tuple(KINDS)), *_BACKBONE),
        paired=True,
    ),
    Step("features", "backbone", "A backbone's mean feature maps", _DEEP + "backbone", _BACKBONE),
)
