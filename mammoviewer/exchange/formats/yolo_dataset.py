"""What a YOLO data set says beside its labels: the classes' names, and each split's images."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES, parts_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.splits import names_in
from mammoviewer.exchange.text import FormatError, RowError, read_text, well_formed
from mammoviewer.files import absolute, visible
from mammoviewer.imaging.read import files_under

SETTINGS_SUFFIXES = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "_darknet.labels", "labels.txt")
_SPLIT_KEYS = ("train", "val", "valid", "test")
_KEY = re.compile(rb"^(\w+) *:", re.MULTILINE)
_MAX_BYTES = 1_000_000


@dataclass
class YoloDataset:
    """The content of a `data.yaml`, or of Darknet's list of names."""

    names: dict[int, str] = field(default_factory=dict)
    key_points: bool = False
    splits: dict[Path, str] = field(default_factory=dict)
    """By image."""


def is_settings(start: bytes) -> bool:
    keys = set(_KEY.findall(start.removeprefix(codecs.BOM_UTF8)))
    return b"names" in keys and not keys.isdisjoint((b"train", b"val", b"nc", b"path"))


def dataset_in(context: ImportContext, folder: Path) -> YoloDataset | None:
    """What the folder's own files say. The source itself comes before others."""
    files = sorted(visible(folder), key=lambda file: (file != context.staged.source, file))
    for file in files:
        if file.suffix.lower() in SETTINGS_SUFFIXES and _starts_as_settings(file):
            return _settings(context, file)
    for file in files:
        if (file.name.lower() in _NAME_LISTS or file.suffix == ".names") and file.is_file():
            context.consumed.add(file)
            return YoloDataset(dict(enumerate(names_in(file))))
    return None


def _starts_as_settings(file: Path) -> bool:
    small = file.is_file() and file.stat().st_size < _MAX_BYTES
    return small and is_settings(file.read_bytes())


def _settings(context: ImportContext, file: Path) -> YoloDataset:
    context.consumed.add(file)
    try:
        with well_formed("YOLO data file"):
            # All values stay text: a class called `no` or `1.0` keeps its name.
            content = yaml.load(read_text(file, _MAX_BYTES), yaml.BaseLoader)
            given = content["names"]
            pairs = given.items() if isinstance(given, dict) else enumerate(given)
            names = {int(number): name.strip() for number, name in pairs}
            if isinstance(given, str):
                raise RowError("its names are not a list")
            dataset = YoloDataset(names, "kpt_shape" in content, _splits(context, file, content))
    except (yaml.YAMLError, RecursionError) as error:
        raise FormatError(f"{file}: is not sound YAML: {' '.join(str(error).split())}") from error
    except RowError as error:
        raise FormatError(f"{file}: {error}") from error
    used = (*_SPLIT_KEYS, "names", "nc", "path")
    context.skip("attribute", *(f"{key} in {file.name}" for key in content if key not in used))
    return dataset


def _splits(context: ImportContext, file: Path, content: dict[str, Any]) -> dict[Path, str]:
    pairs = set()
    for key in _SPLIT_KEYS:
        given = content.get(key) or []
        for place in [given] if isinstance(given, str) else given:
            found = _located(file.parent, content.get("path") or "", place)
            if found is None and not (file.parent / place.replace("images", "labels")).is_dir():
                context.skip("split", f"{key} ({place} was not found)")
            pairs |= {(image, terms.split_of(key)) for image in _images(context, found)}
    # Without a validation set, the training images often stand in for one.
    counts = Counter(image for image, _ in pairs)
    return {image: split if counts[image] == 1 else "" for image, split in sorted(pairs)}


def _located(home: Path, root: str, place: str) -> Path | None:
    """The path's nearest reading. Roboflow's start with `../`, and others on another computer."""
    parts = parts_of(place)
    endings = [home.joinpath(*parts[start:]) for start in range(len(parts) - 1)]
    for path in map(absolute, (home.joinpath(*parts), home / root / place, *endings)):
        belongs = path.is_relative_to(home) or "images" in path.parts or path.suffix == ".txt"
        if belongs and os.path.exists(path):  # noqa: PTH110 (exists() raises for a long name)
            return path
    return None


def _images(context: ImportContext, place: Path | None) -> Iterator[Path]:
    if place and place.is_file():
        context.consumed.add(place)
        found = (_located(place.parent, "", name) for name in names_in(place))
        yield from (path for path in found if path and path.suffix.lower() in IMAGE_SUFFIXES)
    elif place:
        yield from (path for path in files_under([place]) if path.suffix.lower() in IMAGE_SUFFIXES)


def label_of(image: Path) -> Path:
    """Where Ultralytics looks: under `labels` in place of the last `images`, or else beside it."""
    folders = list(image.parts[:-1])
    if "images" in folders:
        folders[len(folders) - 1 - folders[::-1].index("images")] = "labels"
    return Path(*folders, f"{image.stem}.txt")
