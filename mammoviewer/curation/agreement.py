"""How well readers agree over a project."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean, median

from mammoviewer.domain.assessment import main_category
from mammoviewer.domain.distance import hausdorff_95
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.kappa import Kappa, cohen, fleiss
from mammoviewer.domain.matching import dice, has_area, match
from mammoviewer.domain.reading import Reading, Role
from mammoviewer.domain.truth import is_read, read_unaided, standing
from mammoviewer.errors import UserError
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project

_BATCH = 500
_Rater = tuple[int, bool]
"""A reader's place in the list, and whether these rounds were read after seeing a model."""
_ASSESSMENTS = ("1", "2", "3", "4", "5")


def assessment_of(reading: Reading) -> int | None:
    """0 to 4 for BI-RADS 1 to 5: the reading's own, or else its findings' highest.

    4A to 4C count as 4 and 6 as 5. Category 0 is no point on the scale, and is left out.
    """
    given = [reading.summary.assessment] if reading.summary.assessment else []
    given = given or [finding.descriptors.get("assessment", "") for finding in reading.findings]
    digits = [main_category(text).replace("6", "5") for text in given]
    return max((_ASSESSMENTS.index(d) for d in digits if d in _ASSESSMENTS), default=None)


def _index(value: str, among: Sequence[str]) -> int | None:
    return among.index(value) if value in among else None


@dataclass(frozen=True)
class _Question:
    title: str
    categories: int
    ordered: bool = False
    of_reading: Callable[[Reading], int | None] | None = None
    of_finding: Callable[[Finding], int | None] | None = None


_KINDS = [kind for kind in Kind if kind is not Kind.UNSPECIFIED]
_PROVEN = [Pathology.BENIGN, Pathology.MALIGNANT]
QUESTIONS = {
    "presence": _Question("Finding or clear", 2, of_reading=lambda r: int(bool(r.findings))),
    "assessment": _Question("Assessment", 5, True, assessment_of),
    "density": _Question(
        "Density", 4, True, lambda r: _index(r.summary.density.lower(), [*"abcd"])
    ),
    "kind": _Question("Kind of finding", len(_KINDS), of_finding=lambda f: _index(f.kind, _KINDS)),
    "pathology": _Question("Pathology", 2, of_finding=lambda f: _index(f.pathology, _PROVEN)),
}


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


@dataclass(frozen=True)
class Agreement:
    """The agreement of each pair of readers, and of all together."""

    pairs: list[Pair]
    fleiss: dict[str, Kappa]
    """Over all readers but the consensus, each in their latest unaided round."""

    def tables(self) -> list[list[list[str]]]:
        """Rows of cells, the first of them the header, for a terminal or a window."""
        outlines = [["Readers", "Images", "Matched", "Missed by", "Mean Dice", "Median HD95"]]
        titles = [q.title + " (weighted)" * q.ordered for q in QUESTIONS.values()]
        kappas = [["Cohen's kappa", *titles]]
        for pair in self.pairs:
            names = f"{pair.first} and {pair.second}"
            missed = f"{pair.first} {pair.missed_by_first}, {pair.second} {pair.missed_by_second}"
            overlap = f"{pair.mean_dice:.3f} (n = {pair.outlined})" if pair.outlined else "-"
            apart = f"{pair.median_hd95_mm:.2f} mm (n = {pair.measured})" if pair.measured else "-"
            outlines.append([names, str(pair.images), str(pair.matched), missed, overlap, apart])
            kappas.append([names, *(kappa.words() for kappa in pair.cohen.values())])
        together = [
            ["Fleiss's kappa", *(question.title for question in QUESTIONS.values())],
            ["All readers", *(kappa.words() for kappa in self.fleiss.values())],
        ]
        return [outlines, kappas, together]


