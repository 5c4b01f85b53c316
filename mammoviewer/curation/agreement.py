"""How well readers agree over a project."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean, median

from mammoviewer.curation.questions import Question, questions_of
from mammoviewer.domain.distance import hausdorff_95
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.kappa import Kappa, cohen, fleiss
from mammoviewer.domain.matching import Group, dice, has_area, match, with_a_say
from mammoviewer.domain.reading import Reading, Role
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.truth import is_read, read_unaided, standing
from mammoviewer.errors import UserError
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project

_BATCH = 500
_Rater = tuple[int, bool]
"""A reader's place in the list, and whether these rounds were read after seeing a model."""


@dataclass(frozen=True)
class AnatomyAgreement:
    """Two readers' outlines of one class of anatomy, over the images on which both drew it."""

    matched: int
    unmatched: int
    mean_dice: float | None
    median_hd95_mm: float | None


@dataclass(frozen=True)
class Pair:
    """Two readers, or two rounds of one, over the images that both have read."""

    first: str
    second: str
    images: int
    matched: int
    missed_by_first: int
    missed_by_second: int
    mean_dice: float | None
    outlined: int
    """The matched findings that both outlined, over which Dice is taken."""
    median_hd95_mm: float | None
    measured: int
    """Those of them in images with a known spacing."""
    cohen: dict[str, Kappa]
    unaided: bool
    """Neither had seen a model's result."""
    anatomy: dict[str, AnatomyAgreement]
    """By class. Anatomy is in none of the counts above."""


@dataclass(frozen=True)
class Agreement:
    """The agreement of each pair of readers, and of all together."""

    pairs: list[Pair]
    fleiss: dict[str, Kappa]
    """Over all readers but the consensus, each in their latest unaided round."""
    titles: dict[str, str]
    """Of the questions that the kappas answer."""
    weighted: list[str]
    """The questions whose answers have an order, so that Cohen's kappa is weighted."""

    def tables(self) -> list[list[list[str]]]:
        """Rows of cells, the first of them the header, for a terminal or a window."""
        outlines = [["Readers", "Images", "Matched", "Missed by", "Mean Dice", "Median HD95"]]
        titles = [
            text + " (weighted)" * (key in self.weighted) for key, text in self.titles.items()
        ]
        kappas = [["Cohen's kappa", *titles]]
        anatomy = [["Readers", "Anatomy", "Matched", "Unmatched", "Mean Dice", "Median HD95"]]
        for pair in self.pairs:
            names = f"{pair.first} and {pair.second}"
            missed = f"{pair.first} {pair.missed_by_first}, {pair.second} {pair.missed_by_second}"
            overlap = f"{pair.mean_dice:.3f} (n = {pair.outlined})" if pair.outlined else "-"
            apart = f"{pair.median_hd95_mm:.2f} mm (n = {pair.measured})" if pair.measured else "-"
            outlines.append([names, str(pair.images), str(pair.matched), missed, overlap, apart])
            kappas.append([names, *(kappa.words() for kappa in pair.cohen.values())])
            for name, own in pair.anatomy.items():
                overlap = "-" if own.mean_dice is None else f"{own.mean_dice:.3f}"
                apart = "-" if own.median_hd95_mm is None else f"{own.median_hd95_mm:.2f} mm"
                anatomy.append([names, name, str(own.matched), str(own.unmatched), overlap, apart])
        together = [
            ["Fleiss's kappa", *self.titles.values()],
            ["All readers", *(kappa.words() for kappa in self.fleiss.values())],
        ]
        return [outlines, kappas, together, *[anatomy] * (len(anatomy) > 1)]


@dataclass
class _Outlines:
    matched: int = 0
    missed: list[int] = field(default_factory=lambda: [0, 0])
    dice: list[float] = field(default_factory=list)
    distances: list[float] = field(default_factory=list)

    def add(self, image: ImageRecord, a: Finding | None, b: Finding | None) -> None:
        if a is None or b is None:
            self.missed[b is None] += 1
            return
        self.matched += 1
        if a.outline and b.outline and has_area(a) and has_area(b):
            self.dice.append(dice(a.outline, b.outline))
            if spacing := image.header.spacing:
                self.distances.append(hausdorff_95(a.outline, b.outline, spacing))

    @property
    def mean_dice(self) -> float | None:
        return fmean(self.dice) if self.dice else None

    @property
    def median_distance(self) -> float | None:
        return median(self.distances) if self.distances else None


