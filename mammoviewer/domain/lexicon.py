"""The BI-RADS lexicon, read from resources/lexicon. Terms from elsewhere pass through as given."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from mammoviewer import locations
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.serial import from_plain

Coded = tuple[str, str, str]
"""A DICOM code: scheme, value and meaning."""

SEPARATOR = "; "
"""Between the terms of a descriptor that takes several."""


@dataclass(frozen=True)
class Term:
    """A value of a descriptor, with its key, its help and its words in a report."""

    name: str
    key: str
    help: str
    words: str
    code: Coded | None = None


@dataclass(frozen=True)
class Descriptor:
    """A property of a finding or a report, such as margin, with its terms."""

    name: str
    """Its key in `Finding.descriptors`."""
    title: str
    kinds: tuple[Kind, ...] = tuple(kind for kind in Kind if kind is not Kind.ANATOMY)
    """The findings that it describes; none for one that belongs to a report."""
    terms: tuple[Term, ...] = ()
    code: Coded | None = None
    several: bool = False
    unit: str = ""
    """Set for a descriptor that is a number."""

    def term(self, text: str) -> Term | None:
        """The term that `text` spells, in any letter case and with any punctuation."""
        wanted = _letters(text)
        return next((term for term in self.terms if _letters(term.name) == wanted), None)

    def split(self, value: str) -> list[str]:
        return [part for part in (value.split(SEPARATOR) if self.several else [value]) if part]

    def words(self, value: str) -> str:
        """A stored value as a report says it."""
        if self.unit:
            return f"{value} {self.unit}" if value.replace(".", "", 1).isdecimal() else value
        return ", ".join(t.words if (t := self.term(part)) else part for part in self.split(value))

    def toggled(self, value: str, term: Term) -> str:
        """The value after choosing `term`; choosing it again takes it away."""
        others = [part for part in self.split(value) if self.term(part) != term]
        if len(others) < len(self.split(value)):
            return SEPARATOR.join(others)
        return SEPARATOR.join([*others, term.name]) if self.several else term.name


@dataclass(frozen=True)
class Lexicon:
    """One edition's descriptors, and the codes of the kinds of finding."""

    edition: str
    kinds: Mapping[Kind, Coded]
    descriptors: Mapping[str, Descriptor]

    def describing(self, finding: Finding) -> list[Descriptor]:
        """Those that apply to the finding's kind, and any other that it has a value for."""
        return [
            descriptor
            for descriptor in self.descriptors.values()
            if finding.kind in descriptor.kinds or finding.descriptors.get(descriptor.name)
        ]

    def described(self, finding: Finding, name: str, value: str) -> Finding:
        """The finding with one descriptor set, or removed by an empty value."""
        values = {key: v for key, v in {**finding.descriptors, name: value}.items() if v}
        return replace(finding, descriptors=values, edition=finding.edition or self.edition)

    def fitting(self, finding: Finding, kind: Kind) -> dict[str, str]:
        """The descriptors to keep when a finding changes kind. Terms from elsewhere all stay."""

        def fits(name: str, value: str) -> bool:
            descriptor = self.descriptors.get(name)
            return descriptor is None or kind in descriptor.kinds or not descriptor.term(value)

        return {name: value for name, value in finding.descriptors.items() if fits(name, value)}


@cache
def birads() -> Lexicon:
    data = tomllib.loads((locations.resources() / "lexicon" / "birads-5.toml").read_text("utf-8"))
    for name, table in data["descriptors"].items():
        table["name"] = name
        for term in table.get("terms", ()):
            term.setdefault("words", term["name"])
    return from_plain(data, Lexicon)


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]+", "", text).casefold()
