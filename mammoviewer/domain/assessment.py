"""What a BI-RADS assessment calls for, however a reader or a data set has spelled it."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Advice(StrEnum):
    """The step that an assessment leads to."""

    NONE = ""
    """There is no assessment, or its text names no category."""
    ROUTINE = "routine"
    RECALL = "recall"
    FOLLOW_UP = "follow up"
    BIOPSY = "biopsy"


_CATEGORY = re.compile(r"\s*(?:bi-?rads)?\W*([0-6])", re.IGNORECASE)
_ADVICE = (
    {"0": Advice.RECALL, "3": Advice.FOLLOW_UP}
    | dict.fromkeys("12", Advice.ROUTINE)
    | dict.fromkeys("456", Advice.BIOPSY)
)
# The order in which categories overrule each other, by the urgency of what they call for.
_URGENCY = ("1", "2", "3", "6", "0", "4", "4A", "4B", "4C", "5")
_USUAL_MANAGEMENT = {
    "0": ("additional imaging", "comparison with prior studies"),
    "1": ("routine screening",),
    "2": ("routine screening",),
    "3": ("short-interval follow-up",),
    "4": ("tissue diagnosis",),
    "5": ("tissue diagnosis",),
    "6": ("treatment of the known cancer",),
}


def main_category(assessment: str) -> str:
    """`4` for `4`, `4a` or `BI-RADS 4B`. Empty for text that names no category."""
    match = _CATEGORY.match(assessment)
    return match[1] if match else ""


def advice_of(assessment: str) -> Advice:
    return _ADVICE.get(main_category(assessment), Advice.NONE)


def is_abnormal(assessment: str) -> bool:
    """Whether it calls for more than routine screening. Unknown text is evidence of nothing."""
    return advice_of(assessment) not in (Advice.NONE, Advice.ROUTINE)


def usual_management(assessment: str) -> tuple[str, ...]:
    """The lexicon's terms for what a category leads to, the most usual first."""
    return _USUAL_MANAGEMENT.get(main_category(assessment), ())


def most_urgent(assessments: Iterable[str]) -> str:
    """The category that overrules the others. Empty if none of them names one."""
    known = (a.upper() if a.upper() in _URGENCY else main_category(a) for a in assessments)
    return max(filter(None, known), key=_URGENCY.index, default="")


def graver(one: str, other: str) -> str:
    """The more urgent of two, as it is written; the first if neither is."""
    overrules = most_urgent((one, other)) != most_urgent((one,))
    return other if overrules or not one else one


def outranks(one: str, other: str) -> bool:
    one, other = one.upper(), other.upper()
    if one not in _URGENCY or other not in _URGENCY or (one[0], other) == ("4", "4"):
        return False
    return _URGENCY.index(one) > _URGENCY.index(other)
