"""A project's label scheme. Stored findings are never rewritten for it: it is applied to them."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelClass, LabelScheme
from mammoviewer.domain.scheme_rules import SchemeError, scheme_of
from mammoviewer.domain.serial import decode, to_plain
from mammoviewer.project.database import Database
from mammoviewer.project.records import Records
from mammoviewer.words import counted

_RECORD = ("project", "labels")
_MAY_BE_OWN = f"(instr(data, '\"label\"') OR instr(data, '\"{GIVEN_TYPE}\"'))"


class ClassUse(NamedTuple):
    """A stored finding, with only what decides its class."""

    image_id: int
    reading_id: int
    finding: Finding


class Labels:
    """Reads and stores the label scheme."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def scheme(self) -> LabelScheme:
        text = self._db.value("SELECT data FROM records WHERE kind = ? AND key = ?", _RECORD)
        with self._db.decoding():
            return _decoded(text or "{}")

    def put(self, scheme: LabelScheme) -> None:
        """Raises SchemeError if it is not sound, or lacks a class that findings have."""
        scheme = scheme_of(scheme.classes)
        with self._db.transaction():
            before, lost = self.scheme(), Counter[str]()
            for image_id, _, finding in self._own() if scheme.meanings != before.meanings else ():
                old, new = before.applied(finding), scheme.applied(finding)
                if old.label and before.named(old.label) and not _has_class(scheme, finding):
                    lost[old.label] += 1
                if old != new:
                    self._db.changed(image_id)
            for name, number in lost.most_common(1):
                raise SchemeError(
                    f'"{name}" is the class of {counted(number, "finding")}, so it cannot be '
                    "removed; rename it, or merge it into another class"
                )
            Records(self._db).put(*_RECORD, to_plain(scheme))

    def admit(self, findings: Iterable[Finding]) -> None:
        """Add the classes that these findings have and the scheme lacks, as after an undo."""
        if own := [f for f in findings if f.label or not f.is_lesion]:
            scheme = self.scheme()
            if new := [
                LabelClass(f.class_name, f.kind) for f in own if not scheme.named(f.class_name)
            ]:
                self.put(scheme.joined(*new))

    def remove_unused(self, keeping: Collection[str]) -> None:
        """Remove the own classes that no finding has, other than those with these names."""
        classes = self.scheme().classes
        if new := {c.name for c in classes if {c.name, *c.other_names}.isdisjoint(keeping)}:
            unused = new - self.counts().keys()
            self.put(LabelScheme(tuple(each for each in classes if each.name not in unused)))

    def counts(self) -> Counter[str]:
        """How many findings each class has, by its name. Every reader and round counts."""
        scheme = self.scheme()
        return Counter(scheme.class_of(use.finding).name for use in self._uses("1"))

    def imported_words(self) -> list[Finding]:
        """The findings of no BI-RADS type whose source's word for them is no class."""
        found = map(self.scheme().applied, (use.finding for use in self._own()))
        return [each for each in found if each.kind is Kind.OTHER and not each.label]

    def readings_with_lesions(self, image_ids: Iterable[int]) -> set[int]:
        """The row ids of these images' readings that have more than anatomy."""
        among, listed = "image_id IN (SELECT value FROM json_each(?))", json.dumps(list(image_ids))
        scheme = self.scheme()
        if all(each.is_lesion for each in scheme.classes):
            rows = self._db.run(
                f"SELECT id FROM readings WHERE {among}"
                " AND EXISTS (SELECT 1 FROM findings WHERE reading_id = readings.id)",
                (listed,),
            )
            return {reading_id for (reading_id,) in rows}
        uses = self._uses(among, listed)
        return {use.reading_id for use in uses if scheme.applied(use.finding).is_lesion}

    def _own(self) -> list[ClassUse]:
        return self._uses(_MAY_BE_OWN)

    def _uses(self, condition: str, *values: str) -> list[ClassUse]:
        rows = self._db.run(
            "SELECT image_id, reading_id, kind, pathology, json_extract(data, '$.label'),"
            f" json_extract(data, '$.descriptors.{GIVEN_TYPE}') FROM readings"
            f" JOIN findings ON reading_id = readings.id WHERE {condition} AND json_valid(data)",
            values,
        )
        with self._db.decoding():
            return [ClassUse(row[0], row[1], _stub(*row[2:])) for row in rows]


def _has_class(scheme: LabelScheme, finding: Finding) -> bool:
    return bool(scheme.named(finding.label or finding.descriptors[GIVEN_TYPE]))


@lru_cache(maxsize=1024)
def _stub(kind: str, pathology: str, label: str | None, given: str | None) -> Finding:
    descriptors = {GIVEN_TYPE: given or ""}
    return Finding(
        None, Kind(kind), Pathology(pathology), descriptors=descriptors, label=label or ""
    )


@lru_cache(maxsize=8)
def _decoded(text: str) -> LabelScheme:
    return decode(text, LabelScheme)
