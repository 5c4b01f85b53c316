"""GeoJSON in pixels, as QuPath writes and reads it: a file for each image."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.exchange.formats.per_image import write_each
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.legends import hex_colour
from mammoviewer.exchange.outgoing.classes import ExportClasses, red_green_blue
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame
from mammoviewer.exchange.shapes import from_line, from_ring, mended
from mammoviewer.exchange.text import RowError, quoted, read_json, well_formed
from mammoviewer.progress import Progress

_NOTE = "ANNOTATION_DESCRIPTION"
_OF_QUPATH = ("objectType", "object_type", "isLocked", "color", "colorRGB", "measurements")


def claims(path: Path, start: bytes) -> bool:
    marked = b'"FeatureCollection"' in start or (b'"Feature"' in start and b'"geometry"' in start)
    return marked or path.suffix.lower() == ".geojson"


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    source.read_each(files, "GeoJSON file", partial(_file, source))


def _file(source: AnnotationSource, path: Path) -> None:
    content, image = read_json(path), source.paired(path)
    features = content if isinstance(content, list) else content.get("features", [content])
    source.context.check_size(len(features))
    for number, feature in enumerate(features, 1):
        place = f"{source.context.place_of(path)}, feature {number}"
        with source.context.row(place, image.entry), well_formed("GeoJSON feature"):
            _feature(image, feature)
    image.finish(empty=not features)


def _feature(image: AnnotatedImage, feature: dict[str, Any]) -> None:
    source, geometry = image.source, feature["geometry"]
    source.skip_others(feature, ("type", "id", "geometry", "properties"))
    properties = dict(feature.get("properties") or {})
    metadata = dict(properties.pop("metadata", None) or {})
    label = _class(source.context, properties.pop("classification", None) or "")
    source.skip_others({key: properties.pop(key, None) for key in _OF_QUPATH}, _OF_QUPATH[:2])
    note = str(metadata.pop(_NOTE, ""))
    finding = source.finding(label, properties | metadata)
    finding = replace(finding, note=note or finding.note)
    plane = geometry.get("plane")
    frame = max(int(plane.get("z", 0)), int(plane.get("t", 0))) if plane else None
    for outline in _outlines(geometry):
        image.add(finding, outline, frame)


def _class(context: ImportContext, given: Any) -> str:
    if isinstance(given, str):
        return given
    name = str(given.get("name") or ": ".join(given.get("names", ())))
    packed = given.get("colorRGB")
    colour = given.get("color") or (packed and [packed >> shift & 255 for shift in (16, 8, 0)])
    if (
        colour
        and (own := LabelClass(name, colour=hex_colour(*colour))) not in context.staged.classes
    ):
        context.declare(own)
    return name


def _outlines(geometry: dict[str, Any]) -> list[Outline]:
    kind = str(geometry["type"])
    if kind == "GeometryCollection":
        members = (each for each in geometry["geometries"] if each["type"] != kind)
        return [outline for each in members for outline in _outlines(each)] or _refuse(kind)
    several = geometry["coordinates"] if kind.startswith("Multi") else [geometry["coordinates"]]
    match kind.removeprefix("Multi"):
        case "Point":
            return [Outline.point(*point[:2]) for point in several]
        case "LineString":
            return [from_line(np.array(line, float)[:, :2]) for line in several]
        case "Polygon":
            parts = [[np.array(ring, float)[:, :2] for ring in part] for part in several]
            if geometry.get("isEllipse"):
                return [Outline.ellipse(*Outline.polygons(parts).bounds)]
            simple = len(parts) == len(parts[0]) == 1
            return [from_ring(parts[0][0]) if simple else Outline.polygons(parts)]
    return _refuse(kind)


def _refuse(kind: str) -> list[Outline]:
    raise RowError(f"is a {quoted(kind)} with no region or point")


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    write_each(dataset, folder, progress, ".geojson", partial(_collection, ExportClasses(dataset)))


def _collection(classes: ExportClasses, picture: ExportedFrame) -> bytes:
    features = [
        {"type": "Feature", "geometry": _geometry(outline), "properties": _properties(f, classes)}
        for f, outline in picture.shapes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _geometry(outline: Outline) -> dict[str, Any]:
    if outline.shape is Shape.POINT:
        return {"type": "Point", "coordinates": list(outline.bounds.centre)}
    parts = [[[*r.tolist(), r[0].tolist()] for r in part] for part in mended(outline).parts]
    if len(parts) > 1:
        return {"type": "MultiPolygon", "coordinates": parts}
    ellipse = {"isEllipse": True} if outline.shape is Shape.ELLIPSE else {}
    return {"type": "Polygon", "coordinates": parts[0], **ellipse}


def _properties(finding: Finding, classes: ExportClasses) -> dict[str, Any]:
    own = classes.of(finding)
    return {
        "objectType": "annotation",
        "classification": {"name": own.name, "color": red_green_blue(own)},
        "metadata": classes.attributes(finding) | ({_NOTE: finding.note} if finding.note else {}),
    }
