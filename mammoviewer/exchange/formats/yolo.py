"""YOLO, in and out: a text file for each image, with shapes in fractions of its size."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import shapely
import yaml

from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange.file_names import IMAGE_SUFFIXES
from mammoviewer.exchange.formats import yolo_dataset
from mammoviewer.exchange.formats.coco_shapes import visible_box
from mammoviewer.exchange.formats.per_image import write_each
from mammoviewer.exchange.formats.yolo_dataset import SETTINGS_SUFFIXES, YoloDataset
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.pairing import folders_above
from mammoviewer.exchange.incoming.sizes import Size
from mammoviewer.exchange.incoming.splits import names_in
from mammoviewer.exchange.outgoing.classes import ExportClasses
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame
from mammoviewer.exchange.shapes import around, from_ring, one_ring
from mammoviewer.exchange.text import RowError, well_formed
from mammoviewer.files import visible
from mammoviewer.imaging.arrays import Floats
from mammoviewer.progress import Progress

_LINE = re.compile(rb"\d+(\.0*)?([ \t]+-?[\d.,]+(e[+-]?\d+)?){4,}", re.IGNORECASE)
_FRACTION = re.compile(rb"-?[01]?([.,]\d*)?|[\d.]+e-\d+", re.IGNORECASE)


def claims(path: Path, start: bytes) -> bool:
    if path.suffix.lower() in SETTINGS_SUFFIXES:
        return yolo_dataset.is_settings(start)
    first = next(iter(start[:2000].removeprefix(b"\xef\xbb\xbf").strip().splitlines()), b"")
    fields = first.split()[:5]
    if fields and not _LINE.fullmatch(b" ".join(fields)):
        return False
    if b"." in first and all(map(_FRACTION.fullmatch, fields[1:])):
        return True
    in_labels = any(f.name.lower() == "labels" or f.match("obj_*_data") for f in path.parents[:2])
    return in_labels or any(path.with_suffix(suffix).is_file() for suffix in IMAGE_SUFFIXES)


def read(files: Sequence[Path], context: ImportContext) -> None:
    _YoloImport(context).read(files)


class _YoloImport:
    def __init__(self, context: ImportContext) -> None:
        self._context, self._source = context, AnnotationSource(context, upright=True)
        self._datasets: dict[Path, YoloDataset | None] = {}
        self._splits: dict[Path, str] = {}
        self._listed: dict[Path, tuple[Path, YoloDataset]] = {}
        """By label file, the image and the data set that a `data.yaml` gives it."""

    def read(self, files: Sequence[Path]) -> None:
        context = self._context
        settings = [file for file in files if file.suffix.lower() in SETTINGS_SUFFIXES]
        labels = [file for file in files if file not in settings]
        for dataset in filter(None, (self._dataset_in(file.parent) for file in settings)):
            self._splits |= dataset.splits
            self._listed |= {yolo_dataset.label_of(i): (i, dataset) for i in dataset.splits}
        context.skip_files(*(file for file in settings if file not in context.consumed))
        labels += [label for label in self._listed if label.is_file()]
        if settings and not labels:
            folders = (file.parent / "labels" for file in settings)
            labels = sorted(label for folder in folders for label in visible(folder, "**/*.txt"))
        for folder in {label.parent for label in labels}:
            self._dataset_of(folder)  # A bad data file stops the import, not each row.
        self._source.read_each(list(dict.fromkeys(labels)), "YOLO file", self._file)
        for label, (image, _) in self._listed.items():
            if not label.is_file():
                with context.row(context.place_of(image)):
                    context.correct(context.images.at(image), split=self._splits[image])
                    context.note("Images with no label file stay unread")

    def _dataset_in(self, folder: Path) -> YoloDataset | None:
        if folder not in self._datasets:
            self._datasets[folder] = yolo_dataset.dataset_in(self._context, folder)
        return self._datasets[folder]

    def _dataset_of(self, folder: Path) -> YoloDataset:
        found = map(self._dataset_in, folders_above(self._context, folder))
        return next(filter(None, found), YoloDataset())

    def _file(self, path: Path) -> None:
        context = self._context
        listed, dataset = self._listed.get(path) or (None, self._dataset_of(path.parent))
        split = self._splits[listed] if listed else ""
        image = self._source.paired(path, str(listed or ""), split=split)
        lines = names_in(path)
        for number, line in enumerate(lines, 1):
            place = f"{context.place_of(path)}, line {number}"
            with context.row(place, image.entry), well_formed("YOLO line"):
                _line(image, dataset, [float(n.replace(",", ".")) for n in line.split()])
        image.finish(empty=not lines)


def _line(image: AnnotatedImage, dataset: YoloDataset, line: list[float]) -> None:
    (number, *numbers), context = line, image.source.context
    if number % 1 or number < 0 or (dataset.names and number not in dataset.names):
        raise RowError(f"its class, {number:g}, is not in the list of names")
    if not dataset.names:
        context.note("No data.yaml or classes.txt names the classes, so they are called by number")
    if dataset.key_points:
        numbers = numbers[:4]
        context.skip("attribute", "key points")
    confidence = numbers.pop() if len(numbers) % 2 else None
    if len(numbers) < 4 or not 0 <= (confidence or 0) <= 1:
        raise RowError("is neither a box nor a polygon")
    points = image.from_fractions(numbers)
    if len(points) == 2:
        corners = around(*points[0], *points[1] / 2)
        outline = Outline.box(*np.clip(corners, 0, image.size[::-1] * 2).round(3))
    else:
        outline = from_ring(points)
    label = dataset.names.get(int(number), f"class {number:g}")
    image.add(image.source.finding(label, confidence=confidence), outline)


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    numbers = _polygon if dataset.options.format == "yolo-polygons" else _box
    classes = ExportClasses(dataset)
    write_each(dataset, folder, progress, ".txt", partial(_labels, classes, numbers), by_split=True)
    splits = {case.split for case in dataset.written}
    train = "train" if "train" in splits else "unsplit"
    lines = [f"train: images/{train}"]
    if "validation" in splits:
        lines.append("val: images/validation")
    else:
        lines.append(f"val: images/{train}  # No validation split: these figures are not held out.")
    lines += ["test: images/test"] * ("test" in splits)
    names = {"names": {number: each.name for number, each in enumerate(classes.all)}}
    lines.append(yaml.safe_dump(names, allow_unicode=True))
    (folder / "data.yaml").write_text("\n".join(lines), encoding="utf-8")


def _labels(
    classes: ExportClasses, numbers: Callable[[Outline, Size], Floats], picture: ExportedFrame
) -> bytes:
    shape, lines = picture.case.record.header.shape, []
    for finding, outline in picture.shapes:
        fractions = (numbers(outline, shape) / shape[::-1]).clip(0, 1).ravel()
        lines.append(f"{classes.number(finding)} {' '.join(f'{n:.7f}' for n in fractions)}\n")
    return "".join(lines).encode()


def _box(outline: Outline, shape: Size) -> Floats:
    start, end = np.reshape(visible_box(outline, shape), (2, 2))
    return np.array([(start + end) / 2, end - start])


def _polygon(outline: Outline, shape: Size) -> Floats:
    box = visible_box(outline, shape)
    if outline.shape is Shape.POINT:
        outline = Outline.box(*box)
    elif box != list(outline.bounds):
        inside = to_geometry(outline) & shapely.box(*box)
        outline = from_geometry(inside) or Outline.box(*box)
    return one_ring(outline)
