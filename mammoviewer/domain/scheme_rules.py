"""What a label scheme may hold."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.scheme import (
    BUILT_IN,
    GIVEN_TYPE,
    Attribute,
    LabelClass,
    LabelScheme,
    folded,
)
from mammoviewer.errors import UserError

MOST_CLASSES = 255
"""A label map has one byte for each pixel."""
MOST_ATTRIBUTES, MOST_TERMS, LONGEST_NAME = 30, 100, 60
COLOUR = re.compile(r"#[0-9a-f]{6}")
_KEY = re.compile(r"(Ctrl\+)?(Alt\+)?(Shift\+)?([A-Z0-9]|F[1-9]|F1[0-2])")


class SchemeError(UserError):
    """A label scheme cannot be used. The text is the cause alone."""


def scheme_of(classes: Iterable[LabelClass]) -> LabelScheme:
    """The checked scheme of these classes. Missing BI-RADS types and colours are filled in."""
    given = [
        replace(each, name=each.name.strip(), colour=each.colour.lower(), key=each.key.title())
        for each in classes
    ]
    for each in given:
        _check_class(each)
    first = []
    for usual in BUILT_IN:
        own = next((each for each in given if each.name == usual.name and each.is_built_in), None)
        if own:
            given.remove(own)
            first.append(replace(own, colour=own.colour or usual.colour))
        else:
            first.append(usual)
    scheme = LabelScheme((*first, *given))
    _check_distinct(scheme.classes)
    for each in given:
        if not each.colour:
            scheme = scheme.changed(each, replace(each, colour=scheme.free_colour()))
    return scheme


def is_name(text: str) -> bool:
    """Whether the text can name a class or an attribute."""
    return is_term(text) and bool(folded(text))


def is_term(text: str) -> bool:
    """Whether the text can be one of an attribute's choices."""
    return len(text) <= LONGEST_NAME and text.isprintable() and bool(text.strip())


def is_reserved(attribute: str) -> bool:
    """Whether findings have a descriptor of this name in every project."""
    return folded(attribute) in map(folded, (*birads().descriptors, GIVEN_TYPE, "given_pathology"))


def _check_name(text: str, what: str) -> None:
    if not is_name(text):
        shown = f", unlike {text[:30]!r}" if text else ""
        raise SchemeError(f"{what} needs 1 to {LONGEST_NAME} characters on one line{shown}")


def _check_class(each: LabelClass) -> None:
    for name in (each.name, *each.other_names):
        _check_name(name, "the name of a class")
    if each.colour and not COLOUR.fullmatch(each.colour):
        raise SchemeError(f'the colour of "{each.name}" should be written as #rrggbb')
    if each.key and not _KEY.fullmatch(each.key):
        raise SchemeError(
            f'the key of "{each.name}" should be a letter, a digit or F1 to F12, alone or as in '
            "Ctrl+Alt+Shift+P"
        )
    if len(each.attributes) > MOST_ATTRIBUTES:
        raise SchemeError(f'"{each.name}" has more than {MOST_ATTRIBUTES} attributes')
    for attribute in each.attributes:
        _check_attribute(attribute, each)
    if twice := _repeated(attribute.name for attribute in each.attributes):
        raise SchemeError(f'"{each.name}" has the attribute "{twice}" twice')


def _check_attribute(attribute: Attribute, owner: LabelClass) -> None:
    _check_name(attribute.name, f'an attribute of "{owner.name}"')
    if is_reserved(attribute.name):
        raise SchemeError(f'"{attribute.name}" is a BI-RADS descriptor; choose another name')
    if len(attribute.terms) > MOST_TERMS:
        raise SchemeError(f'"{attribute.name}" has more than {MOST_TERMS} choices')
    for term in attribute.terms:
        if not is_term(term):
            _check_name(term, f'a choice of "{attribute.name}"')
    if len(set(attribute.terms)) < len(attribute.terms):
        raise SchemeError(f'"{attribute.name}" has the same choice twice')


def _check_distinct(classes: tuple[LabelClass, ...]) -> None:
    if len(classes) > MOST_CLASSES:
        raise SchemeError(f"a scheme has at most {MOST_CLASSES} classes")
    if twice := _repeated(each.name for each in classes):
        raise SchemeError(f'there are two classes called "{twice}"')
    if twice := _repeated(name for each in classes for name in (each.name, *each.other_names)):
        raise SchemeError(f'"{twice}" is an earlier name of a class, which findings may still have')
    if twice := _repeated(each.key for each in classes if each.key):
        raise SchemeError(f"two classes have the key {twice}")


def _repeated(names: Iterable[str]) -> str:
    seen = set()
    for name in names:
        if folded(name) in seen:
            return name
        seen.add(folded(name))
    return ""
