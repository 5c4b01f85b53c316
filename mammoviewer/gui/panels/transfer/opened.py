"""Truth files and DICOM objects that were dropped on the window, or lie in an opened folder."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from mammoviewer.exchange.incoming.importing import TABLE_SUFFIXES, import_source
from mammoviewer.exchange.incoming.recognise import importer_of, is_dicom_object
from mammoviewer.exchange.incoming.staged import Options, Staged
from mammoviewer.exchange.incoming.store import Outcome
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.transfer.import_dialog import ImportDialog, announce

_SAMPLE = 20


def take_on(bench: Application, files: list[Path]) -> list[Path]:
    """DICOM objects name their images, so they go straight in. Truth is previewed first."""
    objects = _all_like(files, is_dicom_object)
    rest = [file for file in files if file not in objects]
    truth = _all_like(rest, importer_of)
    if not truth and len(rest) == 1 and rest[0].suffix.lower() in set(TABLE_SUFFIXES) - {".txt"}:
        truth = dict.fromkeys(rest)  # Its columns can be mapped in the dialog.
    if objects:
        _import_objects(bench, list(objects))
    if truth and bench.session.presenting:
        bench.window.notify(
            "Leave presentation mode to import the truth that came with these files"
        )
    elif truth:
        bench.window.show_dialog(ImportDialog(bench, *_source(list(truth))))
    # A data set's licence and notes are no failure to open.
    notes = [file for file in rest if file.suffix.lower() in (".txt", ".md", ".sha256", ".json")]
    return [*objects, *truth, *(notes if truth or objects else ())]


def _all_like(files: Sequence[Path], test: Callable[[Path], object]) -> dict[Path, None]:
    """This runs on the window's thread, so of many files of one suffix only the first are read."""
    verdicts: dict[str, list[bool]] = defaultdict(list)
    found: dict[Path, None] = {}
    for file in files:
        same = verdicts[file.suffix.lower()]
        if len(same) < _SAMPLE:
            same.append(bool(test(file)))
            if same[-1]:
                found[file] = None
        elif any(same):
            found[file] = None
    return found


def _source(files: Sequence[Path]) -> tuple[Path, tuple[Path, ...]]:
    if len(files) == 1:
        return files[0], ()
    return Path(os.path.commonpath(files)), tuple(files)


def _import_objects(bench: Application, files: Sequence[Path]) -> None:
    def done(result: tuple[Staged, Outcome]) -> None:
        staged, outcome = result
        announce(bench, outcome)
        if staged.unused:
            bench.window.warn("\n".join(map(str, staged.unused)), "import")

    source, only = _source(files)
    project = bench.session.project
    bench.jobs.start(
        "Importing DICOM objects",
        import_source,
        source,
        project.path,
        Options(only=only),
        done=done,
        owner=project,
    )
