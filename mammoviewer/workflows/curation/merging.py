"""Bringing the readings of a returned pack into a project, without losing any on either side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.findings.reading import Reader, Reading, Role
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project import backups
from mammoviewer.project.history import Revision
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project
from mammoviewer.workflows.curation.packs import PACK_FILE


@dataclass
class Merged:
    added: int = 0
    continued: int = 0
    """Merged before, and worked on in the pack since."""
    repeated: int = 0
    """Added as a further round, beside a different reading by the same reader."""
    known: int = 0
    foreign: int = 0
    """Of images that the project does not have. They stay in the pack."""

    def words(self) -> str:
        counts = {
            "added": self.added,
            "continued from an earlier merge": self.continued,
            "added as a further round": self.repeated,
            "already here": self.known,
            "left in the pack, as this project lacks their images": self.foreign,
        }
        parts = [f"{count} {words}" for words, count in counts.items() if count]
        return f"Readings: {', '.join(parts)}." if parts else "The pack holds no reading yet."


def merge_all(path: Path, packs: Sequence[Path], progress: Progress = silent) -> str:
    """Each pack by itself, so a bad one stops no other. Says what became of them."""
    lines = []
    for number, pack in enumerate(packs):
        share = portion(progress, number / len(packs), (number + 1) / len(packs))
        try:
            lines.append(f"{pack.parent.name}/{pack.name}: {merge(path, pack, share).words()}")
        except UserError as error:
            lines.append(str(error))
    return "   ".join(lines)


def merge(path: Path, pack_path: Path, progress: Progress = silent) -> Merged:
    """In one transaction, with each revision's author and time. The pack is not changed."""
    pack_path = pack_path / PACK_FILE if pack_path.is_dir() else pack_path
    merged = Merged()
    with Project(path) as project, Project(pack_path) as pack:
        if path.samefile(pack_path):
            raise UserError(f"{pack_path}: is the project itself")
        pack.database.check()
        backups.back_up_if_due(path)
        sources, images = pack.records.all("source"), pack.images.all()
        shared = 0
        with project.transaction():
            for number, packed in enumerate(images):
                progress(number / len(images), "Merging readings")
                image = project.images.by_digest(sources.get(str(packed.id), packed.digest))
                readings = sorted(pack.readings.of_image(packed.id), key=lambda r: r.round)
                if image is None:
                    merged.foreign += len(readings)
                    continue
                shared += 1
                for reading in readings:
                    own = Reading(image.id, _admitted(reading.reader))
                    _merge_reading(project, own, pack.history.of(reading), merged)
                for remark in pack.remarks.of_image(packed.id):
                    _merge_remark(project, image.id, remark)
        if not shared:
            raise UserError(f"{pack_path}: has none of the images of {path.name}")
    return merged


def _admitted(reader: Reader) -> Reader:
    """A pack cannot settle an image."""
    if reader.role is Role.CONSENSUS:
        return Reader(f"merged-{reader.id}", f"Merged {reader.name.lower()}")
    return reader


def _merge_reading(project: Project, own: Reading, theirs: list[Revision], merged: Merged) -> None:
    rounds = [r for r in project.readings.of_image(own.image_id) if r.reader.id == own.reader.id]
    histories = [(reading, project.history.of(reading)) for reading in rounds]
    if not theirs or any(ours[: len(theirs)] == theirs for _, ours in histories):
        merged.known += bool(theirs)
        return
    for reading, ours in histories:
        if ours and theirs[: len(ours)] == ours:
            own, theirs = reading, theirs[len(ours) :]
            merged.continued += 1
            break
    else:
        own = replace(own, round=1 + max((reading.round for reading in rounds), default=0))
        merged.repeated += bool(rounds)
        merged.added += not rounds
    for revision in theirs:
        edit = revision.edit(revision.action)
        project.readings.apply(own, edit, revision.author, time=revision.time)


def _merge_remark(project: Project, image_id: int, theirs: Remark) -> None:
    ours = project.remarks.get(image_id, _admitted(theirs.reader))
    if theirs.comment in ours.comment:
        comment = ours.comment
    elif ours.comment in theirs.comment:
        comment = theirs.comment
    else:
        comment = f"{ours.comment}\n{theirs.comment}"
    project.remarks.put(image_id, Remark(ours.reader, ours.flagged or theirs.flagged, comment))
