"""What a draft lacks, and where it contradicts itself. Nothing here fills anything in."""

from mammoviewer.domain.assessment import outranks, usual_management
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.quadrants import quadrants_at
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import STANDARD_VIEWS, Study, StudyReading
from mammoviewer.domain.wording import SIDES
from mammoviewer.reporting.lesions import LinkedLesion, lesions_of

_AT_ANY_HOUR = ("central", "retroareolar")


def gaps(report: Report, study: StudyReading) -> list[str]:
    """The entries that a report still needs before it can be finished."""
    needed = {
        f"{side} {name}": f"the {SIDES[side].lower()} breast's {name}"
        for side in study.study.sides
        for name in ("composition", "assessment")
    }
    needed |= {"assessment": "the overall assessment", "management": "the management"}
    return [words for name, words in needed.items() if not report[name]]


def missing_views(study: Study, *, both_breasts: bool = False) -> list[str]:
    """The standard views that an imaged breast lacks, as when a file could not be opened."""
    sides = {record.header.side for record in study.standard}
    wanted = (view for view in STANDARD_VIEWS if view[0] in sides or (sides and both_breasts))
    return [view for view in wanted if not (study.view(view) or study.in_parts(view))]


def doubts(report: Report, study: StudyReading) -> list[str]:
    """Contradictions that the reader is asked about, and may overrule."""
    found, overall, lesions = [], report["assessment"], lesions_of(study)
    for side in study.study.sides:
        own, breast = report[f"{side} assessment"], f"the {SIDES[side].lower()} breast"
        if outranks(own, overall):
            found.append(f"The overall assessment is {overall}, but {breast} is {own}.")
        if own == "1" and any(lesion.side == side for lesion in lesions):
            found.append(f"There are findings in {breast}, which is assessed as negative.")
    for lesion in lesions:
        above = report[f"{lesion.side} assessment"] or overall
        for own in {finding.descriptors.get("assessment", "") for finding in lesion.findings}:
            if outranks(own, above):
                found.append(f"A finding on {lesion.views} is {own}, but its breast is {above}.")
        if lesion.findings[0].kind is Kind.UNSPECIFIED:
            found.append(f"Finding {lesion.number} on {lesion.views} has no type.")
        found += _misplaced(lesion)
    usual = usual_management(overall)
    if usual and report["management"] and report["management"] not in usual:
        found.append(f"Category {overall} does not usually lead to {report['management']}.")
    return found


def _misplaced(lesion: LinkedLesion) -> list[str]:
    """Where a lesion's quadrant and its clock position disagree."""
    lexicon, found = birads().descriptors, []
    for finding in lesion.findings if lesion.side else ():
        quadrant, clock = (
            lexicon[name].term(finding.descriptors.get(name, "")) for name in ("quadrant", "clock")
        )
        if not (quadrant and clock) or quadrant.name in _AT_ANY_HOUR:
            continue
        named = "upper outer" if quadrant.name == "axillary tail" else quadrant.name
        if named not in (fitting := quadrants_at(lesion.side, int(clock.name))):
            found.append(
                f"Finding {lesion.number} on {lesion.views} is in the {quadrant.words}, but"
                f" {clock.words} in the {SIDES[lesion.side].lower()} breast is"
                f" {' or '.join(fitting)}."
            )
    return list(dict.fromkeys(found))
