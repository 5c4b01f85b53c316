"""What a draft lacks, and where it contradicts itself. Nothing here fills anything in."""

from mammoviewer.domain.report import Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.domain.wording import SIDES
from mammoviewer.reporting.lesions import lesions_of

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


def gaps(report: Report, study: StudyReading) -> list[str]:
    """The entries that a report still needs before it can be finished."""
    needed = {
        f"{side} {name}": f"the {SIDES[side].lower()} breast's {name}"
        for side in study.study.sides
        for name in ("composition", "assessment")
    }
    needed |= {"assessment": "the overall assessment", "management": "the management"}
    return [words for name, words in needed.items() if not report[name]]


def doubts(report: Report, study: StudyReading) -> list[str]:
    """Contradictions that the reader is asked about, and may overrule."""
    found, overall, lesions = [], report["assessment"], lesions_of(study)
    for side in study.study.sides:
        own, breast = report[f"{side} assessment"], f"the {SIDES[side].lower()} breast"
        if _outranks(own, overall):
            found.append(f"The overall assessment is {overall}, but {breast} is {own}.")
        if own == "1" and any(lesion.side == side for lesion in lesions):
            found.append(f"There are findings in {breast}, which is assessed as negative.")
    for lesion in lesions:
        above = report[f"{lesion.side} assessment"] or overall
        for own in {finding.descriptors.get("assessment", "") for finding in lesion.findings}:
            if _outranks(own, above):
                found.append(f"A finding on {lesion.views} is {own}, but its breast is {above}.")
    usual = _USUAL_MANAGEMENT.get(overall[:1])
    if usual and report["management"] and report["management"] not in usual:
        found.append(f"Category {overall} does not usually lead to {report['management']}.")
    return found


def _outranks(one: str, other: str) -> bool:
    one, other = one.upper(), other.upper()
    if one not in _URGENCY or other not in _URGENCY or (one[0], other) == ("4", "4"):
        return False
    return _URGENCY.index(one) > _URGENCY.index(other)
