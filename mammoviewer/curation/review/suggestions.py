"""What the stored results suggest for an image, beyond what its truth says already."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from mammoviewer.curation.review.certainty import beyond, certainty
from mammoviewer.curation.review.classes import only_adds, with_class
from mammoviewer.curation.review.regions import HOT_FROM, regions_of
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.matching import dice
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.reading import NOBODY, Reading, Role, Status
from mammoviewer.domain.taken_marks import finding_at
from mammoviewer.domain.truth import Truth, has_given_lesions, is_read
from mammoviewer.imaging.standing import may_stand
from mammoviewer.models.model_file import USUAL_CUT_OFF, Card
from mammoviewer.models.own_values import FIELDS
from mammoviewer.models.tasks import NORMAL, Input, Output, find_task
from mammoviewer.models.tasks.classes import ABNORMAL
from mammoviewer.models.tasks.own import ATTRIBUTE, CLASS
from mammoviewer.project import verdicts
from mammoviewer.project.predictions import StoredPrediction, every_prediction, study_of
from mammoviewer.project.rejected_marks import RejectedMarks
from mammoviewer.project.results import staleness
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import ReviewVerdict, Verdicts

NEAR_MISS = 0.75
"""A mark below its cut-off is suggested from this share of it."""
_DIGITS = tuple("1234567890")
RecipeDigests = Callable[[str], str]
"""From a model's name to the digest of its recipe as it is now; empty where that is unknown."""


class Subject(StrEnum):
    """What a suggestion is about, in the order in which an image's are reviewed."""

    MARK = verdicts.MARK
    OUTLINE = "outline"
    FINDING = "finding"
    """The class of a finding."""
    DENSITY = "density"
    CELL = verdicts.CELL
    """Of one of the project's own columns."""
    IMAGE = "image"
    """The class of an unread image or study."""
    REST = "rest"
    """That a searched image has no lesion but those in its reading."""


@dataclass(frozen=True, eq=False)
class Suggestion:
    """One thing that a model says of an image, and that a reviewer may make a part of its truth."""

    image_id: int
    model: str
    task: str
    frame: int
    subject: Subject
    certainty: float
    finding_id: str = ""
    mark: Mark | None = None
    cut_off: float = 0.0
    outline: Outline | None = None
    label: str = ""
    chances: Mapping[str, float] = field(default_factory=dict)
    """The classes that the reviewer may choose among, with their probabilities."""
    study: tuple[int, ...] = ()
    """The ids of the views of which a study model says it."""
    skipped: bool = False

    @property
    def key(self) -> str:
        """Unique among its image's, and the same after another run that suggests the same."""
        if self.subject is Subject.REST:
            return self.subject
        place = f"{self.mark.x:.0f},{self.mark.y:.0f}" if self.mark else self.finding_id
        return f"{self.subject}/{self.frame}/{place}/{self.model}"

    @property
    def id(self) -> tuple[int, str]:
        return self.image_id, self.key

    @property
    def score(self) -> float | None:
        return self.mark.score if self.mark else self.chances.get(self.label)

    @property
    def class_keys(self) -> dict[str, str]:
        """By class, the digit that chooses it. One that is named by a digit has that digit."""
        free = (digit for digit in _DIGITS if digit not in self.chances)
        return {name: name if name in _DIGITS else next(free, "") for name in self.chances}

    @property
    def words(self) -> str:
        """Such as `Mass` or `Density: b`. A cell's may name the patient."""
        if self.mark:
            return "Lesion" if self.mark.kind == "unspecified" else self.mark.kind.capitalize()
        if self.task.startswith((COLUMN_PREFIX, ATTRIBUTE)) or self.subject is Subject.DENSITY:
            return f"{self.task.partition(':')[2] or 'Density'}: {self.label}"
        return self.label[:1].upper() + self.label[1:] + " study" * bool(self.study)


