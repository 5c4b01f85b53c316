"""Which reading is an image's truth, and whether a consensus still holds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from mammoviewer.domain.assessment import is_abnormal
from mammoviewer.domain.finding import Basis, Finding, Origin, Pathology
from mammoviewer.domain.reading import Edit, Reading, Role, Status, Summary
from mammoviewer.domain.scheme import descriptors_of

KEEP_CONSENSUS = "Keep consensus"
_ACCEPT_CONSENSUS = re.compile(r"Accept \w+ consensus")

Change = tuple[Reading, Edit]
"""An edit, and the reading that it was made to as it then was."""


class Doubt(Enum):
    """Why an image that has been read has no truth. Each ends a sentence that names the image."""

    SEVERAL = "has several readings and no consensus"
    UNSETTLED = "has a consensus that its readings have changed or contradicted since"
    CONTRADICTED = "was read as clear against an imported BI-RADS assessment, and has no consensus"
    HALF_REVIEWED = "has an accepted mark, but its review is not finished"


@dataclass(frozen=True)
class Truth:
    """What stands for an image in exports and training, or why nothing does."""

    readings: tuple[Reading, ...] = ()
    """As stored: the one that is the truth, or those that are in doubt. None if it is unread."""
    doubt: Doubt | None = None
    summary: Summary | None = None
    """The true reading's, with the density and assessment that only other readings give."""
    anatomy: tuple[Finding, ...] = ()
    """That of readings which say nothing of lesions, in classes that the true reading lacks."""

    @property
    def reading(self) -> Reading | None:
        """What exports and training use. Its status is unread if it has only such labels."""
        if self.doubt or not self.readings:
            return None
        own = self.readings[0]
        return replace(
            own, findings=own.findings + self.anatomy, summary=self.summary or own.summary
        )

    def so_far(self) -> "Truth":
        """The same without the doubt of an unfinished review, for what needs no list of lesions."""
        return replace(self, doubt=None) if self.doubt is Doubt.HALF_REVIEWED else self

    def problem(self, option: str = "--reader NAME") -> str:
        """The doubt, and what to do about it. `option` is how the user names a reader."""
        assert self.doubt
        if self.doubt is Doubt.HALF_REVIEWED:
            return f"{self.doubt.value}; finish it, or mark the image done"
        names = ", ".join(reading.reader.name for reading in self.readings)
        return f"{self.doubt.value} ({names}); settle it, or choose a reader ({option})"


def standing(readings: Iterable[Reading]) -> list[Reading]:
    """Each reader's last finished round of an image, or else the last that says something."""
    found: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda r: (is_begun(r), r.summary.finished, r.round)):
        if is_begun(reading) or reading.findings:
            found[reading.reader.id] = reading
    return sorted(found.values(), key=lambda reading: reading.round)


def is_read(reading: Reading) -> bool:
    return reading.status is not Status.UNREAD


def is_begun(reading: Reading) -> bool:
    """Whether it says anything of the image, other than where its anatomy lies."""
    return is_read(reading) or bool(reading.summary.density or reading.summary.assessment)


def consensus_of(readings: Iterable[Reading]) -> Reading | None:
    """One of anatomy alone counts only where nobody says anything of lesions."""
    current = standing(readings)
    unread = not any(map(is_read, current))
    found = (r for r in current if _is_consensus(r) and (is_read(r) or (unread and r.findings)))
    return next(found, None)


def voters(readings: Iterable[Reading]) -> list[Reading]:
    """What a consensus is made from, including readings with only labels or anatomy."""
    return [reading for reading in standing(readings) if not _is_consensus(reading)]


def comparable(readings: Sequence[Reading]) -> list[Reading]:
    """Those that speak of lesions; or if none does, those with anatomy."""
    return list(filter(is_read, readings)) or [reading for reading in readings if reading.findings]


def has_given_lesions(reading: Reading) -> bool:
    """Whether an import or a consensus has listed its lesions, so no review asks for the rest."""
    return any(f.origin in (Origin.IMPORTED, Origin.CONSENSUS) for f in reading.lesions)


def truth_of(
    readings: Sequence[Reading], *, settled: bool, mark_taken: bool, reader_id: str = ""
) -> Truth:
    """The named reader's reading; or else the consensus, or else the only reading.

    `settled` says that the consensus, if there is one, still holds. `mark_taken` says that a
    review has accepted a model's mark: until it ends, other lesions would pass for background.
    """
    truth = _chosen(readings, settled, reader_id)
    reading = truth.reading if mark_taken else None
    if reading and reading.lesions and not (reading.summary.finished or has_given_lesions(reading)):
        return replace(truth, doubt=Doubt.HALF_REVIEWED)
    return truth


def _chosen(readings: Sequence[Reading], settled: bool, reader_id: str) -> Truth:
    consensus, others = consensus_of(readings), voters(readings)
    if reader_id and not (consensus and consensus.reader.id == reader_id):
        return Truth(tuple(r for r in standing(readings) if r.reader.id == reader_id))
    if consensus and not settled:
        return Truth((consensus, *others), Doubt.UNSETTLED)
    read = [consensus] if consensus else list(filter(is_read, others))
    if len(read) > 1:
        return Truth(tuple(read), Doubt.SEVERAL)
    if not read and not others:
        return Truth()
    own = (read or others)[0]
    labels = [other for other in others if not is_read(other)]
    drawn = Counter(name for reading in labels for name in _anatomy_classes(reading))
    if not read and max(drawn.values(), default=0) > 1:
        return Truth(tuple(reading for reading in labels if reading.findings), Doubt.SEVERAL)
    if not consensus and clear_against_evidence(others):
        return Truth((own, *labels), Doubt.CONTRADICTED)
    given = own.summary if read else Summary()
    summary = replace(
        own.summary,
        density=given.density or _agreed(r.summary.density for r in labels),
        assessment=given.assessment or _agreed(r.summary.assessment for r in labels),
    )
    wanted = {name for name, readers in drawn.items() if readers == 1} - _anatomy_classes(own)
    anatomy = tuple(f for reading in labels for f in reading.anatomy if f.class_name in wanted)
    return Truth((own,), summary=summary, anatomy=anatomy)


