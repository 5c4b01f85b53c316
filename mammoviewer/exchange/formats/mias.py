"""mini-MIAS: a row a finding, under any prose or header, with the origin at the bottom left."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.file_names import MIAS_FILM, is_mask
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.table import read_tables
from mammoviewer.exchange.text import RowError, encoding_of, quoted, read_text
from mammoviewer.exchange.workbook import is_workbook

SIZE = 1024
SPACING_MM = 0.2
_CLASSES = {
    "CIRC": (Kind.MASS, "circumscribed"),
    "SPIC": (Kind.MASS, "spiculated"),
    "MISC": (Kind.MASS, "ill-defined"),
    "CALC": (Kind.CALCIFICATION, ""),
    "ARCH": (Kind.DISTORTION, ""),
    "ASYM": (Kind.ASYMMETRY, ""),
}
_SEVERITIES = {"B": Pathology.BENIGN, "M": Pathology.MALIGNANT}
_ROW = re.compile(rf"(?i)\bmdb\d{{3}}\W{{1,20}}[FGD]\W{{1,20}}(NORM|{'|'.join(_CLASSES)})\b")
_NO_VALUE = ("", "NA", "NAN", "N/A", "-")


def claims(path: Path, start: bytes) -> bool:
    if is_workbook(path):
        text = "\n".join(_lines(path, peek=True))
    else:
        text = start.decode(encoding_of(start), "replace")
    return _ROW.search(text) is not None


def read(files: Sequence[Path], context: ImportContext) -> None:
    # Info.txt and the README hold the same rows.
    path = min(files, key=lambda file: not file.name.lower().startswith("info"))
    context.begin(path)
    context.skip_files(*(file for file in files if file != path))
    for number, line in enumerate(context.each(_lines(path), "rows"), 1):
        separator = ";" if ";" in line else "\t" if "\t" in line else ","
        words = [word.strip("\"'") for word in line.upper().replace(separator, " ").split()]
        words = words[1:] if words and words[0].isdecimal() else words  # A data frame's index.
        if not words or not MIAS_FILM.fullmatch(words[0]):
            continue
        film = words[0].lower()
        with context.row(f"{path.name}, line {number}"):
            _row(context, film, [word for word in words[1:] if word not in _NO_VALUE])


def _files(context: ImportContext, film: str) -> list[Path]:
    return context.resolver.with_stem(film, lambda path: not is_mask(path))


def _lines(path: Path, *, peek: bool = False) -> list[str]:
    if not is_workbook(path):
        return read_text(path, 10_000_000).splitlines()
    tables = read_tables(path, peek=peek)
    return [" ".join(cells) for t in tables for _, cells in ((0, t.columns), *t.lines())]


def _row(context: ImportContext, film: str, words: list[str]) -> None:
    # Users often keep the PGM beside a converted copy.
    originals = [path for path in _files(context, film) if path.suffix.lower() == ".pgm"]
    entry = context.images.at(originals[0]) if len(originals) == 1 else context.images.named(film)
    context.consumed.update(_files(context, film))
    context.skip_files(*_files(context, film))
    header = entry.record.header
    if header.shape != (SIZE, SIZE):
        raise RowError(
            f"{entry.record.name} is {header.columns} x {header.rows}, "
            f"and the rows are for films of {SIZE} x {SIZE}"
        )
    if len(words) < 2 or words[0] not in ("F", "G", "D") or words[1] not in (*_CLASSES, "NORM"):
        raise RowError(f"{quoted(' '.join(words))} is not a tissue (F, G, D) and then a class")
    number = int(film[3:])
    patient = f"mias-{(number + 1) // 2:03}"
    side = "R" if number % 2 else "L"
    context.correct(
        entry, patient_id=patient, study_uid=patient, side=side, view="MLO", spacing_mm=[SPACING_MM]
    )
    if words[1] == "NORM" and words[2:]:
        context.warn(f"is normal, so {quoted(' '.join(words[2:]))} is not used")
    if words[1] != "NORM":
        context.add(entry, _finding(words[1], words[2:]))
    context.say(entry, clear=words[1] == "NORM", density=words[0])


def _finding(name: str, words: list[str]) -> Finding:
    kind, margin = _CLASSES[name]
    if not words or words[0] not in _SEVERITIES:
        raise RowError("has no severity (B or M)")
    descriptors = {"margin": margin} if margin else {}
    finding = Finding(None, kind, _SEVERITIES[words[0]], descriptors=descriptors)
    place = words[1:]
    if not place or "NOTE" in place[0]:
        return finding
    if len(place) != 3 or not all(re.fullmatch(r"[0-9]{1,4}([.,][0-9]+)?", n) for n in place):
        raise RowError(f"{quoted(' '.join(place))} is not x, y and a radius")
    column, up, radius = (float(number.replace(",", ".")) for number in place)
    x, y = column + 0.5, SIZE - 1 - up + 0.5
    return replace(finding, outline=Outline.ellipse(x - radius, y - radius, x + radius, y + radius))
