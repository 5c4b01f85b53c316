"""What a mass detector's result keeps of each mark, so that views compare without pixels."""

from dataclasses import dataclass, replace

from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.imaging.header import Header
from mammoviewer.methods.mass_views import Candidate, SearchedView

_KEY = "evidence"


@dataclass(frozen=True)
class MassEvidence:
    """Its tuples are in the order of the marks."""

    candidates: tuple[Candidate, ...]
    guessed_mm: float | None
    in_breast: tuple[float, ...] = ()
    """Each mark's logit, given the breast's other views but not the other breast."""

    def view(self, header: Header) -> SearchedView:
        return SearchedView(header.side, header.view, self.candidates, self.guessed_mm)

    def on(self, prediction: Prediction) -> Prediction:
        return replace(prediction, details={**prediction.details, _KEY: to_plain(self)})

    @staticmethod
    def of(prediction: Prediction) -> "MassEvidence":
        return from_plain(prediction.details[_KEY], MassEvidence)
