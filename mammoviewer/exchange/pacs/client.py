"""Echo, search, retrieve and send, by either protocol. Nothing connects until one is called."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from mammoviewer.exchange.dicom.whole import read_whole
from mammoviewer.exchange.pacs import dimse, web
from mammoviewer.exchange.pacs.link import PacsError, run_cancellable
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import Found, Outgoing, RemoteStudy, StudyQuery
from mammoviewer.files import visible
from mammoviewer.imaging.dicom.dataset import text
from mammoviewer.progress import Progress, silent
from mammoviewer.words import counted


def echo(server: Server, progress: Progress = silent) -> None:
    run_cancellable(server, _protocol(server).echo, progress)


def find(server: Server, query: StudyQuery, progress: Progress = silent) -> Found:
    """Search for studies. The newest comes first."""
    found: Found = run_cancellable(
        server, lambda link: _protocol(server).find(link, query), progress
    )
    found.studies.sort(key=lambda study: study.date, reverse=True)
    return found


def retrieve(
    server: Server, study: RemoteStudy, folder: Path, progress: Progress = silent
) -> dict[str, Path]:
    """Fill an empty folder with the whole study, or raise. Returns the files by instance UID."""
    run_cancellable(server, lambda link: _protocol(server).retrieve(link, study, folder), progress)
    files = {}
    for path in sorted(visible(folder, "*.dcm"), key=lambda path: int(path.stem)):
        dataset = read_whole(path)
        if dataset is None:
            raise PacsError(f"{server.name}: sent a file that is damaged or cut off")
        if text(dataset, "StudyInstanceUID") != study.uid:
            raise PacsError(f"{server.name}: sent a file that is not of the study asked for")
        files[text(dataset, "SOPInstanceUID")] = path
    if len(files) < max(study.instances, 1):
        expected = f"{len(files)} of the study's {study.instances}" if study.instances else "no"
        raise PacsError(f"{server.name}: sent {expected} files")
    return files


def send(
    server: Server,
    files: Sequence[Outgoing],
    progress: Progress = silent,
    confirmed: list[Outgoing] | None = None,
) -> None:
    """Store files on the server. `confirmed` gains each one, for a caller who may cancel."""
    stored = [] if confirmed is None else confirmed
    try:
        run_cancellable(server, lambda link: _protocol(server).send(link, files, stored), progress)
    except PacsError as error:
        raise type(error)(f"{error}. {progress_words(files, stored)}") from error


def progress_words(files: Sequence[Outgoing], confirmed: Sequence[Outgoing]) -> str:
    """How far a send that stopped had come, and which studies lack files."""
    done = set(confirmed)
    lacking = Counter(f"{f.patient}, {f.date}".rstrip(", ") for f in files if f not in done)
    studies = "; ".join(f"{counted(count, 'file')} of {study}" for study, count in lacking.items())
    words = f"The server confirmed {len(confirmed)} of {len(files)} files."
    return f"{words} Not confirmed: {studies}." if lacking else words


def _protocol(server: Server) -> ModuleType:
    return web if server.web else dimse
