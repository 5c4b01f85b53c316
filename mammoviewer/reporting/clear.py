"""When an image may not be called clear, though it has no finding."""

from mammoviewer.domain.assessment import is_abnormal
from mammoviewer.domain.reading import Summary
from mammoviewer.domain.report import Report

_ROUTINE = ("", "routine screening")


def against_clear(summary: Summary, side: str | None, report: Report) -> str:
    """What the reader has said that calls for more than routine screening, or nothing.

    The overall assessment holds for both breasts, unless the report lays it to the other one.
    """
    overall, management = report["assessment"], report["management"]
    own = report[f"{side} assessment"]
    other = report[{"L": "R assessment", "R": "L assessment"}.get(side or "", "")]
    if side is None:
        own = next(filter(is_abnormal, (report["R assessment"], report["L assessment"])), "")
    stated = summary.assessment
    for addendum in report.addenda:
        if addendum.assessment:  # It names no breast, and overrules what came before.
            overall, management, own, other, stated = addendum.assessment, "", "", "", ""
        management = addendum.management or management
    laid_to_other = bool(own) and is_abnormal(other)
    for assessment in (own, stated, "" if laid_to_other else overall):
        if is_abnormal(assessment):
            return f"it is assessed as category {assessment}"
    if management not in _ROUTINE and not laid_to_other:
        return f"its report asks for {management}"
    return ""
