"""An export from end to end. It appears whole or not at all, and replaces nothing unasked."""

import filecmp
import importlib
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.exchange.outgoing import datasheet
from mammoviewer.exchange.outgoing.dataset import Dataset, Options, gather
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.table import write_table
from mammoviewer.files import writing
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.store import Project


class WouldOverwrite(UserError):
    """The folder already holds a file that the export would write."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: already exists; choose another folder, or add --overwrite")
        self.path = path


def export(project: Path, folder: Path, options: Options, progress: Progress = silent) -> Dataset:
    exporter = EXPORTERS[options.format]
    sheet = folder / datasheet.sheet_name(exporter.name)
    if sheet.exists() and not options.overwrite:
        raise WouldOverwrite(sheet)
    with Project(project) as opened:
        dataset = gather(opened, options, portion(progress, 0, 0.1))
    module, function = exporter.writer.split(":")
    write = getattr(importlib.import_module(f"mammoviewer.exchange.{module}"), function)
    existed = folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as name:
            scratch = Path(name, "new")
            scratch.mkdir()
            write(dataset, scratch, portion(progress, 0.1, 0.95))
            if dataset.cases and not dataset.written:
                cause = next(iter(dataset.left_out.values()))
                raise UserError(f"{project}: no image could be exported: {cause}")
            files = datasheet.write(dataset, scratch, portion(progress, 0.95, 1))
            _move_in(files, scratch, folder, options)
    except OSError as error:
        raise UserError(f"{folder}: cannot be written: {error.strerror or error}") from error
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()
    return dataset


def check_key_place(key: Path, folder: Path) -> None:
    if key.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{key}: the key names patients, so keep it outside {folder}")


def write_key(dataset: Dataset, path: Path) -> None:
    """The table that leads from pseudonyms back to patients and files. It is not for sharing."""
    rows = (
        {
            "image": case.name,
            "patient": case.patient,
            "source_patient_id": case.record.header.patient_id,
            "source_path": str(case.record.path),
        }
        for case in dataset.written
    )
    with writing(path) as scratch:
        write_table(scratch, ("image", "patient", "source_patient_id", "source_path"), rows)


def _move_in(files: Sequence[Path], scratch: Path, folder: Path, options: Options) -> None:
    """`files` are relative, and the data sheet is last: a folder that has one is complete."""
    there = [file for file in files if os.path.lexists(folder / file)]
    for file in there:
        target = folder / file
        same = target.is_file() and filecmp.cmp(scratch / file, target, shallow=False)
        if target.is_dir() or not (options.overwrite or same):
            raise WouldOverwrite(target)
    # Files of the export that is being replaced would otherwise stay on, perhaps in another split.
    stale = datasheet.unchanged_files(folder, options.format) if options.overwrite else []
    old = scratch.with_name("old")
    moves = [(folder / file, old / file) for file in dict.fromkeys([*there[::-1], *stale])]
    moves += [(scratch / file, folder / file) for file in files]
    done = 0
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, target)
            done += 1
    except BaseException:
        for source, target in reversed(moves[:done]):
            os.replace(target, source)
        raise
