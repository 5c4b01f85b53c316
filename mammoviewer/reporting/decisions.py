"""What a normal study or a recall is signed with, and what speaks against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mammoviewer.domain.assessment import is_abnormal, main_category, most_urgent
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.domain.wording import SIDES
from mammoviewer.errors import UserError
from mammoviewer.reporting.checks import doubts
from mammoviewer.reporting.composition import Composition
from mammoviewer.reporting.conclusion import completed
from mammoviewer.reporting.impressions import NORMAL, RECALL, filled
from mammoviewer.reporting.lesions import lesions_of

_ROUTINE = "routine screening"


@dataclass(frozen=True)
class Decision:
    """A report that is about to be signed."""

    study: StudyReading
    draft: Report
    """As the reader left it."""
    report: Report
    """The draft with all that is added to it."""
    doubts: tuple[str, ...] = ()
    """What the reader is told before signing, and may overrule."""


@dataclass(frozen=True)
class OpenDraft:
    """What a one-key decision starts from. Its methods raise UserError to refuse."""

    study: StudyReading
    draft: Report
    compositions: Mapping[str, Composition]
    """By side: those that the reader set or has on screen."""
    comparison: str
    templates: Mapping[str, str]

    def normal(self) -> Decision:
        if lesions := lesions_of(self.study):
            raise UserError(f"a finding is drawn on {lesions[0].views}")
        said = [self.draft[name] for name in ("assessment", "R assessment", "L assessment")]
        said += [reading.summary.assessment for _, reading in self.study]
        if other := next((each for each in said if main_category(each) not in ("", "1")), ""):
            raise UserError(f"you have assessed it as category {other}")
        if self.draft["management"] not in ("", _ROUTINE):
            raise UserError(f"its report asks for {self.draft['management']}")
        entries = {f"{side} assessment": "1" for side in self.study.study.sides}
        report, found = self._report(entries | {"assessment": "1"}, NORMAL), []
        if report["impression"] != self._impression(report, NORMAL):
            found.append("The report has an impression of your own, which would be signed too.")
        return Decision(self.study, self.draft, report, tuple(found))

    def recall(self, recalled: Sequence[str]) -> Decision:
        """A recalled breast is category 0, unless the reader has given it a more urgent one."""
        sides = self.study.study.sides or recalled
        if absent := [side for side in recalled if side not in sides]:
            raise UserError(f"the study has no image of {_breast(absent[0])}")
        overall = self.draft["assessment"]
        if overall and not is_abnormal(overall):
            raise UserError(f"you have assessed it as category {overall}")
        if self.draft["management"] == _ROUTINE:
            raise UserError(f"its report asks for {_ROUTINE}")
        entries = {f"{s} assessment": self._assessment(s, s in recalled) for s in sides}
        report, found = self._report(entries, RECALL), []
        drawn = {lesion.side for lesion in lesions_of(self.study)}
        for side in sides:
            if side not in recalled and side in self._sides_with_open_findings():
                found.append(
                    f"There is a finding in {_breast(side)}, which is not recalled and would be"
                    " signed as benign."
                )
            elif side in recalled and side not in drawn and drawn & set(sides):
                found.append(f"No finding is drawn in {_breast(side)}.")
        if self.draft["impression"] and report["impression"] == self._impression(report, NORMAL):
            found.append("The report has the impression of a normal study.")
        return Decision(self.study, self.draft, report, (*found, *doubts(report, self.study)))

    def suggested_sides(self) -> tuple[str, ...]:
        """The breasts that the findings and the entries speak of recalling."""
        drawn = self._sides_with_open_findings()
        return tuple(s for s in SIDES if s in drawn or is_abnormal(self.draft[f"{s} assessment"]))

    def _sides_with_open_findings(self) -> set[str]:
        """Those with a finding that is not assessed as benign."""
        return {
            lesion.side
            for lesion in lesions_of(self.study)
            for finding in lesion.findings
            if main_category(finding.descriptors.get("assessment", "")) != "2"
        }

    def _assessment(self, side: str, recalled: bool) -> str:
        entered = self.draft[f"{side} assessment"]
        readings = [reading for record, reading in self.study if record.header.side == side]
        findings = [finding for reading in readings for finding in reading.lesions]
        said = [reading.summary.assessment for reading in readings]
        said += [finding.descriptors.get("assessment", "") for finding in findings]
        if entered and is_abnormal(entered) != recalled:
            raise UserError(f"you have assessed {_breast(side)} as category {entered}")
        if recalled:
            return entered or most_urgent(["0", *said])
        if is_abnormal(worst := most_urgent(said)):
            raise UserError(f"{_breast(side)} is not recalled, but has category {worst}")
        return entered or most_urgent(["2" if findings else "1", worst])

    def _report(self, entries: dict[str, str], template: str) -> Report:
        for side, composition in self.compositions.items():
            entries |= composition.entries(side)
        report = replace(self.draft, entries={**self.draft.entries, **entries})
        report = completed(report, self.study.study, self.comparison)
        impression = report["impression"].strip() or self._impression(report, template)
        return replace(report, entries={**report.entries, "impression": impression})

    def _impression(self, report: Report, template: str) -> str:
        return filled(self.templates[template], report, self.study)


def _breast(side: str) -> str:
    return f"the {SIDES[side].lower()} breast"
