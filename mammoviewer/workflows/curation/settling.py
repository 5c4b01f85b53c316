"""Settling images: a proposed consensus becomes the project's once an adjudicator accepts it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.exchange.text import counted
from mammoviewer.findings.consensus import Rule, propose
from mammoviewer.findings.matching import disagreement
from mammoviewer.findings.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.imaging.header import Header
from mammoviewer.progress import Progress, silent
from mammoviewer.project.backups import back_up_if_due
from mammoviewer.project.readings import latest
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import DISAGREE_FROM
from mammoviewer.workflows.curation.agreement import read_twice

_CONSENSUS = Reader("consensus", "Consensus", Role.CONSENSUS)


def consensus_reader(project: Project) -> Reader:
    """It joins the project with its first reading."""
    return next((r for r in project.readers.all() if r.role is Role.CONSENSUS), _CONSENSUS)


def voters(readings: Iterable[Reading]) -> list[Reading]:
    """The readings of an image that a consensus is made from."""
    read = (reading for reading in readings if reading.status is not Status.UNREAD)
    return [reading for reading in latest(read) if reading.reader.role is not Role.CONSENSUS]


def accepting(current: Reading, readings: Sequence[Reading], header: Header, rule: Rule) -> Edit:
    """The edit that turns the consensus reading `current` into the proposal."""
    findings, summary = propose(readings, header, rule)
    return Edit(
        f"Accept {rule.value} consensus",
        put=findings,
        remove=tuple(finding.id for finding in current.findings),
        summary=replace(summary, finished=bool(findings) or summary.clear),
    )


@dataclass
class Proposal:
    edits: list[tuple[Reading, Edit]]
    settled: int = 0
    """Images that have a consensus already. They are left as they are."""
    left: int = 0
    """Images left to the adjudicator."""

    def words(self) -> str:
        findings = sum(len(edit.put) for _, edit in self.edits)
        return (
            f"{counted(len(self.edits), 'image')} with {counted(findings, 'finding')};"
            f" {self.left} left to settle one by one; {self.settled} settled before."
        )


def propose_all(
    path: Path,
    rule: Rule,
    readers: Sequence[Reader] = (),
    disputed: bool = False,
    progress: Progress = silent,
) -> Proposal:
    """For each unsettled image that two have read; where they disagree, only with `disputed`."""
    proposal, chosen = Proposal([]), {reader.id for reader in readers}
    with Project(path) as project:
        consensus = consensus_reader(project)
        for image, readings in read_twice(project, progress, "Proposing a consensus"):
            voting = [r for r in voters(readings) if not chosen or r.reader.id in chosen]
            if any(reading.reader.role is Role.CONSENSUS for reading in readings):
                proposal.settled += 1
            elif len(voting) > 1:
                current = project.readings.get(image.id, consensus)
                edit = accepting(current, voting, image.header, rule)
                decided = current.after(edit).status is not Status.UNREAD
                if decided and (disputed or disagreement(voting, image.header) < DISAGREE_FROM):
                    proposal.edits.append((current, edit))
                else:
                    proposal.left += 1
    return proposal


def accept_all(
    path: Path, proposal: Proposal, adjudicator: str, progress: Progress = silent
) -> None:
    """In one transaction. An image that someone has settled meanwhile keeps that consensus."""
    back_up_if_due(path)
    with Project(path) as project, project.transaction():
        for number, (reading, edit) in enumerate(proposal.edits):
            progress(number / len(proposal.edits), "Storing the consensus")
            now = project.readings.get(reading.image_id, reading.reader)
            if now.status is Status.UNREAD and project.images.get(reading.image_id):
                project.readings.apply(reading, edit, adjudicator)
