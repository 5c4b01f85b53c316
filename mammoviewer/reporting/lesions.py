"""A study's findings as lesions: one for all the views in which the reader has linked it."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import StudyReading
from mammoviewer.imaging.header import VIEWS


class FindingOnImage(NamedTuple):
    """A finding, with the image that it is on."""

    record: ImageRecord
    finding: Finding


@dataclass(frozen=True)
class LinkedLesion:
    """A numbered lesion: the findings in one breast's views that the reader has linked."""

    number: int
    side: str
    placed: tuple[FindingOnImage, ...]

    @property
    def views(self) -> str:
        return " and ".join(dict.fromkeys(view_name(placed.record) for placed in self.placed))

    @property
    def findings(self) -> list[Finding]:
        """Each view's finding, with what only the other views say filled in."""
        findings = [placed.finding for placed in self.placed]
        shared = {k: v for finding in findings[::-1] for k, v in finding.descriptors.items()}
        kind = next((f.kind for f in findings if f.kind is not Kind.UNSPECIFIED), Kind.UNSPECIFIED)
        proven = next((f for f in findings if f.pathology is not Pathology.UNKNOWN), findings[0])
        return [
            replace(
                finding,
                kind=kind if finding.kind is Kind.UNSPECIFIED else finding.kind,
                descriptors={**shared, **finding.descriptors},
                pathology=(proven if finding.pathology is Pathology.UNKNOWN else finding).pathology,
                basis=(proven if finding.pathology is Pathology.UNKNOWN else finding).basis,
            )
            for finding in findings
        ]


def view_name(record: ImageRecord) -> str:
    return record.header.label or "Unknown view"


def hanging_order(record: ImageRecord) -> tuple[bool, bool, int, bool]:
    header = record.header
    view = VIEWS.index(header.view) if header.view else len(VIEWS)
    other = header.for_processing or header.frames > 1
    return bool(header.modifiers), other, view, header.side != "R"


def lesions_of(study: StudyReading) -> list[LinkedLesion]:
    """The study's lesions, the right breast's first. A link never spans both breasts."""
    groups: dict[tuple[str, str], list[FindingOnImage]] = {}
    for record, reading in sorted(study, key=lambda pair: hanging_order(pair[0])):
        for finding in reading.findings:
            key = (record.header.side or "", finding.lesion or f"{record.id}/{finding.id}")
            groups.setdefault(key, []).append(FindingOnImage(record, finding))
    ordered = sorted(groups.items(), key=lambda group: group[0][0], reverse=True)
    return [
        LinkedLesion(n, side, tuple(placed)) for n, ((side, _), placed) in enumerate(ordered, 1)
    ]


def state_of(study: StudyReading) -> str:
    """A hash that changes when the findings do. Signed reports hold it, so its form is fixed."""
    findings = sorted(
        json.dumps([record.digest, finding.to_json() | {"saw_model": None}], sort_keys=True)
        for record, reading in study
        for finding in reading.findings
    )
    return hashlib.sha256("".join(findings).encode()).hexdigest()
