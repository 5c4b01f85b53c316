"""A project's label scheme: the classes that a finding can have, and their attributes."""

import colorsys
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import birads

GIVEN_TYPE = "given_type"
"""The descriptor that keeps an imported finding's own word for its class."""
_COLOURS = ("#7bd94f", "#ff5fd2", "#b98a5e", "#4d7cff", "#ffc2a8", "#8fa89b", "#c9e88a", "#b04fff")
"""For own classes. Yellow is the selection's and orange a model's, so neither is here."""
_KEYS = ("Alt+6", "Alt+7", "Alt+8", "Alt+9", "Alt+0")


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

    @property
    def is_lesion(self) -> bool:
        return self.kind is not Kind.ANATOMY

    def attribute(self, name: str) -> Attribute | None:
        return next((each for each in self.attributes if each.name == name), None)

    def renamed(self, name: str) -> "LabelClass":
        """Under a new name. Findings that have the old one stay of this class."""
        earlier = (old for old in (*self.other_names, self.name) if folded(old) != folded(name))
        return replace(self, name=name, other_names=tuple(earlier))

    def with_attributes(self, *attributes: Attribute) -> "LabelClass":
        """With the attributes, and the choices of each, that it lacks."""
        own = {folded(each.name): each for each in self.attributes}
        for each in attributes:
            known = own.setdefault(folded(each.name), each)
            terms = tuple(dict.fromkeys(known.terms + each.terms)) if known.terms else ()
            own[folded(each.name)] = replace(known, terms=terms)
        return replace(self, attributes=tuple(own.values()))


BUILT_IN = (
    LabelClass("unspecified", Kind.UNSPECIFIED, "#56b4e9"),
    LabelClass("mass", Kind.MASS, "#56b4e9", "Alt+1"),
    LabelClass("calcification", Kind.CALCIFICATION, "#7ff5e6", "Alt+2"),
    LabelClass("distortion", Kind.DISTORTION, "#ff6b6b", "Alt+3"),
    LabelClass("asymmetry", Kind.ASYMMETRY, "#d9a6ff", "Alt+4"),
    LabelClass("other", Kind.OTHER, "#b0bccb", "Alt+5"),
)


@dataclass(frozen=True)
class LabelScheme:
    """The BI-RADS types, and after them a project's own classes."""

    classes: tuple[LabelClass, ...] = BUILT_IN
    """A class's place here is its number in exports."""

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        earlier = {folded(name): each for each in self.classes for name in each.other_names}
        return earlier | {folded(each.name): each for each in self.classes}

    @property
    def meanings(self) -> dict[str, tuple[str, Kind]]:
        """All that `applied` depends on: the present name and the kind that each name has."""
        return {name: (each.name, each.kind) for name, each in self._by_name.items()}

    def named(self, name: str) -> LabelClass | None:
        """The class that has or had this name, in any letter case and with any separators."""
        return self._by_name.get(folded(name))

    def class_of(self, finding: Finding) -> LabelClass:
        given = finding.label or finding.descriptors.get(GIVEN_TYPE, "")
        own = self.named(given) if given else None
        # An imported word does not overrule a type that a reader has chosen since.
        if own and (finding.label or finding.kind in (Kind.OTHER, own.kind)):
            return own
        return self.named(finding.kind) or self._by_name[Kind.OTHER]

    def number_of(self, finding: Finding) -> int:
        """From 0. A label map's value is one more."""
        return self.classes.index(self.class_of(finding))

    def applied(self, finding: Finding) -> Finding:
        """The finding with its class's present name and kind. One of no known class stays."""
        if not self.named(finding.class_name):
            return finding
        own = self.class_of(finding)
        label = "" if own.is_built_in else own.name
        same = (label, own.kind) == (finding.label, finding.kind)
        return finding if same else replace(finding, label=label, kind=own.kind)

    def with_class(self, finding: Finding, new: LabelClass) -> Finding:
        """The finding in another class, without what described it only in the one before."""
        old = self.class_of(finding)
        if old.name == new.name:
            return finding

        def fits(name: str, value: str) -> bool:
            if attribute := new.attribute(name):
                return not attribute.terms or value in attribute.terms
            return name != GIVEN_TYPE and not old.attribute(name)

        kept = {k: v for k, v in birads().fitting(finding, new.kind).items() if fits(k, v)}
        label = "" if new.is_built_in else new.name
        finding = replace(finding, kind=new.kind, label=label, descriptors=kept)
        if new.is_lesion:
            return finding
        return replace(finding, pathology=Pathology.UNKNOWN, basis=Basis.UNKNOWN, lesion="")

    def changed(self, old: LabelClass, new: LabelClass) -> "LabelScheme":
        return LabelScheme(tuple(new if each == old else each for each in self.classes))

    def joined(self, *classes: LabelClass) -> "LabelScheme":
        """With the classes and attributes that it lacks. What it says of a class stands.

        A new class gets a colour and, while they last, a key that no other has.
        """
        scheme = self
        for each in classes:
            if known := next(filter(None, map(scheme.named, (each.name, *each.other_names))), None):
                alias = () if scheme.named(each.name) else (each.name,)
                fuller = replace(known, other_names=known.other_names + alias)
                scheme = scheme.changed(known, fuller.with_attributes(*each.attributes))
                continue
            colours, keys = {c.colour for c in scheme.classes}, {c.key for c in scheme.classes}
            colour = each.colour if each.colour not in ("", *colours) else scheme.free_colour()
            key = next((key for key in (each.key, *_KEYS) if key and key not in keys), "")
            scheme = LabelScheme((*scheme.classes, replace(each, colour=colour, key=key)))
        return scheme

    def free_colour(self) -> str:
        taken = {each.colour for each in self.classes}
        return next(colour for colour in _colours() if colour not in taken)


def descriptors_of(finding: Finding) -> dict[str, str]:
    """Its descriptors, less the imported word that only repeats its own class."""
    repeated = GIVEN_TYPE if finding.label else None
    return {name: value for name, value in finding.descriptors.items() if name != repeated}


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name without its letter case and its separators."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def _colours() -> Iterator[str]:
    yield from _COLOURS
    for step in count():  # The golden angle keeps hues apart.
        hue = 0.22 + 0.8 * (step * 0.618034 % 1)
        parts = colorsys.hls_to_rgb(hue, (0.5, 0.64, 0.78)[step % 3], 0.75)
        yield "#" + bytes(round(255 * part) for part in parts).hex()
