"""The base class of tasks whose truth is the findings' outlines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Shape
from mammoviewer.domain.reading import Reading, Status
from mammoviewer.models.crop import Crop
from mammoviewer.models.examples import MASS_KINDS, Example
from mammoviewer.models.tasks.task import FEWEST_PATIENTS, UNREAD, Candidate, Selection, Task


class LocatingTask(Task):
    """A task that asks where findings are. Each image is one example."""

    def examples(
        self, record: ImageRecord, reading: Reading, selection: Selection
    ) -> Iterator[Candidate]:
        """A finding of another type needs no place."""
        lesions = reading.lesions
        if reading.status is Status.UNREAD:
            yield UNREAD
        elif any(f.kind in (*self.kinds, Kind.UNSPECIFIED) and not f.outline for f in lesions):
            yield "with a finding that has no place"
        else:
            placed = tuple(finding for finding in lesions if finding.outline)
            yield replace(Example.of(record, reading), findings=placed)

    def targets(self, example: Example) -> list[Finding]:
        """The findings that a model has to find in the example's frame."""
        kinds = (*self.kinds, *MASS_KINDS) if Kind.MASS in self.kinds else self.kinds
        return [
            finding
            for finding in example.findings
            if finding.kind in kinds and finding.frame == (example.frame or 0)
            if finding.outline and finding.outline.shape is not Shape.POINT
        ]

    def label_map(self, example: Example, crop: Crop, classes: Sequence[str]) -> NDArray[np.int8]:
        """The index in `classes` of each pixel of the crop, or -1 where it does not count."""
        labels = np.zeros(crop.values.shape, np.int8)
        for finding in [example.finding] if example.finding else self.targets(example):
            assert finding.outline
            labels[crop.mask(finding.outline)] = 1
        return labels

    def with_truth_of(self, example: Example, other: Example) -> Example:
        sy, sx = np.divide(example.record.header.shape, other.record.header.shape)
        moved = (replace(f, outline=f.outline and f.outline.scaled(sx, sy)) for f in other.findings)
        return replace(example, findings=tuple(moved))

    def can_measure(self, examples: Sequence[Example]) -> bool:
        return any(map(self.targets, examples))

    def shortage(self, examples: Sequence[Example]) -> str:
        marked = {e.patient for e in examples if any(f.outline for f in e.findings)}
        if len(marked) >= FEWEST_PATIENTS and len(self.classes_in(examples)) > 1:
            return ""
        return (
            f"has too few cases for {self.name}: it needs {FEWEST_PATIENTS} patients "
            f"with {self.wants}"
        )
