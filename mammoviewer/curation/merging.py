"""Bringing the readings of a returned pack into a project, without losing any on either side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoviewer.curation.packs import PACK_FILE
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Reader, Reading, Role
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.scheme_rules import SchemeError
from mammoviewer.errors import UserError
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project import backups
from mammoviewer.project.database import DAMAGED, StoreError
from mammoviewer.project.history import Revision
from mammoviewer.project.landmarks import StoredCorrection, corrections_of, store_correction
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project


@dataclass
class Merged:
    """How many of a pack's readings were added, continued or passed over."""

    added: int = 0
    continued: int = 0
    """Merged before, and worked on in the pack since."""
    repeated: int = 0
    """Added as a further round, beside a different reading by the same reader."""
    known: int = 0
    foreign: int = 0
    """Of images that the project does not have. They stay in the pack."""
    classes: tuple[str, ...] = ()
    """Those that the pack has added to the label scheme."""

    def words(self) -> str:
        counts = {
            "added": self.added,
            "continued from an earlier merge": self.continued,
            "added as a further round": self.repeated,
            "already here": self.known,
            "left in the pack, as this project lacks their images": self.foreign,
        }
        parts = [f"{count} {words}" for words, count in counts.items() if count]
        words = f"Readings: {', '.join(parts)}." if parts else "The pack holds no reading yet."
        return words + f" New classes: {', '.join(self.classes)}." * bool(self.classes)


@dataclass(frozen=True)
class _PackedImage:
    digest: str
    readings: list[tuple[Reader, list[Revision]]]
    remarks: list[Remark]
    corrections: list[StoredCorrection]


def merge_all(project: Project, packs: Sequence[Path], progress: Progress = silent) -> str:
    """Merge several packs, and say what became of each. A bad one stops no other."""
    lines = []
    for number, pack in enumerate(packs):
        share = portion(progress, number / len(packs), (number + 1) / len(packs))
        try:
            lines.append(f"{pack.parent.name}/{pack.name}: {merge(project, pack, share).words()}")
        except UserError as error:
            lines.append(str(error))
    return "   ".join(lines)


def merge(project: Project, pack_path: Path, progress: Progress = silent) -> Merged:
    """Merge in one transaction, keeping each revision's author and time. The pack is only read."""
    pack_path = pack_path / PACK_FILE if pack_path.is_dir() else pack_path
    merged, (theirs, returned) = Merged(), _read_pack(pack_path)
    if project.path.samefile(pack_path):
        raise UserError(f"{pack_path}: is the project itself")
    if not any(project.images.by_digest(each.digest) for each in returned):
        raise UserError(f"{pack_path}: has none of the images of {project.path.name}")
    backups.back_up_if_due(project.path)
    with project.transaction():
        ours = project.labels.scheme()
        try:
            project.labels.put(scheme := ours.joined(*theirs.classes))
        except SchemeError as error:
            raise UserError(f"{pack_path}: its labels cannot be merged: {error}") from error
        merged.classes = tuple(each.name for each in scheme.classes[len(ours.classes) :])
        for number, each in enumerate(returned):
            progress(number / len(returned), "Merging readings")
            image = project.images.by_digest(each.digest)
            if image is None:
                merged.foreign += len(each.readings)
                continue
            for reader, revisions in each.readings:
                own = Reading(image.id, _merged_reader(reader))
                _merge_reading(project, own, [_in_scheme(r, scheme) for r in revisions], merged)
            for remark in each.remarks:
                _merge_remark(project, image.id, remark)
            for made in each.corrections:
                store_correction(project, image.id, made.reader_id, made.correction, made.time)
    return merged


def _read_pack(path: Path) -> tuple[LabelScheme, list[_PackedImage]]:
    """Read and check the whole pack, before anything is written."""
    returned = []
    with Project(path, upgrade=False) as pack, pack.database.decoding():
        pack.database.check()
        sources = pack.records.all("source")
        for image in pack.images.all():
            readings = []
            for reading in sorted(pack.readings.of_image(image.id), key=lambda r: r.round):
                revisions = pack.history.of(reading)
                if not _leads_to(revisions, reading):
                    raise StoreError(pack.path, DAMAGED)
                readings.append((reading.reader, revisions))
            digest = str(sources.get(str(image.id), image.digest))
            remarks, corrections = pack.remarks.of_image(image.id), corrections_of(pack, image.id)
            returned.append(_PackedImage(digest, readings, remarks, corrections))
        return pack.labels.scheme(), returned


def _in_scheme(revision: Revision, scheme: LabelScheme) -> Revision:
    """As the project's history would give it, though a class has been renamed on either side."""
    state = revision.state
    return (
        replace(revision, state=scheme.applied(state)) if isinstance(state, Finding) else revision
    )


def _leads_to(revisions: list[Revision], reading: Reading) -> bool:
    """Whether replaying the history, which is what gets merged, gives the reading."""
    state = Reading(reading.image_id, reading.reader, reading.round)
    for revision in revisions:
        state = state.after(revision.edit(revision.action))
    return state == reading


def _merged_reader(reader: Reader) -> Reader:
    """The reader as the project stores it. A pack's consensus becomes an ordinary reader."""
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
    ours = project.remarks.get(image_id, _merged_reader(theirs.reader))
    if theirs.comment in ours.comment:
        comment = ours.comment
    elif ours.comment in theirs.comment:
        comment = theirs.comment
    else:
        comment = f"{ours.comment}\n{theirs.comment}"
    project.remarks.put(image_id, Remark(ours.reader, ours.flagged or theirs.flagged, comment))
