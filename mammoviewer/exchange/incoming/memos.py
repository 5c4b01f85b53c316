"""What each source said of each image when it was last imported.

With it a second import changes only what the source has changed, and leaves a curator's
corrections alone.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mammoviewer.domain.reading import Summary
from mammoviewer.domain.serial import to_plain
from mammoviewer.exchange.incoming.staged import Annotation, Entry, Staged
from mammoviewer.project.store import Project

KIND = "imported"
_FIRST_IMAGES = 50
Memo = dict[str, dict[str, str]]
"""For one image and reader: {source's key: {finding id or "summary": fingerprint}}."""


@dataclass(frozen=True)
class Statement:
    """That a file once said something of an image."""

    file: Path
    image_id: int
    reader_id: str
    source: str
    """Its key in the memo."""


def hash_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprints(annotation: Annotation) -> dict[str, str]:
    marks = {key: hash_of(finding.to_json()) for key, finding in annotation.findings.items()}
    return marks | {"summary": hash_of(to_plain(annotation.summary))}


def gave_labels(marks: Mapping[str, str], summary: Summary) -> bool:
    """Whether the density and assessment of this summary are the ones that the source gave."""
    flags = product((False, True), repeat=2)
    given = (Summary(clear, done, summary.density, summary.assessment) for clear, done in flags)
    return any(hash_of(to_plain(each)) == marks.get("summary") for each in given)


def get(project: Project, image_id: int, reader_id: str) -> Memo:
    return project.records.get(KIND, f"{image_id}/{reader_id}", {})


def put(project: Project, image_id: int, reader_id: str, memo: Memo) -> None:
    project.records.put(KIND, f"{image_id}/{reader_id}", memo, image_id=image_id)


def put_files(project: Project, image_id: int, origins: Mapping[str, str]) -> None:
    before = project.records.get(KIND, f"{image_id}/files", {}) if origins else {}
    if {**before, **origins} != before:
        project.records.put(KIND, f"{image_id}/files", {**before, **origins}, image_id=image_id)


class Sources:
    """The keys of an import's sources. One that has moved with its images keeps its key."""

    def __init__(self, project: Project | None, staged: Staged) -> None:
        self._files = staged.files
        self._records = project.records.all(KIND) if project and staged.files else {}
        self._moved: dict[str, str] = {}
        self._first_images: dict[Path, set[Path]] = defaultdict(set)
        for entry in staged.entries.values():
            for file in entry.files.values():
                if len(self._first_images[file]) < _FIRST_IMAGES:
                    self._first_images[file].add(entry.record.path)
                    known = project and project.images.by_digest(entry.record.digest)
                    # A second rater's copy of the folder has not moved: the first is still there.
                    if known and (known.path == entry.record.path or not known.in_place()):
                        origins = self._records.get(f"{known.id}/files", {})
                        if earlier := origins.get(_relative_key(entry, file)):
                            self._moved[str(file)] = earlier

    def key(self, source: str | Path) -> str:
        return self._moved.get(str(source)) or hash_of(str(source))

    def origins(self, entry: Entry) -> dict[str, str]:
        """What `put_files` stores of an image.

        That is the file of each source that is not named after it, and for the first few of a
        file's images, the way to that file.
        """
        origins = {}
        for source, file in entry.files.items():
            if source != str(file):
                origins[self.key(source)] = self.key(file)
            if entry.record.path in self._first_images[file]:
                origins[_relative_key(entry, file)] = self.key(file)
        return origins

    def statements(self) -> Iterator[Statement]:
        """What the import's files have said before."""
        wanted = {self.key(file): file for file in self._files}
        for key, memo in self._records.items():
            image_id, _, reader_id = key.partition("/")
            origins = self._records.get(f"{image_id}/files", {})
            for source in memo if reader_id not in ("files", "header", "cells") else ():
                if file := wanted.get(origins.get(source, source)):
                    yield Statement(file, int(image_id), reader_id, source)


def _relative_key(entry: Entry, file: Path) -> str:
    """Names where the file lies, as seen from the image."""
    image = entry.record.path
    shared = next((folder for folder in image.parents if file.is_relative_to(folder)), None)
    start = len(shared.parts) if shared else 0
    return "way " + hash_of([len(image.parts) - start, file.parts[start:]])
