"""A study's result as a reader is told it: its lesions by name, and each breast in words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import BreastResult
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.words import counted

_BREASTS = {"R": "Right breast", "L": "Left breast", "": "Side unknown"}


class StudyMark(NamedTuple):
    """One mark of a study's result."""

    name: str
    """Such as `Mass 1`. The marks of a pair share it, and it is the same at any sensitivity."""
    record: ImageRecord
    stored: StoredPrediction
    mark: Mark

    @property
    def view(self) -> str:
        return self.record.header.label or "Image"


def study_marks(study: Study, results: Sequence[StoredPrediction]) -> list[StudyMark]:
    """Masses and then clusters, the best first, with the marks of a pair together."""
    records = {record.id: record for record in study.images}
    lesions: dict[object, list[StudyMark]] = defaultdict(list)
    for stored in results:
        for place, mark in enumerate(stored.prediction.marks):
            noun = "Cluster" if mark.kind is Kind.CALCIFICATION else mark.kind.capitalize()
            key = stored.prediction.model, mark.pair or (stored.image_id, place)
            lesions[key].append(StudyMark(noun, records[stored.image_id], stored, mark))

    def rank(lesion: list[StudyMark]) -> tuple[bool, float]:
        return lesion[0].mark.kind is not Kind.MASS, -max(each.mark.score for each in lesion)

    named, counts = [], defaultdict[str, int](int)
    for lesion in sorted(lesions.values(), key=rank):
        counts[noun := lesion[0].name] += 1
        in_order = sorted(lesion, key=lambda each: each.view)
        named += [each._replace(name=f"{noun} {counts[noun]}") for each in in_order]
    return named


def cluster_size(mark: Mark) -> str:
    """Such as `12 particles in 8 mm`. Empty for a mark that has none."""
    extent = "" if mark.extent_mm is None else f" in {max(mark.extent_mm, 1):.0f} mm"
    return counted(len(mark.particles), "particle") + extent if mark.particles else ""


def breast_name(breast: BreastResult) -> str:
    return _BREASTS.get(breast.side, breast.side)


def breast_values(breast: BreastResult) -> str:
    """Such as `suspicion 0.82, density c`."""
    suspicion = "no result" if breast.suspicion is None else f"suspicion {breast.suspicion:.2f}"
    return suspicion + (breast.density and f", density {breast.density}")


def breast_details(breast: BreastResult) -> str:
    """What its suspicion rests on, how much of it is dense, and what is missing."""
    share = "" if breast.dense_share is None else f"Dense area {breast.dense_share:.0%}"
    parts = breast.basis, share, breast.reason
    return " ".join(part.removesuffix(".") + "." for part in parts if part)
