"""One thing that a reader marks or says about an image."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.serial import from_plain, to_plain


class Kind(StrEnum):
    """The type of a finding."""

    UNSPECIFIED = "unspecified"
    MASS = "mass"
    CALCIFICATION = "calcification"
    DISTORTION = "distortion"
    ASYMMETRY = "asymmetry"
    OTHER = "other"
    ANATOMY = "anatomy"
    """No lesion, such as the pectoral muscle."""


class Pathology(StrEnum):
    """Whether a finding is cancer."""

    UNKNOWN = "unknown"
    BENIGN = "benign"
    MALIGNANT = "malignant"


class Basis(StrEnum):
    """What a pathology label rests on."""

    UNKNOWN = "unknown"
    BIOPSY = "biopsy"
    FOLLOW_UP = "follow-up"
    OPINION = "opinion"


class Origin(StrEnum):
    """How a finding was made."""

    DRAWN = "drawn"
    THRESHOLD = "threshold"
    MODEL = "model"
    IMPORTED = "imported"
    CONSENSUS = "consensus"


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Finding:
    """A lesion in one image, with its outline and labels."""

    outline: Outline | None
    """None for a finding that has no place, such as scattered calcifications."""
    kind: Kind = Kind.UNSPECIFIED
    pathology: Pathology = Pathology.UNKNOWN
    basis: Basis = Basis.UNKNOWN
    note: str = ""
    frame: int = 0
    """The stored frame's index."""
    descriptors: Mapping[str, str] = field(default_factory=dict)
    """Such as `shape`, `margin` and `assessment`. Imported terms stay as they were given."""
    edition: str = ""
    """The edition of the lexicon that the descriptors come from."""
    lesion: str = ""
    """Findings that share this are one lesion seen in several views."""
    origin: Origin = Origin.DRAWN
    method: str = ""
    """The tool, threshold, model or format that made the outline."""
    saw_model: bool = False
    """A model's result for the image had been shown when this was last edited."""
    id: str = field(default_factory=new_id)
    """Unique within its reading."""
    label: str = ""
    """Its class in the project's label scheme, unless that is its kind."""

    @property
    def is_lesion(self) -> bool:
        return self.kind is not Kind.ANATOMY

    @property
    def class_name(self) -> str:
        return self.label or self.kind.value

    def changed_like(self, before: "Finding", after: "Finding") -> "Finding":
        """This finding with the fields and descriptors that differ from `before` to `after`."""
        names = (f.name for f in fields(self) if getattr(before, f.name) != getattr(after, f.name))
        old, new = before.descriptors, after.descriptors
        kept = {k: v for k, v in self.descriptors.items() if k in new or k not in old}
        changes = {name: getattr(after, name) for name in names}
        changes["descriptors"] = kept | {k: v for k, v in new.items() if old.get(k) != v}
        return replace(self, **changes)

    def to_json(self) -> dict[str, Any]:
        """An empty label is left out: signatures and import memos hold hashes of this."""
        return {name: value for name, value in to_plain(self).items() if value or name != "label"}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Finding":
        return from_plain(data, Finding)
