"""Sorts the opened files that are no images into DICOM objects, truth and notes."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.importing import TABLE_SUFFIXES
from mammoviewer.exchange.incoming.recognise import importer_of, is_dicom_object

_SAMPLE = 20
_NOTES = (".txt", ".md", ".sha256", ".json")


class OpenedFiles(NamedTuple):
    """Opened files by kind. A file in none of the lists cannot be used."""

    objects: list[Path]
    """DICOM objects, which name their images."""
    truth: list[Path]
    notes: list[Path]
    """A data set's licence and the like, which are no failure to open."""


def sort_files(files: Sequence[Path]) -> OpenedFiles:
    objects = _matching(files, is_dicom_object)
    rest = _without(files, objects)
    truth = _matching(rest, importer_of)
    if not truth and len(rest) == 1 and rest[0].suffix.lower() in set(TABLE_SUFFIXES) - {".txt"}:
        truth = rest  # The user can map its columns.
    notes = [file for file in _without(rest, truth) if file.suffix.lower() in _NOTES]
    return OpenedFiles(objects, truth, notes if truth or objects else [])


def common_source(files: Sequence[Path]) -> tuple[Path, tuple[Path, ...]]:
    """An import's source, and the files that it is limited to if the source is their folder."""
    if len({file.drive.casefold() for file in files}) > 1:
        raise UserError(f"{files[0]}: files of several drives cannot be imported together")
    return (files[0], ()) if len(files) == 1 else (Path(os.path.commonpath(files)), tuple(files))


def _without(files: Sequence[Path], others: Sequence[Path]) -> list[Path]:
    taken = set(others)
    return [file for file in files if file not in taken]


def _matching(files: Sequence[Path], test: Callable[[Path], object]) -> list[Path]:
    """The files that pass a test. To stay quick, the first of each suffix decide for the rest."""
    verdicts: dict[str, list[bool]] = defaultdict(list)
    found = []
    for file in files:
        sample = verdicts[file.suffix.lower()]
        if tested := len(sample) < _SAMPLE:
            sample.append(bool(test(file)))
        if sample[-1] if tested else any(sample):
            found.append(file)
    return found
