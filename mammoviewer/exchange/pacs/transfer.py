"""Retrieving studies into a project, each whole or not at all, and preparing files to send."""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mammoviewer.domain.study import StudyReading
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.importing import opened_if_there, stage_source, store_staged
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.folders import folder_for, sending_cache
from mammoviewer.exchange.pacs.link import LoginRefused, PacsError
from mammoviewer.exchange.pacs.priors import missing_priors
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import Outgoing, RemoteStudy
from mammoviewer.files import cause_of, move, scratch_folder, writing
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.store import Project
from mammoviewer.words import counted

CONTENTS = {
    "sr": "Structured reports (SR)",
    "gsps": "Presentation states (GSPS)",
    "seg": "Segmentations (SEG)",
    "maps": "Models' maps (fractional SEG)",
    "cad": "Study's result (CAD SR)",
    "report": "Finished report (PDF)",
    "images": "The images themselves",
}
_NOTHING = ". Nothing was imported."


@dataclass(frozen=True)
class Retrieved:
    """What one retrieved study added to the project."""

    message: str
    image_ids: list[int]
    problems: list[str]


class Retrieval:
    """Retrieves several studies. One that fails does not stop the others."""

    def __init__(self, server: Server, studies: Sequence[RemoteStudy], project: Path) -> None:
        self._server, self._project = server, project
        self.studies = studies
        self.arrived: dict[RemoteStudy, Retrieved] = {}
        self.failed: dict[RemoteStudy, str] = {}
        self.priors: list[RemoteStudy] = []
        """After `run_and_find_priors`: those that the server has and the project lacks."""
        self.priors_problem = ""

    def run(self, progress: Progress = silent) -> None:
        count = len(self.studies)
        for index, study in enumerate(self.studies):
            share = portion(progress, index / count, (index + 1) / count)
            try:
                self.arrived[study] = retrieve(self._server, study, self._project, share)
            except UserError as error:
                self.failed[study] = str(error).removesuffix(_NOTHING)
                if isinstance(error, LoginRefused):  # Trying again might lock the account.
                    return

    def run_and_find_priors(self, progress: Progress = silent) -> None:
        self.run(portion(progress, 0, 0.98))
        if self.complete:
            try:
                share = portion(progress, 0.98, 1)
                self.priors = missing_priors(self._server, self.studies, self._project, share)
            except UserError as error:
                self.priors_problem = f"The search for priors failed: {error}."

    @property
    def offer(self) -> str:
        """The priors in words, or nothing if there are none."""
        count = len(self.priors)
        return f"The server has {counted(count, 'prior')} that the project lacks." * bool(count)

    @property
    def complete(self) -> bool:
        return len(self.arrived) == len(self.studies)

    def words(self) -> str:
        """What came, and each study that did not; also after a cancel."""
        if self.complete:
            return f"Retrieved: {'; '.join(each.message for each in self.arrived.values())}."
        missing = [
            f"{study.title} ({self.failed.get(study, 'stopped')})"
            for study in self.studies
            if study not in self.arrived
        ]
        came = f"Retrieved {len(self.arrived)} of {len(self.studies)} studies"
        start = came if self.arrived else "Nothing was imported"
        return f"{start}. Not retrieved: {'; '.join(missing)}."


def retrieve(
    server: Server, study: RemoteStudy, project: Path, progress: Progress = silent
) -> Retrieved:
    """Retrieve a study, and import it once every file has arrived."""
    with opened_if_there(project) as existing:
        records = existing.images.of_study(study.uid) if existing else []
    # An archive rewrites a file's header, so an image that it returns would count as a new one.
    known = {record.header.instance_uid: record.id for record in records if record.in_place()}
    folder = folder_for(project) / _name(study.uid)
    added: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder.parent, ".incoming-") as scratch:
            files = client.retrieve(server, study, scratch, portion(progress, 0, 0.85))
            for instance_uid, file in files.items():
                target = folder / f"{_name(instance_uid)}.dcm"
                if instance_uid not in known:
                    added += [] if target.exists() else [target]
                    move(file, target)
        staged = stage_source(folder, project, progress=portion(progress, 0.85, 0.98))
        problems = [*map(str, staged.unused), *staged.notes]
        if known and not staged.entries:
            return Retrieved("the project already holds it", list(known.values()), problems)
        outcome = store_staged(staged, project, portion(progress, 0.98, 1))
    except BaseException as error:
        for file in added:
            with suppress(OSError):
                file.unlink()
        if isinstance(error, PacsError):
            raise type(error)(f"{error}{_NOTHING}") from error
        if isinstance(error, OSError):
            raise UserError(f"{folder.parent}: cannot be written: {cause_of(error)}") from error
        raise
    finally:
        for empty in (folder, folder.parent):
            with suppress(OSError):
                empty.rmdir()
    return Retrieved(str(outcome), outcome.image_ids, problems)


def _name(uid: str) -> str:
    """A file name from a UID, which comes from the server and so is not trusted as one."""
    return hashlib.sha256(uid.encode()).hexdigest()[:20]


def sending_folder() -> tempfile.TemporaryDirectory[str]:
    """A scratch folder for `prepare`, in the cache, where a purge can find it."""
    sending_cache().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=sending_cache(), ignore_cleanup_errors=True)


def prepare(
    project: Project,
    study: StudyReading,
    contents: Collection[str],
    pdf: bytes | None,
    folder: Path,
    progress: Progress = silent,
) -> list[Outgoing]:
    """Write the chosen `CONTENTS` of a study into a folder, ready to be shown and sent."""
    # Deferred, so that searching and retrieving do not wait for highdicom.
    from mammoviewer.exchange.dicom.document import write_document
    from mammoviewer.exchange.dicom.exporting import (
        KINDS,
        objects_of,
        save,
        save_stored_cad_reports,
    )
    from mammoviewer.exchange.dicom.source import SourceImage

    dicom = [(record, reading) for record, reading in study if record.header.dicom]
    if not dicom:
        raise UserError(f"{study[0][0].path}: is not DICOM, so it has no place in an archive")
    paths: list[Path] = []
    for index, (record, reading) in enumerate(dicom):
        progress(index / len(dicom), f"Preparing {record.header.label or 'an image'}")
        source = SourceImage(record)
        paths += record.files * ("images" in contents)
        for kind in KINDS:
            if kind in contents:
                paths += save(
                    objects_of(kind, source, reading, project), folder, f"{record.id}-{kind}"
                )
    if "cad" in contents:
        paths += save_stored_cad_reports(project, study.study, folder)
    if pdf and "report" in contents:
        paths += save(iter([write_document(source, pdf)]), folder, "report")
    return [Outgoing.of_file(path) for path in paths]


def save_copies(files: Sequence[Outgoing], folder: Path, progress: Progress = silent) -> None:
    """Copy the files to a disc or a share, under names made from their UIDs."""
    for index, file in enumerate(files):
        progress(index / len(files), f"Saving {index + 1} of {len(files)} files")
        target = folder / f"{_name(file.instance_uid)}.dcm"
        if not target.exists():
            with writing(target) as scratch:
                shutil.copyfile(file.path, scratch)
