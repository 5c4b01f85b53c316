"""The labelled cases that a project offers for a task."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import scipy

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import NOBODY, Reading
from mammoviewer.errors import Refusal, UserError
from mammoviewer.imaging.standing import is_substitute, is_superseded
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import counts_in_words
from mammoviewer.models.tasks.study import as_studies
from mammoviewer.models.tasks.task import (
    UNKNOWN_CLASS,
    UNREAD,
    UNSETTLED,
    Candidate,
    Input,
    Selection,
    Task,
)
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.groups import image_groups
from mammoviewer.project.headers import update_headers
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import CELL, Verdicts


@dataclass
class LabelledCases:
    """A project's examples for one task, and a count of those that were left out."""

    project: Path
    task: Task
    examples: list[Example] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many were left out, for each reason."""
    groups: dict[str, list[ImageRecord]] = field(default_factory=dict)
    """All the project's images, labelled or not, by `Example.patient`."""
    unsettled: list[str] = field(default_factory=list)
    """A line for each image that was left out as its truth is in doubt. It names the file."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes_in(self.examples)

    def shuffled(self, seed: int) -> "LabelledCases":
        """The same cases with their truth permuted at random."""
        order = np.random.default_rng(seed).permutation(len(self.examples))
        pairs = zip(self.examples, (self.examples[index] for index in order), strict=True)
        return replace(self, examples=[self.task.with_truth_of(*pair) for pair in pairs])

    def in_split(self, split: str) -> list[Example]:
        """The cases of one of the data's splits; all of them if `split` is empty."""
        if not split:
            return self.examples
        wanted = split.strip().casefold()
        found = [e for e in self.examples if e.record.split.casefold() == wanted]
        if not found:
            splits = ", ".join(sorted({e.record.split for e in self.examples} - {""}))
            raise UserError(
                f"{self.project}: has no labelled case in the split {split}; "
                f"its splits: {splits or 'none'}"
            )
        return found

    def without(self, faults: Mapping[str, UserError], cases: Sequence[Example]) -> list[Example]:
        """The cases with no refused part. An unreadable file is an error."""
        unreadable = [fault for fault in faults.values() if not isinstance(fault, Refusal)]
        if unreadable:
            raise UserError(f"{unreadable[0]} ({len(unreadable)} cases cannot be read in all)")
        kept = []
        for case in cases:
            if refusals := [faults[p.key] for p in (case, *case.views) if p.key in faults]:
                self.left_out[f"refused ({str(refusals[0]).rstrip('.')})"] += 1
            else:
                kept.append(case)
        return kept

    def leaving_out(
        self, cases: Sequence[Example], kept: list[Example], reason: str
    ) -> list[Example]:
        """Give `kept`, and count the rest of `cases` as left out."""
        if len(kept) < len(cases):
            self.left_out[reason] += len(cases) - len(kept)
        return kept

    def of_classes(self, cases: Sequence[Example], classes: Sequence[str]) -> list[Example]:
        known = [case for case in cases if not case.label or case.label in classes]
        return self.leaving_out(cases, known, UNKNOWN_CLASS)

    def check_enough(self, cases: Sequence[Example], split: str = "") -> None:
        if shortage := self.task.shortage(cases):
            where = f"the split {split} " if split else ""
            raise UserError(f"{self.project}: {where}{shortage}{self.aside()}")

    def aside(self) -> str:
        """The end of a message that there are too few cases."""
        counts = f" (left out: {counts_in_words(self.left_out)})" if self.left_out else ""
        return f"{counts}. {self.unsettled[0]}" if self.unsettled else counts


def gather(
    project: Project,
    task: Task,
    selection: Selection,
    reader: str = "",
    progress: Progress = silent,
) -> LabelledCases:
    """Every case in the project. An image that nobody has read is never a normal one."""
    chosen = project.readers.named(reader) if reader else None
    by_image: dict[int, list[Candidate]] = {}
    task, unsettled = task.in_project(project), []
    update_headers(project, portion(progress, 0, 0))
    verdicts = Verdicts(project.database)
    for record in project.images.all():
        truth = project.readings.truth(record.id, chosen)
        truth = truth if task.needs_reading(selection) else truth.so_far()
        reading = truth.reading or Reading(record.id, NOBODY)
        if verdicts.has_taken(record.id, CELL):  # A cell's answer changes no reading.
            reading = replace(reading, summary=replace(reading.summary, saw_model=True))
        if truth.reading is not None or not task.needs_reading(selection):
            by_image[record.id] = list(task.examples(record, reading, selection))
        elif truth.doubt:
            by_image[record.id] = [UNSETTLED]
            unsettled.append(f"{record.path} {truth.problem()}")
        else:
            by_image[record.id] = [UNREAD]
        if task.input is Input.IMAGE and _has_better_image(project, record):
            by_image[record.id] = ["with a better image of the same view"]
    try:
        cases = task.cases(by_image, project.studies)
    except UserError as error:
        raise UserError(f"{project.path}: {error}") from error
    if selection.input is Input.STUDY and task.input is None:
        cases = as_studies(cases, by_image, project.studies)
    examples = [case for case in cases if isinstance(case, Example)]
    groups = _joined_by_study(image_groups(project, progress), examples) if examples else {}
    data = LabelledCases(
        project.path,
        task,
        [example.in_group(groups[example.record.id]) for example in examples],
        Counter(case for case in cases if isinstance(case, str)),
        unsettled=unsettled,
    )
    for record in project.images.many(groups):
        data.groups.setdefault(groups[record.id], []).append(record)
    return data


def _has_better_image(project: Project, record: ImageRecord) -> bool:
    study = project.studies.of(record).images if is_substitute(record.header) else ()
    return is_superseded(record.header, (other.header for other in study))


def _joined_by_study(groups: dict[int, str], examples: Sequence[Example]) -> dict[int, str]:
    """Merge the groups of each study's views, which differ if they have no patient id."""
    joined = scipy.cluster.hierarchy.DisjointSet(groups.values())
    for example in examples:
        for view in example.views:
            joined.merge(groups[example.record.id], groups[view.record.id])
    return {image_id: joined[group] for image_id, group in groups.items()}
