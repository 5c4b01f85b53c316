"""The original DDSM: an `.ics` file for each case, and chain-coded `.OVERLAY` files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, is_mask
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.sizes import Fit, fit
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.text import RowError, read_text

_LIMIT = 5_000_000
_NAME = re.compile(r"(?i)([A-Z][-_]\d{4}[-_]\d)(?:[._]((?:LEFT|RIGHT)_(?:CC|MLO)))?")
_FILM = re.compile(
    r"((?:LEFT|RIGHT)_(?:CC|MLO))\s+LINES\s+(\d{1,6})\s+PIXELS_PER_LINE\s+(\d{1,6})\s+"
    r"BITS_PER_PIXEL\s+\d+\s+RESOLUTION\s+(\d{1,4}(?:[.,]\d+)?)\s+(NON_)?OVERLAY"
)
_NOT_USED = re.compile(r"\b(?:DATE_OF_STUDY|PATIENT_AGE|FILM_TYPE|DATE_DIGITIZED|DIGITIZER)\b")
_STEPS = np.array([(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
"""(x, y) for each chain code: 0 is up, and the codes turn clockwise."""
_DESCRIPTORS = {
    "SHAPE": "shape",
    "MARGINS": "margin",
    "TYPE": "morphology",
    "DISTRIBUTION": "distribution",
    "ASSESSMENT": "assessment",
    "SUBTLETY": "subtlety",
}


@dataclass
class _Film:
    case: str
    name: str
    """Such as `LEFT_CC`."""
    overlay: Path | None = None
    images: list[Path] = field(default_factory=list)
    shape: tuple[int, int] | None = None
    microns: float = 0
    density: str = ""
    clear: bool = False


def claims(path: Path, start: bytes) -> bool:
    mark = {".ics": b"ICS_VERSION", ".overlay": b"ABNORMALITY"}.get(path.suffix.lower())
    return mark is not None and mark in start.upper()


def read(files: Sequence[Path], context: ImportContext) -> None:
    """Import all films of each `.ics` file, and the one film of each overlay."""
    by_case = defaultdict(list)
    for file in dict.fromkeys([*files, *context.resolver.everything()]):
        by_case[_parts(file)[0]].append(file)
    wanted = defaultdict(set)
    for file in files:
        case, name = _parts(file)
        if case:
            wanted[case].add(name)
        else:
            with context.row(file.name):
                raise RowError("is not named like D_4000_1.LEFT_CC.OVERLAY or D-4000-1.ics")
    context.source = "overlay"
    for case in context.each(list(wanted), "cases"):
        films: list[_Film] = []
        with context.row(case):
            films = _films(context, case, by_case[case])
        for film in films:
            if wanted[case] & {"", film.name}:
                with context.row(film.overlay.name if film.overlay else f"{case}.{film.name}"):
                    _film(context, film)


def _parts(file: Path) -> tuple[str, str]:
    match = _NAME.match(file.name)
    return (match[1].upper().replace("-", "_"), (match[2] or "").upper()) if match else ("", "")


def _films(context: ImportContext, case: str, files: Sequence[Path]) -> list[_Film]:
    films: dict[str, _Film] = {}
    for file in files:
        name, suffix = _parts(file)[1], file.suffix.lower()
        if suffix == ".ics":
            text = read_text(file, _LIMIT).upper()
            context.skip("attribute", *_NOT_USED.findall(text))
            density = re.search(r"DENSITY\s+([1-4])", text)
            if not _FILM.search(text):
                raise RowError(f"{file.name} lists no film")
            for name, rows, columns, microns, clear in _FILM.findall(text):
                film = films.setdefault(name, _Film(case, name))
                film.shape, film.clear = (int(rows), int(columns)), bool(clear)
                film.microns = float(microns.replace(",", "."))
                film.density = density[1] if density else ""
        elif name and suffix == ".overlay":
            films.setdefault(name, _Film(case, name)).overlay = file
        elif name and suffix in IMAGE_SUFFIXES and not is_mask(file):
            films.setdefault(name, _Film(case, name)).images.append(file)
    return list(films.values())


def _film(context: ImportContext, film: _Film) -> None:
    if len(film.images) != 1:
        raise RowError(
            f"{'several images' if film.images else 'no image'} called {film.case}.{film.name} "
            "found; LJPEG files must first be converted to PNG or TIFF"
        )
    entry = context.images.at(film.images[0])
    side, view = film.name.split("_")
    context.correct(entry, patient_id=film.case, study_uid=film.case, side=side[0], view=view)
    context.say(entry, clear=film.clear and not film.overlay, density=film.density)
    if film.shape == entry.record.header.shape:
        context.correct(entry, spacing_mm=[film.microns / 1000])
    if film.overlay is None:
        if film.shape and not film.clear:
            raise RowError("its OVERLAY file is missing")
        return
    fitted = fit(context, entry, film.shape, "the outlined film") if film.shape else Fit()
    if fitted.record:
        context.correct(entry, spacing_mm=[film.microns / 1000 / s for s in (fitted.sy, fitted.sx)])
    text = read_text(film.overlay, _LIMIT).upper()
    blocks = re.split(r"(?<!_)ABNORMALITY\s+\d+", text)[1:]
    total = re.search(r"TOTAL_ABNORMALITIES\s+(\d{1,6})", text)
    if not total or int(total[1]) != len(blocks):
        context.warn(f"holds {len(blocks)} abnormalities, not the number that it states")
        entry.incomplete = True
    for number, block in enumerate(blocks, 1):
        with context.row(f"{film.overlay.name}, abnormality {number}", entry):
            _abnormality(context, entry, block, fitted)


def _abnormality(context: ImportContext, entry: Entry, block: str, fitted: Fit) -> None:
    head, _, chains = block.partition("BOUNDARY")
    outline = fitted(_chain(chains))
    rows, columns = entry.record.header.shape
    if outline.bounds.x0 >= columns or outline.bounds.y0 >= rows:
        raise RowError(f"lies outside its image of {columns} x {rows}")
    if "CORE" in chains:
        context.skip("attribute", "CORE")
    context.add(entry, replace(_labels(head), outline=outline, method=f"DDSM{fitted.record}"))


def _labels(head: str) -> Finding:
    words = head.split()

    def after(keyword: str) -> list[str]:
        following = (b for a, b in pairwise(words) if a == keyword)
        return list(dict.fromkeys(word for word in following if word != "N/A"))

    descriptors = {name: "-".join(after(keyword)) for keyword, name in _DESCRIPTORS.items()}
    kinds = after("LESION_TYPE")
    if len(kinds) > 1:
        descriptors["given_type"] = "-".join(kinds)
    return terms.labelled("".join(kinds[:1]), "".join(after("PATHOLOGY")[:1]), **descriptors)


def _chain(text: str) -> Outline:
    """The first column and row, then a code for each step, through the centres of pixels."""
    chain, end, _ = text.partition("#")
    words = chain.split()
    codes = "".join(words[2:])
    if not end or not re.fullmatch(r"\d{1,6} \d{1,6} [0-7]{3,}", f"{' '.join(words[:2])} {codes}"):
        raise RowError("its boundary is missing, cut off or not a chain code")
    steps = np.frombuffer(codes.encode(), np.uint8) - ord("0")
    points = np.vstack([(int(words[0]), int(words[1])), _STEPS[steps]]).cumsum(axis=0) + 0.5
    corners = points[np.r_[True, steps[1:] != steps[:-1], True]]
    if len(corners) < 3:
        raise RowError("its boundary encloses nothing")
    return Outline.polygon(corners)
