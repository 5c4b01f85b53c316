"""Settling images: a proposed consensus becomes the project's once an adjudicator accepts it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mammoviewer.curation.agreement import read_twice
from mammoviewer.domain.consensus import Rule, propose
from mammoviewer.domain.matching import disagreement
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.domain.truth import (
    KEEP_CONSENSUS,
    Doubt,
    clear_against_evidence,
    comparable,
    consensus_of,
    is_read,
    voters,
)
from mammoviewer.imaging.header import Header
from mammoviewer.progress import Progress, silent
from mammoviewer.project.backups import back_up_if_due
from mammoviewer.project.readers import CONSENSUS
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import DISAGREE_FROM
from mammoviewer.words import counted

_CONSENSUS = Reader("consensus", CONSENSUS, Role.CONSENSUS)


def consensus_reader(project: Project) -> Reader:
    """The project's consensus reader, which is stored with its first reading."""
    return next((r for r in project.readers.all() if r.role is Role.CONSENSUS), _CONSENSUS)


def accepting(current: Reading, readings: Sequence[Reading], header: Header, rule: Rule) -> Edit:
    """The edit that turns the consensus reading `current` into the proposal."""
    findings, summary = propose(readings, header, rule)
    unread = not any(map(is_read, readings))
    settled = summary.clear or any(finding.is_lesion or unread for finding in findings)
    return Edit(
        f"Accept {rule.value} consensus",
        put=findings,
        remove=tuple(finding.id for finding in current.findings),
        summary=replace(summary, finished=settled),
    )


def keep(project: Project, image_id: int, adjudicator: str) -> None:
    """Settle an image again on the consensus that it has."""
    consensus = project.readings.get(image_id, consensus_reader(project))
    project.readings.apply(consensus, Edit(KEEP_CONSENSUS, summary=consensus.summary), adjudicator)


@dataclass
class Proposal:
    """The consensus edits that an adjudicator may accept."""

    edits: list[tuple[Reading, Edit]]
    readings: dict[int, list[Reading]] = field(default_factory=dict)
    """Of each image that is to be settled, as they were when this was proposed."""
    settled: int = 0
    """Images whose consensus still holds. They are left as they are."""
    left: int = 0
    """Images left to the adjudicator."""

    def words(self) -> str:
        findings = sum(len(edit.put) for _, edit in self.edits)
        return (
            f"{counted(len(self.edits), 'image')} with {counted(findings, 'finding')};"
            f" {self.left} left to settle one by one; {self.settled} settled before."
        )


def propose_all(
    project: Project,
    rule: Rule,
    readers: Sequence[Reader] = (),
    disputed: bool = False,
    progress: Progress = silent,
) -> Proposal:
    """Propose a consensus for each unsettled image; if its readers disagree, with `disputed`."""
    proposal, chosen = Proposal([]), {reader.id for reader in readers}
    consensus = consensus_reader(project)
    for image, readings in read_twice(project, progress, "Proposing a consensus"):
        voting = [
            r for r in voters(readings) if not chosen or r.reader.id in chosen or not is_read(r)
        ]
        read = comparable(voting)
        unsettled = project.readings.truth_among(readings).doubt is Doubt.UNSETTLED
        if consensus_of(readings) and not unsettled:
            proposal.settled += 1
        elif len(read) > 1:
            current = project.readings.get(image.id, consensus)
            edit = accepting(current, voting, image.header, rule)
            after = current.after(edit)
            wrong = after.status is Status.CLEAR and clear_against_evidence(readings)
            agreed = disputed or disagreement(read, image.header) < DISAGREE_FROM
            if after.summary.finished and agreed and not wrong:
                proposal.edits.append((current, edit))
                proposal.readings[image.id] = readings
            else:
                proposal.left += 1
        else:
            proposal.left += unsettled or clear_against_evidence(readings)
    return proposal


def accept_all(
    project: Project, proposal: Proposal, adjudicator: str, progress: Progress = silent
) -> None:
    """Store the proposal in one transaction, less images whose readings have changed since."""
    back_up_if_due(project.path)
    with project.transaction():
        for number, (reading, edit) in enumerate(proposal.edits):
            progress(number / len(proposal.edits), "Storing the consensus")
            if project.readings.of_image(reading.image_id) == proposal.readings[reading.image_id]:
                project.readings.apply(reading, edit, adjudicator)