@dataclass
class _Comparison:
    questions: Mapping[str, Question]
    patient_of: Mapping[int, int] = field(default_factory=dict)
    """By image id. The intervals resample patients."""
    images: int = 0
    lesions: _Outlines = field(default_factory=_Outlines)
    anatomy: dict[str, _Outlines] = field(default_factory=lambda: defaultdict(_Outlines))
    ratings: dict[str, list[list[str]]] = field(default_factory=lambda: defaultdict(list))
    patients: dict[str, list[Hashable]] = field(default_factory=lambda: defaultdict(list))

    def rate(self, image: ImageRecord, readings: Sequence[Reading]) -> list[Group]:
        groups = match([reading.findings for reading in readings], image.header)
        for key, question in self.questions.items():
            if question.of_reading:
                items = [[question.of_reading(r) for r in readings if is_read(r)]]
            elif question.of_finding:
                items = [[question.of_finding(f) for f in group if f] for group in groups]
            for item in items:
                if len(answers := list(filter(None, item))) > 1:
                    self.ratings[key].append(answers)
                    self.patients[key].append(self.patient_of.get(image.id))
        return groups

    def compare(self, image: ImageRecord, first: Reading, second: Reading) -> None:
        self.images += is_read(first) and is_read(second)
        for a, b in self.rate(image, (first, second)):
            if (finding := a or b) and len(with_a_say((first, second), finding)) == 2:
                own = self.lesions if finding.is_lesion else self.anatomy[finding.class_name]
                own.add(image, a, b)

    def numbered(self, key: str) -> tuple[list[list[int]], int]:
        """A question's ratings as numbers, and how many there are to choose from."""
        given = sorted({answer for item in self.ratings[key] for answer in item})
        answers = self.questions[key].scale or given
        return [list(map(answers.index, item)) for item in self.ratings[key]], max(len(answers), 2)

    def pair(self, first: str, second: str, unaided: bool) -> Pair:
        kappas, lesions = {}, self.lesions
        for key, question in self.questions.items():
            items, count = self.numbered(key)
            pairs, weighted = [(a, b) for a, b in items], bool(question.scale)
            kappas[key] = cohen(pairs, count, weighted=weighted, patients=self.patients[key])
        anatomy = {
            name: AnatomyAgreement(own.matched, sum(own.missed), own.mean_dice, own.median_distance)
            for name, own in sorted(self.anatomy.items())
        }
        return Pair(
            first,
            second,
            self.images,
            lesions.matched,
            lesions.missed[0],
            lesions.missed[1],
            lesions.mean_dice,
            len(lesions.dice),
            lesions.median_distance,
            len(lesions.distances),
            kappas,
            unaided,
            anatomy,
        )


def read_twice(
    project: Project, progress: Progress = silent, text: str = "Comparing readings"
) -> Iterator[tuple[ImageRecord, list[Reading]]]:
    """Each image that has more than one reading, with its readings."""
    ids = project.readings.read_more_than_once()
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        readings = project.readings.of_images(batch)
        for number, image in enumerate(project.images.many(batch), start):
            progress(number / len(ids), text)
            yield image, readings[image.id]


def differences(image: ImageRecord, first: Reading, second: Reading, scheme: LabelScheme) -> str:
    """Describe in a few words how two readings of one image differ."""
    comparison = _Comparison(questions_of(scheme))
    comparison.compare(image, first, second)
    lesions = comparison.lesions
    parts = [f"overlap (Dice) {lesions.mean_dice:.2f}"] if lesions.dice else []
    if lesions.distances:
        parts.append(f"edge gap (HD95) {max(lesions.distances):.1f} mm")
    parts += [f"{sum(lesions.missed)} unmatched"] if any(lesions.missed) else []
    for name, own in comparison.anatomy.items():
        parts += [f"{name} overlap {own.mean_dice:.2f}"] if own.dice else []
        parts += [f"{name} unmatched"] if any(own.missed) else []
    opposed = [key for key, items in comparison.ratings.items() if any(a != b for a, b in items)]
    parts += [f"{key.removeprefix('attribute:')} differs" for key in opposed if key != "presence"]
    return ", ".join(parts) or "they agree"


def agreement(
    project: Project, readers: Sequence[str] = (), progress: Progress = silent
) -> Agreement:
    """Compare the named readers, or all. An unread image is never taken for a clear one."""
    chosen = [project.readers.named(name) for name in readers]
    names = {reader.id: reader.name for reader in chosen or project.readers.all()}
    order = list(names)
    patient_of = {image: own[0] for own in project.studies.image_ids_by_patient() for image in own}
    questions = questions_of(project.labels.scheme())
    together = _Comparison(questions, patient_of)
    comparisons = defaultdict[tuple[_Rater, _Rater], _Comparison](
        lambda: _Comparison(questions, patient_of)
    )
    for image, readings in read_twice(project, progress):
        seen = any(r.summary.saw_model or any(f.saw_model for f in r.findings) for r in readings)
        changes = project.history.changes(image.id) if seen else []
        rounds: dict[_Rater, list[Reading]] = defaultdict(list)
        for reading in readings:
            if reading.reader.id in names and (is_read(reading) or reading.findings):
                aided = not read_unaided(reading, changes)
                rounds[order.index(reading.reader.id), aided].append(reading)
        # A round that has only been started counts for nothing beside a finished one.
        done = {r.reader.id for own in rounds.values() for r in own if r.summary.finished}
        last = {rater: standing(own)[0] for rater, own in sorted(rounds.items())}
        last = {k: r for k, r in last.items() if r.summary.finished or r.reader.id not in done}
        for a, b in combinations(last, 2):
            comparisons[a, b].compare(image, last[a], last[b])
        for rater, reading in last.items():
            if earlier := standing(r for r in rounds[rater] if r.round < reading.round):
                comparisons[rater, rater].compare(image, earlier[0], reading)
        unaided = (reading for (_, aided), reading in last.items() if not aided)
        together.rate(image, [r for r in unaided if r.reader.role is not Role.CONSENSUS])
    compared = {raters: own for raters, own in comparisons.items() if own.images or own.anatomy}
    if not compared:
        raise UserError(f"{project.path}: no image has been read twice, so nothing can be compared")

    def name(rater: _Rater) -> str:
        return names[order[rater[0]]] + " (after seeing a model)" * rater[1]

    pairs = [
        comparison.pair(name(a), name(b) + " again" * (a == b), not (a[1] or b[1]))
        for (a, b), comparison in sorted(compared.items())
    ]
    kappas = {
        key: fleiss(*together.numbered(key), patients=together.patients[key]) for key in questions
    }
    titles = {key: question.title for key, question in questions.items()}
    return Agreement(pairs, kappas, titles, [key for key, q in questions.items() if q.scale])
