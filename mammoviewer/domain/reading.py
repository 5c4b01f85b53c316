"""What one reader says of one image, and the edits that change it."""

from dataclasses import dataclass, replace
from enum import StrEnum

from mammoviewer.domain.finding import Finding, Origin

_CORRECTED = "then corrected"


class Role(StrEnum):
    """What kind of reader made a reading."""

    PERSON = "person"
    TRUTH = "truth"
    CONSENSUS = "consensus"
    LEARNER = "learner"
    """One attempt at a quiz. It never counts as a reading of the image."""


@dataclass(frozen=True)
class Reader:
    """A person, an imported truth, the consensus or a quiz attempt."""

    id: str
    name: str
    role: Role = Role.PERSON


NOBODY = Reader("", "")
"""Has the empty reading that stands in for an image without a truth."""


class Status(StrEnum):
    """What a reading says of its image."""

    UNREAD = "unread"
    CLEAR = "clear"
    FINDINGS = "findings"


@dataclass(frozen=True)
class Summary:
    """What a reading says of the image as a whole."""

    clear: bool = False
    """The reader looked and found nothing. Findings overrule it."""
    finished: bool = False
    density: str = ""
    """BI-RADS `a` to `d`, or a data set's own term."""
    assessment: str = ""
    saw_model: bool = False
    """A model's result for the image has been shown to this reader."""


@dataclass(frozen=True)
class Edit:
    """One undoable step: findings stored or replaced, findings removed, a new summary."""

    action: str
    put: tuple[Finding, ...] = ()
    remove: tuple[str, ...] = ()
    summary: Summary | None = None


@dataclass(frozen=True)
class Reading:
    """One reader's findings and summary for one image, in one round."""

    image_id: int
    reader: Reader
    round: int = 1
    """Counts up when a reader repeats a reading."""
    findings: tuple[Finding, ...] = ()
    summary: Summary = Summary()

    @property
    def lesions(self) -> tuple[Finding, ...]:
        """The findings that are not anatomy."""
        return tuple(finding for finding in self.findings if finding.is_lesion)

    @property
    def anatomy(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.is_lesion)

    @property
    def status(self) -> Status:
        if self.lesions:
            return Status.FINDINGS
        return Status.CLEAR if self.summary.clear else Status.UNREAD

    def finding(self, finding_id: str | None) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == finding_id), None)

    def completed(self, edit: Edit) -> Edit:
        """Add what an edit implies: a lesion ends "clear", and a finding says how it was made."""
        edit = replace(edit, put=tuple(map(self._noting_correction, edit.put)))
        if self.summary.saw_model:
            edit = replace(edit, put=tuple(replace(f, saw_model=True) for f in edit.put))
        if any(f.is_lesion for f in edit.put) and self.summary.clear and edit.summary is None:
            edit = replace(edit, summary=replace(self.summary, clear=False))
        return edit

    def _noting_correction(self, new: Finding) -> Finding:
        """An imported outline that has been changed is no longer its source's alone."""
        old = self.finding(new.id)
        reshaped = old and old.outline != new.outline and old.method == new.method
        if reshaped and new.origin is Origin.IMPORTED and not new.method.endswith(_CORRECTED):
            return replace(new, method=f"{new.method}, {_CORRECTED}".removeprefix(", "))
        return new

    def after(self, edit: Edit) -> "Reading":
        findings = {finding.id: finding for finding in (*self.findings, *edit.put)}
        kept = tuple(finding for key, finding in findings.items() if key not in edit.remove)
        return replace(self, findings=kept, summary=edit.summary or self.summary)

    def inverse(self, edit: Edit, action: str) -> Edit:
        """The edit that takes `self.after(edit)` back to this reading."""
        touched = {finding.id for finding in edit.put} | set(edit.remove)
        return Edit(
            action,
            put=tuple(finding for finding in self.findings if finding.id in touched),
            remove=tuple(new.id for new in edit.put if self.finding(new.id) is None),
            summary=edit.summary and self.summary,
        )
