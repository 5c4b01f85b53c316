"""What each source said of each image when it was last imported.

With it a second import changes only what the source has changed, and leaves a curator's
corrections alone.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mammoviewer.exchange.incoming.staged import Said
from mammoviewer.findings.reading import Summary
from mammoviewer.project.store import Project

KIND = "imported"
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


def key_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprints(said: Said) -> dict[str, str]:
    marks = {key: key_of(finding.to_json()) for key, finding in said.findings.items()}
    return marks | {"summary": key_of(asdict(said.summary))}


def gave_labels(marks: Mapping[str, str], summary: Summary) -> bool:
    """The density and assessment of this summary are the ones that the source gave."""
    labels = {"density": summary.density, "assessment": summary.assessment}
    flags = product((False, True), repeat=2)
    given = (Summary(clear, finished, **labels) for clear, finished in flags)  # type: ignore[arg-type]
    return any(key_of(asdict(each)) == marks.get("summary") for each in given)


def get(project: Project, image_id: int, reader_id: str) -> Memo:
    return project.records.get(KIND, f"{image_id}/{reader_id}", {})


def put(project: Project, image_id: int, reader_id: str, memo: Memo) -> None:
    project.records.put(KIND, f"{image_id}/{reader_id}", memo, image_id=image_id)


def put_files(project: Project, image_id: int, files: Mapping[str, Path]) -> None:
    """For sources that are not named after their file, the file that now holds each."""
    own = {
        key_of(source): key_of(str(file)) for source, file in files.items() if source != str(file)
    }
    before = project.records.get(KIND, f"{image_id}/files", {}) if own else {}
    if before | own != before:
        project.records.put(KIND, f"{image_id}/files", before | own, image_id=image_id)


def statements_of(project: Project, files: Mapping[Path, Any]) -> Iterator[Statement]:
    wanted = {key_of(str(file)): file for file in files}
    records = project.records.all(KIND) if wanted else {}
    for key, memo in records.items():
        image_id, _, reader_id = key.partition("/")
        origins = records.get(f"{image_id}/files", {})
        for source in memo if reader_id not in ("files", "header") else ():
            if file := wanted.get(origins.get(source, source)):
                yield Statement(file, int(image_id), reader_id, source)
