"""A project's label scheme: the classes that a finding can have, and their attributes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from mammoviewer.domain.finding import Finding, Kind

GIVEN_TYPE = "given_type"
"""The descriptor that keeps an imported finding's own word for its class."""


@dataclass(frozen=True)
class Attribute:
    """A property that a project gives its findings. Its values are among their descriptors."""

    name: str
    terms: tuple[str, ...] = ()
    """The choices. With none, any text."""


@dataclass(frozen=True)
class LabelClass:
    """A class of finding."""

    name: str
    kind: Kind = Kind.OTHER
    """The BI-RADS type that it counts as, or ANATOMY if it is no lesion."""
    colour: str = ""
    """As `#rrggbb`."""
    key: str = ""
    attributes: tuple[Attribute, ...] = ()
    other_names: tuple[str, ...] = ()
    """Earlier names and other people's, which stored and imported findings may have."""

    @property
    def is_built_in(self) -> bool:
        return self.name == self.kind and self.kind is not Kind.ANATOMY


@dataclass(frozen=True)
class LabelScheme:
    """The BI-RADS types, and after them a project's own classes."""

    classes: tuple[LabelClass, ...] = tuple(
        LabelClass(kind.value, kind) for kind in Kind if kind is not Kind.ANATOMY
    )
    """A class's place here is its number in exports."""

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        earlier = {_folded(name): each for each in self.classes for name in each.other_names}
        return earlier | {_folded(each.name): each for each in self.classes}

    def named(self, name: str) -> LabelClass | None:
        """The class that has or had this name, in any letter case and with any separators."""
        return self._by_name.get(_folded(name))

    def class_of(self, finding: Finding) -> LabelClass:
        given = finding.label or finding.descriptors.get(GIVEN_TYPE, "")
        own = self.named(given) if given else None
        if own and (finding.label or not own.is_built_in):
            return own
        return self.named(finding.kind) or self._by_name[Kind.OTHER]

    def number_of(self, finding: Finding) -> int:
        """From 0. A label map's value is one more."""
        return self.classes.index(self.class_of(finding))

    def applied(self, finding: Finding) -> Finding:
        """The finding with its class's present name and kind."""
        own = self.class_of(finding)
        label = "" if own.is_built_in else own.name
        same = (label, own.kind) == (finding.label, finding.kind)
        return finding if same else replace(finding, label=label, kind=own.kind)

    def joined(self, *classes: LabelClass) -> "LabelScheme":
        """With those of these classes that it lacks."""
        scheme = self
        for each in classes:
            if not scheme.named(each.name):
                scheme = LabelScheme((*scheme.classes, each))
        return scheme


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()
