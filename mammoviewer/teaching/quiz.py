"""A quiz on a project's truth.

Each attempt is a reader with the role `learner`, whose readings the store shows to nobody else.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import fmean

from mammoviewer.domain.finding import Finding, Kind, Pathology, new_id
from mammoviewer.domain.matching import LEAST_DICE, dice, has_area, likeness, match
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.domain.study import Study
from mammoviewer.errors import UserError
from mammoviewer.imaging.header import Header
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query, Show
from mammoviewer.times import now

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
    """One learner's quiz."""

    learner: Reader
    started: str
    truth: Reader
    cases: tuple[Study, ...]
    """Each with only those of its images that the truth had read."""


@dataclass
class MarkedCase:
    """The learner's answer to one case, compared with the truth."""

    rating: str = ""
    lesions: int = 0
    missed: list[tuple[int, Finding]] = field(default_factory=list)
    false_marks: int = 0
    dice: list[float] = field(default_factory=list)
    malignant: bool | None = False
    """None if that is not known."""
    classes: list[bool] = field(default_factory=list)
    """For each hit to which both have given a class, one of them an own one: whether they agree."""
    anatomy_dice: list[float] = field(default_factory=list)
    """For each outline of anatomy whose class the truth has too. One that meets none has 0."""

    @property
    def found(self) -> int:
        return self.lesions - len(self.missed)


@dataclass(frozen=True)
class QuizResult:
    """An attempt's answered cases and their totals."""

    attempt: Attempt
    cases: dict[int, MarkedCase]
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

    @property
    def classes(self) -> list[bool]:
        return [right for case in self.cases.values() for right in case.classes]

    @property
    def anatomy_dice(self) -> float | None:
        overlaps = [overlap for case in self.cases.values() for overlap in case.anatomy_dice]
        return fmean(overlaps) if overlaps else None

    @property
    def next_case(self) -> int | None:
        """The number of the first unanswered case."""
        return next((n for n in range(len(self.attempt.cases)) if n not in self.cases), None)

    def figures(self) -> dict[str, str]:
        def rated_high(malignant: bool) -> str:
            ratings = [c.rating for c in self.cases.values() if c.malignant is malignant]
            return f"{sum(rating >= '4' for rating in ratings)} of {len(ratings)}"

        answered = len(self.cases)
        share = f"{self.found / self.lesions:.0%} " if self.lesions else ""
        a_case = f" ({self.false_marks / answered:.2f} a case)" if answered else ""
        figures = {
            "Cases": f"{answered} of {len(self.attempt.cases)}",
            "Sensitivity": f"{share}({self.found} of {self.lesions} lesions)",
            "False marks": f"{self.false_marks}{a_case}",
            "Mean Dice": "-" if self.dice is None else f"{self.dice:.2f}",
            "Cancers rated 4 or 5": rated_high(True),
            "Others rated 4 or 5": rated_high(False),
        }
        if self.classes:
            figures["Right class"] = f"{sum(self.classes)} of {len(self.classes)}"
        if self.anatomy_dice is not None:
            figures["Anatomy's Dice"] = f"{self.anatomy_dice:.2f}"
        return figures


def truth_readers(project: Project) -> list[Reader]:
    """The readers who can serve as the truth, the most authoritative first."""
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
    cases: list[Study] = []
    seen: set[int] = set()
    while len(cases) < count and any(pools):
        pool = rng.choice([pool for pool in pools if pool])
        while pool:
            record = project.images.get(pool.pop())
            if record is None or record.id in seen:
                continue
            study = project.studies.of(record)
            truths = [project.readings.truth(image_id, truth) for image_id in study.image_ids]
            if any(each.doubt for each in truths):
                continue
            readings = [each.reading for each in truths if each.reading]
            if pool is pools[1] and any(reading.lesions for reading in readings):
                continue
            seen.update(study.image_ids)
            # A finding without a place can be neither hit nor missed.
            if all(finding.outline for reading in readings for finding in reading.lesions):
                read = [r.image_id for r in readings if r.status is not Status.UNREAD]
                cases.append(replace(study, images=tuple(project.images.many(read))))
                break
    if not cases:
        raise UserError(f"{project.path}: {truth.name} has read no case that a quiz could mark")
    rng.shuffle(cases)
    attempt = Attempt(Reader(new_id(), name, Role.LEARNER), now(), truth, tuple(cases))
    image_ids = [case.image_ids for case in cases]
    stored = {"name": name, "started": attempt.started, "truth": truth.id, "cases": image_ids}
    project.records.put("quiz", attempt.learner.id, stored)
    return attempt