def reviewed_reading(truth: Truth) -> Reading | None:
    """The reading that a review changes, so that no second one puts the truth in doubt.

    None if the image is unread: the review then goes into the reviewer's own.
    """
    reading = truth.so_far().reading
    return truth.readings[0] if reading and is_read(reading) else None


class ImageSuggestions:
    """Works out the open suggestions of one image, as the project now is."""

    def __init__(
        self, project: Project, image_id: int, cards: Mapping[str, Card], digests: RecipeDigests
    ) -> None:
        self._project, self._image_id, self._cards = project, image_id, cards
        readings = project.readings.of_image(image_id)
        self.truth = project.readings.truth_among(readings).so_far()
        self._reading = reviewed_reading(self.truth) or Reading(image_id, NOBODY)
        self._done = any(r.summary.finished and r.reader.role is not Role.TRUTH for r in readings)
        self.results = self._results(maps=False)
        self.stale = [
            stored
            for stored in self.results
            if stored.prediction.is_of_other_network(digests(stored.prediction.model))
        ]
        """The results of a user's network that has been changed since."""

    def open(self, model: str = "") -> list[Suggestion]:
        """Of one model, or of all that somebody ran. An image whose truth is in doubt has none."""
        stale = {stored.key for stored in self.stale}
        chosen = [
            stored
            for stored in self.results
            if (stored.prediction.model == model if model else not stored.background)
            and stored.key not in stale
        ]
        found = [] if self.truth.doubt else [each for s in chosen for each in self._of(s)]
        given = Verdicts(self._project.database).of(self._image_id) if found else {}
        by_key = {}
        for suggestion in sorted(found, key=lambda each: -each.certainty):
            if (verdict := given.get(suggestion.key)) in (None, ReviewVerdict.SKIPPED):
                by_key[suggestion.key] = replace(suggestion, skipped=verdict is not None)
        order = list(Subject)
        return sorted(by_key.values(), key=lambda s: (order.index(s.subject), s.certainty))

    def _results(self, *, maps: bool) -> list[StoredPrediction]:
        """One that somebody asked for stands before its model's background result."""
        found = every_prediction(self._project.database, self._image_id, maps=maps)
        return list({s.key: s for s in sorted(found, key=lambda s: not s.background)}.values())

    @cached_property
    def _rejected(self) -> RejectedMarks:
        return RejectedMarks(self._project.database, self._image_id)

    def _of(self, stored: StoredPrediction) -> Iterator[Suggestion]:
        prediction, card = stored.prediction, self._cards.get(stored.prediction.model)
        task = find_task(prediction.task)
        if task is None or staleness(stored, self._reading.findings):
            return
        base = Suggestion(
            self._image_id, prediction.model, task.name, stored.frame, Subject.REST, 1.0
        )
        finding = self._reading.finding(stored.finding_id)
        slid = bool(card and card.recipe.unit == "window" and not finding)
        if task.output is Output.MARKS:
            usual = card.cut_off if card else USUAL_CUT_OFF
            cut_off = ModelStamp.of(prediction).cut_off or usual
            yield from self._marks(replace(base, cut_off=cut_off), prediction.marks)
        elif (task.output is Output.MAP or slid) and not self._done:
            maps = (s.prediction for s in self._results(maps=True) if s.key == stored.key)
            regions = tuple(region for each in maps for region in regions_of(each))
            yield from self._marks(replace(base, cut_off=HOT_FROM), regions)
        elif task.output is Output.OUTLINE and finding and prediction.tracings:
            yield from _outline(base, finding, prediction.tracings[0])
        elif task.output is Output.CLASS and not slid and prediction.label:
            of_study = Input.STUDY in (task.input, card and card.input)
            whole_study = of_study and stored.study and task.name != "density"
            asked = replace(
                base,
                certainty=certainty(prediction),
                finding_id=stored.finding_id,
                label=prediction.label,
                chances=prediction.probabilities,
            )
            yield from self._of_study(asked, stored) if whole_study else self._class(asked, finding)

    def _marks(self, base: Suggestion, marks: tuple[Mark, ...]) -> Iterator[Suggestion]:
        if self._done:
            return
        offered = [
            mark
            for mark in marks
            if mark.score >= NEAR_MISS * base.cut_off
            and not finding_at(self._reading, base.frame, mark)
            and not self._rejected.has(mark, base.frame)
        ]
        for mark in offered:
            sure = beyond(mark.score, base.cut_off)
            yield replace(base, subject=Subject.MARK, certainty=sure, mark=mark)
        if self._reading.status is not Status.CLEAR and not has_given_lesions(self._reading):
            below = (beyond(m.score, base.cut_off) for m in marks if m.score < base.cut_off)
            label = "no other lesion" if self._reading.lesions or offered else "no lesion"
            yield replace(base, certainty=min(below, default=1.0), label=label)

    def _class(self, asked: Suggestion, finding: Finding | None) -> Iterator[Suggestion]:
        reading = self._reading
        column = asked.task.removeprefix(COLUMN_PREFIX).casefold()
        if asked.task.startswith(COLUMN_PREFIX) and not self._is_our_field(column):
            cells = self._project.own_columns.of(self._image_id)
            rows = [cells.findings.get(finding.id, {})] if finding else cells.findings.values()
            given = {name.casefold() for row in (cells.image, *rows) for name in row}
            if column not in given:
                yield replace(asked, subject=Subject.CELL)
        elif column == "density":
            if not (self.truth.reading and self.truth.reading.summary.density):
                yield replace(asked, subject=Subject.DENSITY, finding_id="")
        elif finding or len(reading.lesions) == 1:
            finding = finding or reading.lesions[0]
            if self._adds(finding, asked) and (finding.is_lesion or _is_own(asked.task)):
                chances = {k: v for k, v in asked.chances.items() if k != NORMAL}
                own = asked.chances if _is_own(asked.task) else chances
                yield replace(asked, subject=Subject.FINDING, finding_id=finding.id, chances=own)
        elif reading.status is Status.UNREAD and not self._done:
            says_something = asked.label in (NORMAL, ABNORMAL) or self._adds(Finding(None), asked)
            if says_something:
                yield replace(asked, subject=Subject.IMAGE)

    def _adds(self, finding: Finding, asked: Suggestion) -> bool:
        scheme = self._project.labels.scheme()
        return only_adds(finding, with_class(finding, asked.task, asked.label, scheme))

    def _is_our_field(self, column: str) -> bool:
        """Such as `side`, where the project has no column of its own by that name."""
        return column in FIELDS and all(
            own.name.casefold() != column for own in self._project.own_columns.all()
        )

    def _of_study(self, asked: Suggestion, stored: StoredPrediction) -> Iterator[Suggestion]:
        """Each view holds the result, and the one that decided it makes the suggestion."""
        images = study_of(self._project.database, self._image_id)
        digest = stored.study[stored.prediction.details.get("view", 0)]
        if not any((record.id, record.digest) == (self._image_id, digest) for record in images):
            return
        views = tuple(record.id for record in images if may_stand(record.header))
        truths = map(self._project.readings.truth, views)
        unread = (not truth.doubt and reviewed_reading(truth) is None for truth in truths)
        if asked.task.startswith(COLUMN_PREFIX) or all(unread):
            yield from self._class(replace(asked, study=views), None)


def _is_own(task: str) -> bool:
    return task == CLASS or task.startswith(ATTRIBUTE)


def _outline(base: Suggestion, finding: Finding, traced: Outline) -> Iterator[Suggestion]:
    """An outliner gives no score. It counts as certain where its outline spans the given shape."""
    given = finding.outline
    if given and given.shape is not Shape.POLYGON and finding.is_lesion:
        boxes = Outline.box(*given.bounds), Outline.box(*traced.bounds)
        sure = 0.0 if given.shape is Shape.POINT else dice(*boxes)
        yield replace(
            base,
            subject=Subject.OUTLINE,
            certainty=sure,
            finding_id=finding.id,
            outline=traced,
            label="traced outline",
        )
