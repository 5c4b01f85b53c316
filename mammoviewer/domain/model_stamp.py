"""What a stored result records of its run, for an export that has no model at hand."""

from dataclasses import dataclass, replace

from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.serial import from_plain, to_plain

_KEY = "stamp"


@dataclass(frozen=True)
class ModelStamp:
    """The model and the view that a study's result, or a part of it, was made with."""

    version: str = ""
    cut_off: float = 0.0
    """The least score of a mark that is shown by default."""
    view: str = ""
    """The image's label then, such as `RCC`."""
    asked: bool = True
    """False if the model ran only as a part of the study's result."""

    def on(self, prediction: Prediction) -> Prediction:
        return replace(prediction, details={**prediction.details, _KEY: to_plain(self)})

    @staticmethod
    def of(prediction: Prediction) -> "ModelStamp":
        return from_plain(prediction.details.get(_KEY, {}), ModelStamp)
