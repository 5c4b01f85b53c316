"""What a BI-RADS assessment calls for, however a reader or a data set has spelled it."""

import re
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


def main_category(assessment: str) -> str:
    """`4` for `4`, `4a` or `BI-RADS 4B`. Empty for text that names no category."""
    match = _CATEGORY.match(assessment)
    return match[1] if match else ""


def advice_of(assessment: str) -> Advice:
    return _ADVICE.get(main_category(assessment), Advice.NONE)


def is_abnormal(assessment: str) -> bool:
    """Whether it calls for more than routine screening. Unknown text is evidence of nothing."""
    return advice_of(assessment) not in (Advice.NONE, Advice.ROUTINE)
