"""A study's findings as lesions: one for all the views in which the reader has linked it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import SEPARATOR, birads
from mammoviewer.domain.report import Facts
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelScheme, descriptors_of, folded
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
    measured: Mapping[str, str] = field(default_factory=dict)
    """Descriptors that stand where the reader has entered none."""

    @property
    def views(self) -> str:
        return " and ".join(dict.fromkeys(view_name(placed.record) for placed in self.placed))

    def has(self, record: ImageRecord, finding_id: str) -> bool:
        return any((r.id, f.id) == (record.id, finding_id) for r, f in self.placed)

    @property
    def findings(self) -> list[Finding]:
        """Each view's finding, with what only the other views say filled in."""
        findings, lexicon = [placed.finding for placed in self.placed], birads()
        given = [self.measured, *map(descriptors_of, findings[::-1])]
        shared = replace(findings[0], descriptors={k: v for d in given for k, v in d.items() if v})
        lists = {
            name: SEPARATOR.join(dict.fromkeys(parts))
            for name, descriptor in lexicon.descriptors.items()
            if descriptor.several
            and (
                parts := [
                    x for f in findings for x in descriptor.split(f.descriptors.get(name, ""))
                ]
            )
        }
        typed = next((f for f in findings if f.kind is not Kind.UNSPECIFIED), findings[0])
        proven = next((f for f in findings if f.pathology is not Pathology.UNKNOWN), findings[0])
        edition = next((finding.edition for finding in findings if finding.edition), "")

        def filled(finding: Finding) -> Finding:
            like = typed if finding.kind is Kind.UNSPECIFIED else finding
            same = like.kind is typed.kind
            fitting = shared.descriptors if same else lexicon.fitting(shared, like.kind)
            own = {name: value for name, value in finding.descriptors.items() if value}
            known = proven if finding.pathology is Pathology.UNKNOWN else finding
            return replace(
                finding,
                kind=like.kind,
                label=like.label,
                descriptors={**fitting, **own, **lists},
                edition=finding.edition or edition,
                pathology=known.pathology,
                basis=known.basis,
            )

        return list(map(filled, findings))

    @property
    def conflicts(self) -> list[str]:
        """The titles of what the views say differently. Each view keeps its own word."""
        said: dict[str, set[str]] = {}
        for finding in self.findings:
            labels = {"type": finding.class_name, "pathology": finding.pathology}
            for name, value in {**labels, **descriptors_of(finding)}.items():
                known = birads().descriptors.get(name)
                term = known and known.term(value)
                title = (
                    known.title.lower() if known else name if name in labels else "imported terms"
                )
                said.setdefault(f"{title}/{name}", set()).add(term.name if term else value)
        titles = (key.partition("/")[0] for key, values in said.items() if len(values) > 1)
        return list(dict.fromkeys(titles))


def described_alike(finding: Finding, before: Finding, after: Finding) -> Finding:
    """The finding with what has changed in the description of its partner in another view."""
    labels = ("kind", "label", "descriptors", "edition", "pathology", "basis")
    return finding.changed_like(before, replace(before, **{n: getattr(after, n) for n in labels}))


def view_name(record: ImageRecord) -> str:
    return record.header.title if record.header.label else "Unknown view"


def hanging_order(record: ImageRecord) -> tuple[bool, bool, int, bool]:
    header = record.header
    view = VIEWS.index(header.view) if header.view else len(VIEWS)
    other = header.for_processing or header.frames > 1
    return bool(header.modifiers), other, view, header.side != "R"


def lesions_of(study: StudyReading) -> list[LinkedLesion]:
    """The study's lesions, the right breast's first. A link never spans both breasts."""
    groups: dict[tuple[str, str], list[FindingOnImage]] = {}
    for record, reading in sorted(study, key=lambda pair: hanging_order(pair[0])):
        for finding in reading.lesions:
            key = (record.header.side or "", finding.lesion or f"{record.id}/{finding.id}")
            groups.setdefault(key, []).append(FindingOnImage(record, finding))
    ordered = sorted(groups.items(), key=lambda group: group[0][0], reverse=True)
    return [
        LinkedLesion(n, side, tuple(placed)) for n, ((side, _), placed) in enumerate(ordered, 1)
    ]


def numbers_on(record: ImageRecord, lesions: Iterable[LinkedLesion]) -> dict[str, int]:
    """The numbers of an image's findings by their ids. Linked findings share a number."""
    return {f.id: one.number for one in lesions for r, f in one.placed if r.id == record.id}


def state_of(study: StudyReading, earlier_names: Mapping[str, str] | None = None) -> str:
    """A hash that changes when the lesions do. Signed reports hold it, so its form is fixed."""

    def hashed(finding: Finding) -> dict[str, object]:
        name = (earlier_names or {}).get(finding.label, finding.label)
        # An imported word may have become a class only after the report was signed.
        label = "" if GIVEN_TYPE in finding.descriptors else folded(name)
        return replace(finding, label=label).to_json() | {"saw_model": None}

    findings = sorted(
        json.dumps([record.digest, hashed(finding)], sort_keys=True)
        for record, reading in study
        for finding in reading.lesions
    )
    return hashlib.sha256("".join(findings).encode()).hexdigest()


def is_as_signed(study: StudyReading, facts: Facts, scheme: LabelScheme) -> bool:
    """Whether the lesions are those of a signed report. Renaming a class changes none."""
    titles = (lesion.title for lesion in facts.lesions)
    names = {own.name: title for title in titles if (own := scheme.named(title))}
    return facts.state == state_of(study, names)
