"""A label scheme as a JSON file, which exports carry and users pass between projects."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import BUILT_IN, LabelClass, LabelScheme, folded
from mammoviewer.domain.scheme_rules import MOST_CLASSES, SchemeError, scheme_of
from mammoviewer.domain.serial import encode, from_plain, to_plain
from mammoviewer.exchange.text import FormatError, quoted, read_bytes, read_json
from mammoviewer.output import OutputFile, Replacing

FILE_NAME = "label-scheme.json"
_MARK, _VERSION = "mammoviewer_label_scheme", 1
_MOST_BYTES = 5_000_000


def entries_of(scheme: LabelScheme) -> list[dict[str, Any]]:
    """Each class as a file lists it."""
    return json.loads(encode(scheme.classes))


def scheme_text(scheme: LabelScheme) -> str:
    data = {_MARK: _VERSION, "classes": entries_of(scheme)}
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def write_scheme(scheme: LabelScheme, folder: Path) -> Path:
    """Write the scheme into an export's folder."""
    (folder / FILE_NAME).write_text(scheme_text(scheme), encoding="utf-8")
    return folder / FILE_NAME


def save_scheme(scheme: LabelScheme, path: Path, *, overwrite: bool = False) -> None:
    """Write the scheme to a file that the user has named."""
    with OutputFile(path, Replacing(is_scheme_file, overwrite=overwrite)).staged() as scratch:
        scratch.write_text(scheme_text(scheme), encoding="utf-8")


def is_scheme_file(path: Path) -> bool:
    """Whether we wrote it, whatever it is now called."""
    with suppress(OSError), path.open("rb") as file:
        return f'"{_MARK}"'.encode() in file.read(200)
    return False


def read_scheme(path: Path) -> LabelScheme:
    """Raises FormatError. The file need not list the BI-RADS types."""
    read_bytes(path, _MOST_BYTES)
    data = read_json(path)
    if not isinstance(data, dict) or not isinstance(data.get("classes"), list):
        raise FormatError(f'{path}: is no label scheme: it has no list of "classes"')
    if data.get(_MARK, _VERSION) != _VERSION:
        raise FormatError(f"{path}: was made by a newer MammoViewer; update to read it")
    try:
        return scheme_of(map(class_from, data["classes"][: MOST_CLASSES + 1]))
    except SchemeError as error:
        raise FormatError(f"{path}: {error}") from error


def class_from(data: Any) -> LabelClass:
    """A class from its entry in a file, or from its name alone. Raises SchemeError."""
    data = {"name": data} if isinstance(data, str) else data
    try:
        own = from_plain(data, LabelClass)
    except ValueError as error:
        kinds = f"; the kinds are {', '.join(Kind)}" * ("$.kind" in str(error))
        raise SchemeError(f"a class is not sound: {quoted(error)[1:-1]}{kinds}") from error
    usual = next((each for each in BUILT_IN if each.name == folded(own.name)), None)
    for given, read in zip(
        (data, *data.get("attributes", ())), (own, *own.attributes), strict=True
    ):
        if unknown := sorted(given.keys() - to_plain(read).keys()):
            raise SchemeError(f"{quoted(given['name'])} has the unknown field {quoted(unknown[0])}")
    if usual and data.get("kind", usual.kind) == usual.kind:
        return replace(own, name=usual.name, kind=usual.kind, key=data.get("key", usual.key))
    return own
