"""The content of a DICOM object, and the private attributes that make ours exact.

Standard attributes hold all that another program needs. The private block adds what they have no
place for: a finding's id and origin, its reader, and the vertices that a mask was made from.
"""

import datetime
import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
from pydicom.dataset import Dataset

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.reading import Reading, Summary
from mammoviewer.domain.scheme import BUILT_IN, LabelClass, LabelScheme
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.errors import check_size
from mammoviewer.imaging.saved_window import SavedWindow

_GROUP, _CREATOR, _OFFSET = 0x0073, "MammoViewer 1", 0x01


@dataclass
class ObjectContent:
    """The findings, maps and summary that one object holds for one image."""

    findings: list[Finding] = field(default_factory=list)
    maps: list[tuple[str, int, Map]] = field(default_factory=list)
    """The model's name, the frame and the map."""
    summary: Summary = field(default_factory=Summary)
    shape: tuple[int, int] | None = None
    """The size that the image must have, if the object tells."""
    unused: int = 0
    """Graphics that mark no place on the image, such as rulers and arrows."""
    windows: list[SavedWindow] = field(default_factory=list)

    def add(self, finding: Finding) -> None:
        """Findings that share a tracking UID on one frame stay apart, and are not linked."""
        own, repeat = finding, 1
        taken = {other.id for other in self.findings}
        while own.id in taken:
            repeat += 1
            own = set_apart(finding, str(repeat))
        self.findings.append(own)


class ObjectContents(dict[str, ObjectContent]):
    """What one object holds, by its images' SOP Instance UIDs."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        """What it holds that cannot be used."""

    def __missing__(self, image_uid: str) -> ObjectContent:
        return self.setdefault(image_uid, ObjectContent())


@dataclass(frozen=True)
class ReadingStamp:
    """The reader, and the state of the reading, that one of our objects was written from."""

    reader: str
    reader_id: str
    image: str
    """The image's digest."""
    state: str
    findings: int
    """How many the reading has; a SEG may hold only some."""
    time: str
    summary: Summary
    classes: tuple[LabelClass, ...] = ()
    """Those of its findings, where the project has changed or added them."""


def state_of(reading: Reading) -> str:
    parts = [asdict(reading.summary), *(finding.to_json() for finding in reading.findings)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def stamp(dataset: Dataset, reading: Reading, digest: str, scheme: LabelScheme) -> None:
    reader, state, count = reading.reader, state_of(reading), len(reading.findings)
    # Finer than `times.now()`, as it orders two exports of one reading.
    time = datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")
    used = set(map(scheme.class_of, reading.findings)).difference(BUILT_IN)
    classes = tuple(each for each in scheme.classes if each in used)
    own = ReadingStamp(reader.name, reader.id, digest, state, count, time, reading.summary, classes)
    attach(dataset, msgspec.to_builtins(own))


def stamp_of(dataset: Dataset) -> ReadingStamp | None:
    facts = attached(dataset)
    return msgspec.convert(facts, ReadingStamp) if facts else None


def attach(item: Dataset, facts: Any) -> None:
    data = json.dumps(facts, separators=(",", ":")).encode()
    block = item.private_block(_GROUP, _CREATOR, create=True)
    block.add_new(_OFFSET, "OB", data + b" " * (len(data) % 2))


def attached(item: Dataset) -> Any:
    try:
        return json.loads(item.get_private_item(_GROUP, _OFFSET, _CREATOR).value)
    except KeyError:
        return None


def imported_finding(outline: Outline | None, key: str, method: str, **facts: Any) -> Finding:
    """A finding whose id follows from `key`, so that reading it again gives the same one."""
    return Finding(outline, origin=Origin.IMPORTED, method=method, id=_identity(key), **facts)


def set_apart(finding: Finding, key: str) -> Finding:
    """The finding under an id of its own, where its tracking UID is another's too."""
    return replace(finding, id=_identity(f"{finding.id}/{key}"), lesion="")


def _identity(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def attach_finding(item: Dataset, finding: Finding, shape: tuple[int, int]) -> None:
    attach(item, {"finding": finding.to_json(), "shape": shape})


def exact_finding(found: Finding, item: Dataset) -> Finding:
    """The finding as we exported it, unless the standard attributes now show another outline."""
    facts = attached(item)
    if facts is None:
        return found
    ours = Finding.from_json(facts["finding"])
    if found.outline is None or (
        ours.outline and _alike(ours.outline, found.outline, facts["shape"])
    ):
        return ours
    return replace(ours, outline=found.outline)


def _alike(ours: Outline, found: Outline, shape: tuple[int, int]) -> bool:
    """Whether two outlines cover the same pixels, but for rounding to 32 bits."""
    check_size(*shape)
    corners = np.array([ours.bounds, found.bounds])
    box = Box(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)).grown(1).whole(shape)
    mask = found.mask(box.shape, box)
    return np.count_nonzero(mask != ours.mask(box.shape, box)) <= 0.0005 * mask.sum()