@dataclass
class _Comparison:
    patient_of: Mapping[int, int] = field(default_factory=dict)
    """By image id. The intervals resample patients."""
    images: int = 0
    matched: int = 0
    missed: list[int] = field(default_factory=lambda: [0, 0])
    dice: list[float] = field(default_factory=list)
    distances: list[float] = field(default_factory=list)
    ratings: dict[str, list[list[int]]] = field(default_factory=lambda: defaultdict(list))
    patients: dict[str, list[Hashable]] = field(default_factory=lambda: defaultdict(list))

    def rate(
        self, image: ImageRecord, readings: Sequence[Reading]
    ) -> list[Sequence[Finding | None]]:
        groups = match([reading.findings for reading in readings], image.header)
        for key, question in QUESTIONS.items():
            if question.of_reading:
                items = [[question.of_reading(reading) for reading in readings]]
            elif question.of_finding:
                items = [[question.of_finding(f) for f in group if f] for group in groups]
            for item in items:
                if len(answers := [answer for answer in item if answer is not None]) > 1:
                    self.ratings[key].append(answers)
                    self.patients[key].append(self.patient_of.get(image.id))
        return list(groups)

    def compare(self, image: ImageRecord, first: Reading, second: Reading) -> None:
        self.images += 1
        for a, b in self.rate(image, (first, second)):
            if a is None or b is None:
                self.missed[b is None] += 1
                continue
            self.matched += 1
            if a.outline and b.outline and has_area(a) and has_area(b):
                self.dice.append(dice(a.outline, b.outline))
                if spacing := image.header.spacing:
                    self.distances.append(hausdorff_95(a.outline, b.outline, spacing))

    def pair(self, first: str, second: str, unaided: bool) -> Pair:
        kappas = {
            key: cohen(
                [(a, b) for a, b in self.ratings[key]],
                question.categories,
                weighted=question.ordered,
                patients=self.patients[key],
            )
            for key, question in QUESTIONS.items()
        }
        return Pair(
            first,
            second,
            self.images,
            self.matched,
            self.missed[0],
            self.missed[1],
            fmean(self.dice) if self.dice else None,
            len(self.dice),
            median(self.distances) if self.distances else None,
            len(self.distances),
            kappas,
            unaided,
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


def differences(image: ImageRecord, first: Reading, second: Reading) -> str:
    """Describe in a few words how two readings of one image differ."""
    comparison = _Comparison()
    comparison.compare(image, first, second)
    parts = [f"overlap (Dice) {fmean(comparison.dice):.2f}"] if comparison.dice else []
    if comparison.distances:
        parts.append(f"edge gap (HD95) {max(comparison.distances):.1f} mm")
    parts += [f"{sum(comparison.missed)} unmatched"] if any(comparison.missed) else []
    opposed = [key for key, items in comparison.ratings.items() if any(a != b for a, b in items)]
    parts += [f"{key} differs" for key in opposed if key != "presence"]
    return ", ".join(parts) or "they agree"


def agreement(
    project: Project, readers: Sequence[str] = (), progress: Progress = silent
) -> Agreement:
    """Compare the named readers, or all. An unread image is never taken for a clear one."""
    chosen = [project.readers.named(name) for name in readers]
    names = {reader.id: reader.name for reader in chosen or project.readers.all()}
    order = list(names)
    patient_of = {image: own[0] for own in project.studies.image_ids_by_patient() for image in own}
    together = _Comparison(patient_of)
    comparisons = defaultdict[tuple[_Rater, _Rater], _Comparison](lambda: _Comparison(patient_of))
    for image, readings in read_twice(project, progress):
        seen = any(r.summary.saw_model or any(f.saw_model for f in r.findings) for r in readings)
        changes = project.history.changes(image.id) if seen else []
        rounds: dict[_Rater, list[Reading]] = defaultdict(list)
        for reading in filter(is_read, readings):
            if reading.reader.id in names:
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
    if not comparisons:
        raise UserError(f"{project.path}: no image has been read twice, so nothing can be compared")

    def name(rater: _Rater) -> str:
        return names[order[rater[0]]] + " (after seeing a model)" * rater[1]

    pairs = [
        comparison.pair(name(a), name(b) + " again" * (a == b), not (a[1] or b[1]))
        for (a, b), comparison in sorted(comparisons.items())
    ]
    kappas = {
        key: fleiss(together.ratings[key], question.categories, patients=together.patients[key])
        for key, question in QUESTIONS.items()
    }
    return Agreement(pairs, kappas)