def is_proven(finding: Finding) -> bool:
    """Whether it rests on a biopsy, or is a data set's own cancer."""
    imported = finding.origin is Origin.IMPORTED and finding.basis is not Basis.OPINION
    return finding.basis is Basis.BIOPSY or (imported and finding.pathology is Pathology.MALIGNANT)


def rules_out_clear(reading: Reading) -> bool:
    """Whether it holds evidence that readers who saw nothing cannot outvote."""
    given = [f.descriptors.get("assessment", "") for f in reading.lesions]
    assessed = any(map(is_abnormal, (reading.summary.assessment, *given)))
    return any(map(is_proven, reading.lesions)) or (assessed and reading.reader.role is Role.TRUTH)


def clear_against_evidence(readings: Iterable[Reading]) -> bool:
    """Whether someone calls the image clear, and another reading rules that out."""
    voting = voters(readings)
    clear = [reading for reading in voting if reading.status is Status.CLEAR]
    return any(rules_out_clear(other) for one in clear for other in voting if other is not one)


def consensus_holds(changes: Iterable[Change]) -> bool:
    """Whether no reading has changed since the image was settled, given all its changes in order.

    An adjudicator settles it by starting, accepting or keeping a consensus, or by marking it
    done. Correcting it does not. A new reader who only confirms that it is clear changes nothing,
    and nor does anatomy of a class that the consensus lacks.
    """
    readings: dict[tuple[str, int], Reading] = {}
    settlings: list[tuple[str, list[Reading] | None]] = []
    for before, edit in changes:
        after = readings[before.reader.id, before.round] = before.after(edit)
        if not _is_consensus(after):
            continue
        action = edit.action.removeprefix("Redo: ")
        if action.startswith("Undo: "):
            if settlings and settlings[-1][0] == action.removeprefix("Undo: "):
                settlings.pop()
        elif _ACCEPT_CONSENSUS.fullmatch(action):
            voting = voters(readings.values())
            wrong = after.status is Status.CLEAR and any(map(rules_out_clear, voting))
            settlings.append((action, None if wrong else voting))
        elif (
            action == KEEP_CONSENSUS
            or after.summary.finished > before.summary.finished
            or (
                not is_read(before) and (is_read(after) or (after.findings and not before.findings))
            )
        ):
            settlings.append((action, voters(readings.values())))
    consensus = consensus_of(readings.values())
    if consensus is None or not settlings or (basis := settlings[-1][1]) is None:
        return False
    settled = _anatomy_classes(consensus)

    def relevant(voting: Iterable[Reading]) -> list[Reading]:
        return standing(_with_anatomy(reading, settled) for reading in voting)

    then = {reading.reader.id: reading for reading in relevant(basis)}
    for reading in relevant(voters(readings.values())):
        earlier = then.pop(reading.reader.id, None)
        if not (says_the_same(earlier, reading) if earlier else _confirms(reading, consensus)):
            return False
    return not then


def read_unaided(reading: Reading, changes: Iterable[Change]) -> bool:
    """Whether it was finished, as it now stands, before its reader saw any model's result."""
    finished = None
    for before, edit in changes:
        if before.reader.id == reading.reader.id:
            after = before.after(edit)
            if after.summary.saw_model or any(finding.saw_model for finding in edit.put):
                return finished is not None and says_the_same(finished, reading)
            if after.round == reading.round:
                finished = after if after.summary.finished else None
    return True


def says_the_same(a: Reading, b: Reading) -> bool:
    """Whether two readings agree, apart from notes and from how and when they were made."""
    if (a.status, a.summary.density, a.summary.assessment, len(a.findings)) != (
        b.status,
        b.summary.density,
        b.summary.assessment,
        len(b.findings),
    ):
        return False
    rest = list(map(_substance, b.findings))
    for finding in map(_substance, a.findings):
        if finding not in rest:
            return False
        rest.remove(finding)
    return True


def _substance(finding: Finding) -> tuple[object, ...]:
    labels = finding.class_name, finding.pathology, finding.basis, descriptors_of(finding)
    return *labels, finding.frame, finding.outline


def _anatomy_classes(reading: Reading) -> set[str]:
    return {finding.class_name for finding in reading.anatomy}


def _with_anatomy(reading: Reading, classes: set[str]) -> Reading:
    kept = (f for f in reading.findings if f.is_lesion or f.class_name in classes)
    return replace(reading, findings=tuple(kept))


def _confirms(reading: Reading, consensus: Reading) -> bool:
    own, settled = reading.summary, consensus.summary
    return (
        reading.status in (Status.UNREAD, consensus.status)
        and not reading.findings
        and own.density in ("", settled.density)
        and own.assessment in ("", settled.assessment)
    )


def _is_consensus(reading: Reading) -> bool:
    return reading.reader.role is Role.CONSENSUS


def _agreed(labels: Iterable[str]) -> str:
    given = set(labels) - {""}
    return given.pop() if len(given) == 1 else ""
