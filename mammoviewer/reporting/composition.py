"""Each breast's composition, and where it came from: the reader, a prior's report or a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.domain.study_result import DENSE_SHARE, DENSITY
from mammoviewer.project.predictions import StoredPrediction


class Source(StrEnum):
    """Who said what a composition is."""

    READER = ""
    PRIOR = "prior"
    MODEL = "model"


@dataclass(frozen=True)
class Composition:
    """One breast's composition, `a` to `d`."""

    value: str
    source: Source = Source.READER
    origin: str = ""
    """The prior's date, or the model's name."""

    @property
    def sentence(self) -> str:
        """What a report says of its source."""
        return {
            Source.READER: "",
            Source.PRIOR: f"Taken from the signed report on the study of {self.origin}",
            Source.MODEL: f"Proposed by a model ({self.origin}), accepted by the reader",
        }[self.source]

    def entries(self, side: str) -> dict[str, str]:
        source = {f"{side} composition source": f"{self.source} {self.origin}"}
        return {f"{side} composition": self.value} | (source if self.source else {})


def composition_in(report: Report, side: str) -> Composition | None:
    value = report[f"{side} composition"]
    source, _, origin = report[f"{side} composition source"].partition(" ")
    return Composition(value, Source(source), origin) if value else None


def own_compositions(report: Report, study: StudyReading) -> dict[str, Composition]:
    """By side: the report's entry, or else the densest that the reader gave the breast's images."""
    found = {}
    for side in study.study.sides:
        given = _densest(x.summary.density for record, x in study if record.header.side == side)
        if entered := composition_in(report, side):
            found[side] = entered
        elif given and not report.finished:
            found[side] = Composition(given)
    return found


def prior_compositions(reports: Iterable[tuple[Study, Report]]) -> dict[str, Composition]:
    """By side, from the first of these signed reports that has one.

    One that came from a model is passed over, as it would then pass for a person's.
    """
    found: dict[str, Composition] = {}
    for prior, report in reports:
        for side in "RL":
            if (signed := composition_in(report, side)) and signed.source is not Source.MODEL:
                found.setdefault(side, Composition(signed.value, Source.PRIOR, prior.date))
    return found


def model_compositions(
    results: Mapping[ImageRecord, Iterable[StoredPrediction]],
) -> dict[str, Composition]:
    """By side, the densest of the breast's views, by the first in `_precedence`."""
    found = {}
    for side in "RL":
        own = [
            stored
            for record, all_stored in results.items()
            for stored in all_stored
            if record.header.side == side and stored.prediction.task == "density"
            if not stored.finding_id and _densest([stored.prediction.label])
        ]
        if own:
            model = max(own, key=_precedence).prediction.model
            value = _densest(s.prediction.label for s in own if s.prediction.model == model)
            found[side] = Composition(value, Source.MODEL, model)
    return found


def overall_composition(values: Iterable[str]) -> str:
    """Where two breasts differ, BI-RADS gives the study the denser one's. Else it is empty."""
    stated = set(filter(None, values))
    return f"{_densest(stated)}, that of the denser breast" if len(stated) > 1 else ""


def _precedence(stored: StoredPrediction) -> tuple[bool, bool, str]:
    """The density recipe before the papers' methods, a user's before the shipped, the latest."""
    prediction = stored.prediction
    return DENSE_SHARE in prediction.details, prediction.model != DENSITY, stored.time


def _densest(values: Iterable[str]) -> str:
    """Terms that are not the lexicon's, such as `fatty`, do not count."""
    terms = map(birads().descriptors["composition"].term, values)
    return max((term.name for term in terms if term), default="")
