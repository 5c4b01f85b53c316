"""One labelled case: a region, an image or a study."""

import hashlib
import json
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reading
from mammoviewer.errors import Refusal
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.project.groups import patient_of

MASS_KINDS = (Kind.MASS, Kind.UNSPECIFIED)
"""A finding of no stated kind is taken for a mass."""


@dataclass(frozen=True, eq=False)
class Example:
    """A case with its truth. A learner is given regions and images, and a study view by view."""

    record: ImageRecord
    findings: tuple[Finding, ...]
    """The lesions that the reading marks on this image. Anatomy is none."""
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
    views: tuple["Example", ...] = ()
    """For a study, its images, of which `record` is the first. An unread one has no label."""
    suggested: bool = False
    """Its image has a lesion that a model suggested."""
    saw_model: bool = False
    """Its image was read with a model's result on view."""

    @staticmethod
    def of(record: ImageRecord, reading: Reading) -> "Example":
        """The whole image, with no class yet."""
        lesions, summary = reading.lesions, reading.summary
        return Example(
            record,
            lesions,
            density=summary.density.strip().casefold(),
            suggested=any(finding.origin is Origin.MODEL for finding in lesions),
            saw_model=summary.saw_model or any(finding.saw_model for finding in lesions),
        )

    @property
    def rests_on_a_suggestion(self) -> bool:
        if self.finding:
            return self.finding.origin is Origin.MODEL
        return any(part.suggested for part in self.parts)

    def in_group(self, group: str) -> "Example":
        return replace(self, group=group, views=tuple(view.in_group(group) for view in self.views))

    @property
    def parts(self) -> tuple["Example", ...]:
        """A study's views, or else this example itself."""
        return self.views or (self,)

    @property
    def training_parts(self) -> tuple["Example", ...]:
        """The parts that have a truth."""
        return tuple(view for view in self.views if view.label) or (self,)

    @property
    def key(self) -> str:
        """Unique within a data set."""
        part = self.finding.id if self.finding else "normal" if self.normal_size else "image"
        return f"{self.record.digest}:{'study' if self.views else part}"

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
        """A hash of everything besides the file's bytes that decides what a model sees."""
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
