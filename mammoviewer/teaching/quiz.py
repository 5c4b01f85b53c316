"""A quiz on a project's truth.

Each attempt is a reader with the role `learner`, whose readings the store shows to nobody else.
"""

import datetime
import random
from dataclasses import dataclass, field
from statistics import fmean

from mammoviewer.domain.finding import Finding, Pathology, new_id
from mammoviewer.domain.matching import LEAST_DICE, dice, has_area, likeness, match
from mammoviewer.domain.reading import Reader, Reading, Role, Status
from mammoviewer.errors import UserError
from mammoviewer.imaging.header import Header
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query, Show

RATINGS = {
    "1": "Negative",
    "2": "Benign",
    "3": "Probably benign",
    "4": "Suspicious",
    "5": "Highly suggestive of malignancy",
}
_LOOSE_MARK = 1 / 8
"""Of the image's longer side: about 3 cm. A wider mark must fit the lesion to count."""


@dataclass(frozen=True)
class Attempt:
    learner: Reader
    started: str
    truth: Reader
    cases: tuple[tuple[int, ...], ...]
    """The image ids of each case."""


@dataclass
class Marking:
    """How one case went."""

    image_ids: tuple[int, ...]
    rating: str = ""
    lesions: int = 0
    missed: list[tuple[int, Finding]] = field(default_factory=list)
    false_marks: int = 0
    dice: list[float] = field(default_factory=list)
    malignant: bool | None = False
    """None if that is not known."""

    @property
    def found(self) -> int:
        return self.lesions - len(self.missed)


@dataclass(frozen=True)
class Result:
    attempt: Attempt
    cases: dict[int, Marking]
    """The answered cases, by their number from 0."""

    @property
    def lesions(self) -> int:
        return sum(case.lesions for case in self.cases.values())

    @property
    def found(self) -> int:
        return sum(case.found for case in self.cases.values())

    @property
    def false_marks(self) -> int:
        return sum(case.false_marks for case in self.cases.values())

    @property
    def dice(self) -> float | None:
        overlaps = [overlap for case in self.cases.values() for overlap in case.dice]
        return fmean(overlaps) if overlaps else None

    def figures(self) -> dict[str, str]:
        def rated_high(malignant: bool) -> str:
            ratings = [c.rating for c in self.cases.values() if c.malignant is malignant]
            return f"{sum(rating >= '4' for rating in ratings)} of {len(ratings)}"

        answered = len(self.cases)
        share = f"{self.found / self.lesions:.0%} " if self.lesions else ""
        a_case = f" ({self.false_marks / answered:.2f} a case)" if answered else ""
        return {
            "Cases": f"{answered} of {len(self.attempt.cases)}",
            "Sensitivity": f"{share}({self.found} of {self.lesions} lesions)",
            "False marks": f"{self.false_marks}{a_case}",
            "Mean Dice": "-" if self.dice is None else f"{self.dice:.2f}",
            "Cancers rated 4 or 5": rated_high(True),
            "Others rated 4 or 5": rated_high(False),
        }


def truth_readers(project: Project) -> list[Reader]:
    """Those who have read something, the most authoritative first."""
    listing = Listing(project, Query())
    readers = [reader for reader in project.readers.all() if listing.tally(reader).read]
    return sorted(readers, key=lambda r: (Role.CONSENSUS, Role.TRUTH, Role.PERSON).index(r.role))


