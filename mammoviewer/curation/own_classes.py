"""Changes to a label scheme that the window, the command and scripts share."""

from dataclasses import replace

from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.domain.scheme_rules import SchemeError
from mammoviewer.exchange.text import quoted


def class_named(scheme: LabelScheme, name: str) -> LabelClass:
    if own := scheme.named(name):
        return own
    names = ", ".join(each.name for each in scheme.classes[:20])
    raise SchemeError(f"has no class {quoted(name)}; its classes are {names}")


def own_class_named(scheme: LabelScheme, name: str) -> LabelClass:
    if (own := class_named(scheme, name)).is_built_in:
        raise SchemeError(f"{quoted(own.name)} is a BI-RADS type, which stays as it is")
    return own


def without(scheme: LabelScheme, own: LabelClass) -> LabelScheme:
    return LabelScheme(tuple(each for each in scheme.classes if each != own))


def merged(scheme: LabelScheme, own: LabelClass, into: LabelClass) -> LabelScheme:
    """The scheme in which the findings of one class belong to another."""
    if own == into:
        raise SchemeError(f"{quoted(own.name)} cannot be merged into itself")
    names = (*into.other_names, *own.other_names, own.name)
    both = replace(into, other_names=names).with_attributes(*own.attributes)
    return without(scheme, own).changed(into, both)
