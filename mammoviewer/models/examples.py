"""The labelled cases that a project offers for a task."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reading, Status
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.tasks import NORMAL, Task, density_names
from mammoviewer.progress import Progress, silent
from mammoviewer.project.groups import image_groups, patient_of
from mammoviewer.project.store import Project

_MASS_KINDS = (Kind.MASS, Kind.UNSPECIFIED)
_USUAL_SIZE = 0.08


@dataclass(frozen=True, eq=False)
class Example:
    record: ImageRecord
    findings: tuple[Finding, ...]
    """All that the reading marks on this image."""
    label: str = ""
    """Its class; empty where the truth is the findings' outlines."""
    finding: Finding | None = None
    """The finding that is judged; None for the whole image or for normal tissue."""
    normal_size: float = 0.0
    """For a region of normal tissue, its width as a share of the image's height."""
    density: str = ""
    shuffled: bool = False
    """A learner that makes its own labels from the outlines must shuffle them."""
    group: str = ""
    """Its image's group in the project: see `image_groups`."""

    @property
    def key(self) -> str:
        """Unique within a data set."""
        part = self.finding.id if self.finding else "normal" if self.normal_size else "image"
        return f"{self.record.digest}:{part}"

    @property
    def patient(self) -> str:
        """Folds keep these together. Patient ids that share a picture count as one patient."""
        return self.group or patient_of(self.record)

    @property
    def frame(self) -> int | None:
        shown = self.finding or next((f for f in self.findings if f.outline), None)
        return shown.frame if shown and self.record.header.frames > 1 else None

    @property
    def content(self) -> str:
        """Names everything besides the file's bytes that decides what a model sees."""
        header = self.record.header
        marked = [self.finding] if self.finding else self.findings if self.normal_size else []
        places = [finding.outline and finding.outline.to_json() for finding in marked]
        facts = [places, self.normal_size, self.frame, repr((header.spacing, header.orientation))]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def load(self) -> tuple[Mammogram, Outline | None]:
        image = self.record.load(self.frame)
        return image, self.outline_in(image)

    def outline_in(self, image: Mammogram) -> Outline | None:
        if self.normal_size:
            return self._normal_region(image)
        return self.finding.outline if self.finding else None

    def _normal_region(self, image: Mammogram) -> Outline:
        """A disc at a repeatable random place in the breast, clear of every finding."""
        free = image.breast.copy()
        for finding in self.findings:
            if finding.outline:
                around = finding.outline.bounds.grown(0.02 * image.shape[0])
                free &= ~Outline.box(*around).mask(free.shape, image.box)
        room = cv2.distanceTransform(np.pad(free, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        if not room.any():
            raise Refusal("There is no unmarked tissue in this image.")
        places = np.argwhere(room >= min(self.normal_size * free.shape[0] / 2, room.max()))
        place = np.random.default_rng(int(self.record.digest[:8], 16)).choice(places)
        y, x = (place + 0.5) * image.shape / free.shape
        radius = self.normal_size * image.shape[0] / 2
        return Outline.ellipse(x - radius, y - radius, x + radius, y + radius)


@dataclass
class DataSet:
    task: Task
    examples: list[Example] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many were left out, for each reason."""
    groups: dict[str, list[ImageRecord]] = field(default_factory=dict)
    """All the project's images, labelled or not, under what `Example.patient` calls them."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The task's classes that occur, in the task's order."""
        if not self.task.dense:
            present = {example.label for example in self.examples}
            return tuple(name for name in self.task.classes or sorted(present) if name in present)
        if self.task.name != "pixels":
            return self.task.classes
        kinds = {f.kind.value for e in self.examples for f in e.findings if f.outline}
        return tuple(name for name in self.task.classes if name in kinds or name == "unmarked")

    def shuffled(self, seed: int) -> "DataSet":
        """The same cases with their truth dealt out at random."""
        order = np.random.default_rng(seed).permutation(len(self.examples))
        pairs = zip(self.examples, (self.examples[index] for index in order), strict=True)
        if not self.task.dense:
            dealt = [replace(own, label=other.label) for own, other in pairs]
        elif self.task.name == "pixels":
            dealt = [replace(example, shuffled=True) for example in self.examples]
        else:
            dealt = [_with_outlines_of(own, other) for own, other in pairs]
        return replace(self, examples=dealt)


def _with_outlines_of(own: Example, other: Example) -> Example:
    sy, sx = np.divide(own.record.header.shape, other.record.header.shape)
    moved = (replace(f, outline=f.outline and f.outline.scaled(sx, sy)) for f in other.findings)
    return replace(own, findings=tuple(moved))


def gather(
    project: Project, recipe: Recipe, task: Task, reader: str = "", progress: Progress = silent
) -> DataSet:
    """Every example in the project. An image that nobody has read is never a normal one."""
    chosen = project.readers.named(reader) if reader else None
    data = DataSet(task)
    for record in project.images.all():
        truth = project.readings.truth(record.id, chosen)
        if truth.doubt and chosen is None:
            raise UserError(f"{project.path}: {record.path} {truth.problem()}")
        if truth.reading is None:
            data.left_out["with a consensus that no longer holds" if truth.doubt else "unread"] += 1
            continue
        for found in _examples(record, truth.reading, recipe, task):
            if isinstance(found, str):
                data.left_out[found] += 1
            else:
                data.examples.append(found)
    groups = image_groups(project, progress) if data.examples else {}
    for record in project.images.many(groups):
        data.groups.setdefault(groups[record.id], []).append(record)
    data.examples = [
        replace(example, group=groups[example.record.id])
        for example in _sized_like_findings(data.examples)
    ]
    if task.name == "density":
        renamed = density_names({example.label for example in data.examples})
        data.examples = [replace(e, label=renamed.get(e.label, e.label)) for e in data.examples]
    return data


def _examples(
    record: ImageRecord, reading: Reading, recipe: Recipe, task: Task
) -> Iterator[Example | str]:
    """Examples, and the reason for each that is left out."""
    findings, density = reading.findings, reading.summary.density.strip().casefold()
    whole = Example(record, findings, density=density)
    placed = all(finding.outline for finding in findings)
    if reading.status is Status.UNREAD and task.name != "density":
        yield "unread"
    elif task.dense:
        yield whole if placed else "with a finding that has no place"
    elif recipe.unit == "image":
        label = _label(findings, density, task)
        yield replace(whole, label=label) if label else "without this label"
    else:
        for finding in findings:
            label = _label([finding], density, task)
            if not label:
                yield "without this label"
            elif finding.outline is None:
                yield "with no place"
            elif recipe.masses_only and finding.kind not in _MASS_KINDS:
                yield "not a mass"
            else:
                yield replace(whole, label=label, finding=finding)
        beside = placed and recipe.stages["input"].values["normal"] == "unmarked"
        if (not findings or beside) and (label := _label([], density, task)):
            yield replace(whole, label=label, normal_size=_USUAL_SIZE)


def _label(findings: Sequence[Finding], density: str, task: Task) -> str | None:
    if task.label is None:
        return density
    if findings:
        return task.label(findings)
    return NORMAL if NORMAL in task.classes else None


def _sized_like_findings(examples: list[Example]) -> list[Example]:
    """Normal regions take the findings' sizes, so that size alone cannot tell them apart."""
    sizes = [
        (box.width * box.height) ** 0.5 / example.record.header.rows
        for example in examples
        if example.finding and example.finding.outline
        if (box := example.finding.outline.bounds).width and box.height
    ]

    def size(example: Example) -> float:
        share = int(example.record.digest[8:16], 16) / 16**8
        return max(round(sizes[int(share * len(sizes))], 3), 0.001)

    sizes.sort()
    return [replace(e, normal_size=size(e)) if e.normal_size and sizes else e for e in examples]
