"""What an import has not used, in the lines with which it ends."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import get_args

from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, is_mask
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.own_export import OwnExport
from mammoviewer.exchange.incoming.staged import Part, Staged
from mammoviewer.exchange.table import is_table, read_table
from mammoviewer.words import counted, listed

_MOST_NAMED = 40
_NO_ANNOTATIONS = re.compile(
    r"(read_?me|licen[cs]e|copying|citation|changelog|sha\d+sums|md5sums|sample_submission).*"
    r"|.*legend.*|.*\.(md|rst|pdf|html?|docx?|bib|log|py|ipynb|sh|tcia|sha256|md5|ljpeg)",
    re.IGNORECASE,
)
_OLD_WORKBOOKS = (".xls", ".ods")


def name_skipped_files(context: ImportContext, export: OwnExport | None) -> None:
    """Add the files that nothing has read to what is skipped, and count the doubtful ones."""
    staged = context.staged
    files = [
        file
        for file in context.skipped_files
        if file not in staged.entries
        and not file.name.startswith("~$")  # A spreadsheet's lock.
        and not (export and export.wrote(file))
    ]
    tables = [file for file in files if is_table(file) or file.suffix.lower() in _OLD_WORKBOOKS]
    if context.options.format != "images":
        for file in tables[:_MOST_NAMED]:
            with context.row(context.place_of(file)):
                read_table(file, peek=True)  # It says why, if the file cannot be read.
    context.skip("file", *map(context.place_of, files))
    if not context.options.format:
        staged.unread = sum(map(_may_hold_annotations, staged.skipped["file"]))


def warning(staged: Staged) -> str:
    """For the line that says what was imported."""
    verb = "was" if staged.unread == 1 else "were"
    return f"{counted(staged.unread, 'file')} that may hold annotations {verb} not read"


def closing_lines(staged: Staged, most: int = _MOST_NAMED) -> list[str]:
    lines = []
    for part in get_args(Part):
        if names := list(staged.skipped.get(part, ())):
            shown = _grouped(names) if part == "file" and len(names) > most else names
            lines.append(f"Not used, {counted(len(names), part)}: {listed(shown, most)}")
    return lines


def _may_hold_annotations(name: str) -> bool:
    path = Path(name)
    is_picture = path.suffix.lower() in IMAGE_SUFFIXES and not is_mask(path)
    return not (is_picture or _NO_ANNOTATIONS.fullmatch(path.name))


def _grouped(names: Sequence[str]) -> list[str]:
    """Many files of one suffix become one item, so that they cannot hide the few of another."""
    suffixes = [PurePosixPath(name).suffix.lower() for name in names]
    counts = Counter(suffixes)
    first = dict(zip(reversed(suffixes), reversed(names), strict=True))
    groups = [
        f"{number:,} {suffix or 'other'} files such as {first[suffix]}"
        for suffix, number in counts.items()
        if number > 5
    ]
    return groups + [n for n, suffix in zip(names, suffixes, strict=True) if counts[suffix] <= 5]
