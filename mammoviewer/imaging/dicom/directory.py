"""The files that a DICOMDIR lists (PS3.3 F.3 and PS3.10 8.2)."""

import re
from functools import cache
from pathlib import Path

from mammoviewer.imaging.dicom.dataset import items, number, read_dataset


def listed_files(dicomdir: Path) -> tuple[list[Path], int]:
    """The files in its folder, present or not, and how many entries lead out of that folder."""
    folder, files, outside = dicomdir.parent, [], 0
    names_in = cache(_names_in)
    for record in items(read_dataset(dicomdir), "DirectoryRecordSequence"):
        given = "/".join(str(part).strip() for part in items(record, "ReferencedFileID"))
        if not given or not number(record, "RecordInUseFlag", 1):
            continue
        parts, path = given.split("/"), folder
        if any(part in ("", "..") or re.search("[:\\\\\0]", part) for part in parts):
            outside += 1
            continue
        for part in parts:
            path /= part if (path / part).exists() else names_in(path).get(_plain(part), part)
        if path.resolve().is_relative_to(folder.resolve()):
            files.append(path)
        else:
            outside += 1
    return list(dict.fromkeys(files)), outside


def _names_in(folder: Path) -> dict[str, str]:
    names = sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
    return {_plain(name): name for name in names}


def _plain(name: str) -> str:
    """A system may show a disc's names in lower case, or with ISO 9660's `.;1`."""
    return re.sub(r"\.?(;\d+)?$", "", name).upper()
