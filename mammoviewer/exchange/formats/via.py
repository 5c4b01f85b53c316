"""The VGG Image Annotator, versions 1 and 2: its CSV and JSON exports, and its projects."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.incoming.annotated import AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.shapes import around, from_line
from mammoviewer.exchange.table import read_table
from mammoviewer.exchange.text import FormatError, RowError, quoted, read_json, well_formed

_SHAPE, _ATTRIBUTES, _OF_FILE = "region_shape_attributes", "region_attributes", "file_attributes"
_COLUMNS = ("filename", "file_size", _OF_FILE, "region_count", "region_id", _SHAPE, _ATTRIBUTES)
Region = tuple[str, Any, Any]
"""Its place in the file, its shape and its attributes. In a table those two are still text."""


def claims(path: Path, start: bytes) -> bool:
    if path.suffix.lower() != ".json":
        return _SHAPE.encode() in start.replace(b"\0", b"").lower()
    return b'"_via_' in start or (b'"filename"' in start and b'"regions"' in start)


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context, upright=True)
    for path in files:
        try:
            with well_formed("VIA file"):
                is_json = path.suffix.lower() == ".json"
                regions, attributes = _json(source, path) if is_json else _table(context, path)
        except RowError as error:
            raise FormatError(f"{path}: {error}") from error
        context.check_size(sum(map(len, regions.values())))
        context.begin(path)
        context.consumed.add(path)
        context.resolver.expect((name, "") for name in regions)
        for name in context.each(regions, "images"):
            with context.row(f"{path.name}, image {quoted(name)}"), well_formed("VIA image"):
                _image(source, path, name, regions[name], _parsed(attributes[name]))


def _json(source: AnnotationSource, path: Path) -> tuple[dict[str, list[Region]], dict[str, Any]]:
    content = read_json(path)
    regions: dict[str, list[Region]] = defaultdict(list)
    attributes = {}
    for image in content.get("_via_img_metadata", content).values():
        name, given = str(image["filename"]), image["regions"]
        attributes[name] = image.get(_OF_FILE)
        source.skip_others(image, ("filename", "size", "regions", _OF_FILE), "image")
        regions[name] += [
            (f"{path.name}, region {n} of {name}", each["shape_attributes"], each.get(_ATTRIBUTES))
            for n, each in enumerate(given.values() if isinstance(given, dict) else given, 1)
        ]
    return regions, attributes


def _table(context: ImportContext, path: Path) -> tuple[dict[str, list[Region]], dict[str, Any]]:
    table = read_table(path, _COLUMNS)
    fields = table.fields(dict.fromkeys(_COLUMNS, ()))
    context.skip("column", *(n for at, n in enumerate(table.columns) if at not in fields.values()))
    regions: dict[str, list[Region]] = defaultdict(list)
    attributes = {}
    for row in table.rows(fields):
        name, shape = row.text("filename"), row.text(_SHAPE)
        attributes[name] = row.text(_OF_FILE)
        regions[name] += [(row.place, shape, row.text(_ATTRIBUTES))] * (shape not in ("", "{}"))
    return regions, attributes


def _parsed(value: Any) -> dict[str, Any]:
    """A cell's or a key's attributes. Ticked boxes become a list."""
    try:
        given = (json.loads(value) if value and isinstance(value, str) else value) or {}
        json.dumps(given, ensure_ascii=False).encode()  # Half a surrogate pair cannot be stored.
    except RecursionError as error:
        raise RowError("is nested too deeply") from error
    return {
        key: [name for name in each if each[name]] if isinstance(each, dict) else each
        for key, each in given.items()
    }


def _image(
    source: AnnotationSource, path: Path, name: str, regions: list[Region], of_file: dict[str, Any]
) -> None:
    context = source.context
    image = source.image(context.images.named(name, path.parent), path)
    source.skip_others(of_file, (), "image")
    for place, shape, given in regions:
        with context.row(place, image.entry), well_formed("VIA region"):
            attributes = _parsed(given)
            finding = source.finding("", attributes)
            if finding.kind == "unspecified" and (key := _only_type(attributes)):
                finding = source.finding(attributes.pop(key), attributes)
            image.add(finding, _outline(_parsed(shape)))
    image.finish(empty=not regions)


def _only_type(attributes: dict[str, Any]) -> str:
    """The one attribute that holds a type of finding or a pathology, whatever it is called."""
    keys = [
        key
        for key, value in attributes.items()
        if isinstance(value, str)
        and (found := terms.from_label(value)).kind != "other"
        and (found.kind, found.pathology) != ("unspecified", "unknown")
    ]
    return keys[0] if len(keys) == 1 else ""


def _outline(shape: dict[str, Any]) -> Outline:
    def numbers(*names: str) -> list[float]:
        return [float(shape[name]) for name in names]

    match shape["name"]:
        case "rect":
            x, y, width, height = numbers("x", "y", "width", "height")
            return Outline.box(x, y, x + width, y + height)
        case "circle":
            return Outline.ellipse(*around(*numbers("cx", "cy", "r", "r")))
        case "ellipse":
            degrees = math.degrees(float(shape.get("theta") or 0))
            # VIA rounds radians to three decimals, so a right angle is never exact.
            degrees = round(degrees) if abs((degrees + 45) % 90 - 45) < 0.05 else degrees
            return Outline.ellipse(*around(*numbers("cx", "cy", "rx", "ry"))).turned(degrees)
        case "point":
            return Outline.point(*numbers("cx", "cy"))
        case "polygon" | "polyline":
            points = np.array([shape["all_points_x"], shape["all_points_y"]], float).T
            return Outline.polygon(points) if shape["name"] == "polygon" else from_line(points)
    raise RowError(f"is a {quoted(shape['name'])}, not a region or a point")