def start(
    project: Project, name: str, truth: Reader, count: int, seed: int | None = None
) -> Attempt:
    """Draw up to `count` cases, each as likely to have a finding as not while both kinds last."""
    rng = random.Random(seed)
    pools = [
        Listing(project, Query(reader=truth, show=show)).ids.tolist()
        for show in (Show.FINDINGS, Show.CLEAR)
    ]
    for pool in pools:
        rng.shuffle(pool)
    cases: list[tuple[int, ...]] = []
    seen: set[int] = set()
    while len(cases) < count and any(pools):
        pool = rng.choice([pool for pool in pools if pool])
        while pool:
            record = project.images.get(pool.pop())
            if record is None or record.id in seen:
                continue
            images = project.studies.of(record).images
            truths = [project.readings.truth(image.id, truth) for image in images]
            if any(each.doubt for each in truths):
                continue
            readings = [each.reading for each in truths if each.reading]
            if pool is pools[1] and any(reading.findings for reading in readings):
                continue
            seen.update(image.id for image in images)
            # A finding without a place can be neither hit nor missed.
            if all(finding.outline for reading in readings for finding in reading.findings):
                cases.append(tuple(r.image_id for r in readings if r.status is not Status.UNREAD))
                break
    if not cases:
        raise UserError(f"{project.path}: {truth.name} has read no case that a quiz could mark")
    rng.shuffle(cases)
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    attempt = Attempt(Reader(new_id(), name, Role.LEARNER), now, truth, tuple(cases))
    stored = {"name": name, "started": now, "truth": truth.id, "cases": cases}
    project.records.put("quiz", attempt.learner.id, stored)
    return attempt


def attempts(project: Project, latest: int | None = None) -> list[Attempt]:
    """Oldest first, without images that have been removed since."""
    readers = {reader.id: reader for reader in project.readers.all()}
    found = []
    for key, data in list(project.records.all("quiz").items())[latest and -latest :]:
        cases = [tuple(image.id for image in project.images.many(case)) for case in data["cases"]]
        learner = Reader(key, data["name"], Role.LEARNER)
        found.append(
            Attempt(learner, data["started"], readers[data["truth"]], tuple(filter(None, cases)))
        )
    return found


def truth_of(project: Project, truth: Reader, image_id: int) -> Reading:
    """Also if it is in doubt by now, since an attempt is marked against what it was set on."""
    return next(iter(project.readings.truth(image_id, truth).readings), Reading(image_id, truth))


def result(project: Project, attempt: Attempt) -> Result:
    marked = (mark_case(project, attempt, case) for case in attempt.cases)
    return Result(attempt, {number: case for number, case in enumerate(marked) if case})


def mark_case(project: Project, attempt: Attempt, image_ids: tuple[int, ...]) -> Marking | None:
    """None until the case is answered. A lesion seen in two views is found if marked in either."""
    marking = Marking(image_ids)
    sightings: dict[object, list[tuple[int, Finding, bool]]] = {}
    for image in project.images.many(image_ids):
        answer = project.readings.get(image.id, attempt.learner)
        if not answer.summary.finished:
            return None
        marking.rating = answer.summary.assessment
        truths, header = truth_of(project, attempt.truth, image.id).findings, image.header
        marks = [finding for finding in answer.findings if finding.outline]
        marking.false_marks += sum(not any(_hits(m, t, header) for t in truths) for m in marks)
        for truth in truths:
            hit = any(_hits(mark, truth, header) for mark in marks)
            key = truth.lesion or (image.id, truth.id)
            sightings.setdefault(key, []).append((image.id, truth, hit))
        for own, true in match([marks, truths], header):
            outlined = (
                own and true and has_area(own) and has_area(true) and _hits(own, true, header)
            )
            if outlined and own and own.outline and true and true.outline:
                marking.dice.append(dice(own.outline, true.outline))
    marking.lesions = len(sightings)
    marking.missed = [views[0][:2] for views in sightings.values() if not any(v[2] for v in views)]
    said = {truth.pathology for views in sightings.values() for _, truth, _ in views}
    if said - {Pathology.BENIGN}:
        marking.malignant = True if Pathology.MALIGNANT in said else None
    return marking


def _hits(mark: Finding, truth: Finding, header: Header) -> bool:
    if mark.outline is None or truth.outline is None:
        return False
    alike = likeness(mark, truth, header)
    own, true = (max(o.bounds.width, o.bounds.height) for o in (mark.outline, truth.outline))
    return alike >= LEAST_DICE or (alike > 0 and own <= max(true, _LOOSE_MARK * max(header.shape)))