def attempts(project: Project, latest: int | None = None) -> list[Attempt]:
    """The stored attempts, oldest first, without images that have been removed since."""
    readers = {reader.id: reader for reader in project.readers.all()}
    found = []
    for key, data in list(project.records.all("quiz").items())[latest and -latest :]:
        remaining = filter(None, map(project.images.many, data["cases"]))
        cases = tuple(Study(tuple(images)) for images in remaining)
        learner = Reader(key, data["name"], Role.LEARNER)
        found.append(Attempt(learner, data["started"], readers[data["truth"]], cases))
    return found


def truth_of(project: Project, truth: Reader, image_id: int) -> Reading:
    """The reading that an image is marked against, even if it has come into doubt since."""
    return next(iter(project.readings.truth(image_id, truth).readings), Reading(image_id, truth))


def edit_refusal(case: Study, reading: Reading, edit: Edit) -> str | None:
    """Why the learner may not make this edit while this case is open, if they may not."""
    if reading.image_id not in case.image_ids:
        return "This image is no part of the question."
    if reading.summary.finished:
        return "This case has been answered, so its marks stay as they are."
    if edit.summary and edit.summary.finished:
        return "In a quiz, a case is finished by answering it in the Quiz panel."
    return None


def answer(project: Project, attempt: Attempt, case: Study, rating: str) -> None:
    """Finish the learner's reading of every view with this rating, which reveals the truth."""
    with project.transaction():
        for image in project.images.many(case.image_ids):
            reading = project.readings.get(image.id, attempt.learner)
            clear = not reading.lesions
            summary = replace(reading.summary, finished=True, clear=clear, assessment=rating)
            project.readings.apply(reading, Edit("Answer", summary=summary))


def result(project: Project, attempt: Attempt) -> QuizResult:
    """Mark an attempt against the truth as it is now."""
    marked = (mark_case(project, attempt, case) for case in attempt.cases)
    return QuizResult(attempt, {number: case for number, case in enumerate(marked) if case})


def mark_case(project: Project, attempt: Attempt, case: Study) -> MarkedCase | None:
    """Mark a case, if it is answered. A lesion seen in two views is found if marked in either."""
    marked = MarkedCase()
    sightings: dict[object, list[tuple[int, Finding, bool]]] = {}
    for image in project.images.many(case.image_ids):
        own_reading = project.readings.get(image.id, attempt.learner)
        if not own_reading.summary.finished:
            return None
        marked.rating = own_reading.summary.assessment
        true_reading, header = truth_of(project, attempt.truth, image.id), image.header
        truths = true_reading.lesions
        marks = [finding for finding in own_reading.lesions if finding.outline]
        marked.anatomy_dice += _anatomy_overlaps(own_reading, true_reading)
        marked.false_marks += sum(not any(_hits(m, t, header) for t in truths) for m in marks)
        for truth in truths:
            hit = any(_hits(mark, truth, header) for mark in marks)
            key = truth.lesion or (image.id, truth.id)
            sightings.setdefault(key, []).append((image.id, truth, hit))
        for own, true in match([marks, truths], header):
            if not (own and true and _hits(own, true, header)):
                continue
            if own.outline and true.outline and has_area(own) and has_area(true):
                marked.dice.append(dice(own.outline, true.outline))
            if (own.label or true.label) and Kind.UNSPECIFIED not in (own.kind, true.kind):
                marked.classes.append(_is_right_class(own, true))
    marked.lesions = len(sightings)
    marked.missed = [views[0][:2] for views in sightings.values() if not any(v[2] for v in views)]
    pathologies = {truth.pathology for views in sightings.values() for _, truth, _ in views}
    if pathologies - {Pathology.BENIGN}:
        marked.malignant = True if Pathology.MALIGNANT in pathologies else None
    return marked


def _is_right_class(mark: Finding, truth: Finding) -> bool:
    """A truth that says only `mass` is met by any own class that counts as a mass."""
    return mark.label == truth.label if truth.label else mark.kind is truth.kind


def _anatomy_overlaps(own: Reading, truth: Reading) -> Iterator[float]:
    for mark in filter(has_area, own.anatomy):
        same = (f for f in truth.anatomy if (f.label, f.frame) == (mark.label, mark.frame))
        if mark.outline and (true := [f.outline for f in same if f.outline and has_area(f)]):
            yield max(dice(mark.outline, outline) for outline in true)


def _hits(mark: Finding, truth: Finding, header: Header) -> bool:
    if mark.outline is None or truth.outline is None:
        return False
    alike = likeness(mark, truth, header)
    own, true = (max(o.bounds.width, o.bounds.height) for o in (mark.outline, truth.outline))
    return alike >= LEAST_DICE or (alike > 0 and own <= max(true, _LOOSE_MARK * max(header.shape)))
