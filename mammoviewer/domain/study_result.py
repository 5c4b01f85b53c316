"""What the shipped models say of a whole study. Each of its images holds a copy."""

from dataclasses import dataclass

from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.serial import from_plain, to_plain

MODEL, TASK = "breast-suspicion", "suspicion"
MASSES, CALCIFICATIONS, DENSITY = "mass-detector", "calcification-detector", "breast-density"
PARTS = (MASSES, CALCIFICATIONS, DENSITY)
"""The models that it rests on. Their results for each view are stored beside it."""
DENSE_SHARE = "dense_share"
"""The key in a density prediction's `details`: the dense part of the view's breast, 0 to 1."""
_KEY = "study"


@dataclass(frozen=True)
class BreastResult:
    """One breast, from all its searched views."""

    side: str
    """`L` or `R`; empty for images that do not say."""
    suspicion: float | None = None
    density: str = ""
    """`a` to `d`."""
    dense_share: float | None = None
    basis: str = ""
    """What the suspicion mainly rests on, such as `A mass in both views`."""
    reason: str = ""
    """Why a value is missing, or which of its views were not searched. Empty if all is well."""


@dataclass(frozen=True)
class StudyResult:
    """A study's result, as one of its images holds it."""

    breasts: tuple[BreastResult, ...]
    """The right one first."""
    calibration: str
    """What a suspicion means, in a sentence."""
    not_searched: str = ""
    """Why this image was not searched, or not for everything."""

    def breast(self, side: str | None) -> BreastResult | None:
        """`side` is `L` or `R`, or the word."""
        letter = (side or "")[:1].upper()
        return next((each for each in self.breasts if each.side == letter), None)

    def details(self) -> dict[str, object]:
        """For a Prediction of TASK, whose score is the suspicion of its image's breast."""
        return {_KEY: to_plain(self)}

    @staticmethod
    def of(prediction: Prediction) -> "StudyResult | None":
        held = prediction.details.get(_KEY) if prediction.task == TASK else None
        return from_plain(held, StudyResult) if held else None
