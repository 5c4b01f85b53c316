"""labelme, in and out: a JSON file of shapes for each image."""

import base64
import io
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.reading import Status
from mammoviewer.exchange import terms
from mammoviewer.exchange.formats.per_image import write_each
from mammoviewer.exchange.formats.tables import image_name
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.exchange.outgoing.classes import ExportClasses
from mammoviewer.exchange.outgoing.dataset import Export, ExportOptions
from mammoviewer.exchange.outgoing.pictures import ExportedFrame
from mammoviewer.exchange.shapes import from_line, from_ring, one_ring
from mammoviewer.exchange.text import RowError, quoted, read_json, well_formed
from mammoviewer.imaging.errors import MAX_PIXELS
from mammoviewer.progress import Progress

_BACKGROUND, _IGNORED = "_background_", "__ignore__"
_MAX_SHAPES = 2000
_OF_THE_FILE = ("version", "flags", "shapes", "imagePath", "imageData", "imageHeight", "imageWidth")
_OF_A_SHAPE = (
    *("label", "points", "group_id", "shape_type", "flags", "description", "mask"),
    *("attributes", "score"),
)


def claims(path: Path, start: bytes) -> bool:
    marks = (b'"shapes"', b'"imagePath"', b'"imageData"')
    return any(mark in start for mark in marks)


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context, upright=True)
    source.read_each(files, "labelme file", partial(_file, source))


def _file(source: AnnotationSource, path: Path) -> None:
    content = read_json(path)
    rows, columns = (int(content.get(key) or 0) for key in ("imageHeight", "imageWidth"))
    size = (rows, columns) if rows and columns else None
    image = source.paired(path, str(content.get("imagePath") or ""), size=size)
    source.skip_others(content, _OF_THE_FILE, "file")
    for flag in _raised(content):
        image.tag(flag)
    for finding in _findings(image, path, content["shapes"]):
        assert finding.outline
        image.add(finding, finding.outline)
    image.finish(empty=not content["shapes"])


def _findings(image: AnnotatedImage, path: Path, shapes: Sequence[Any]) -> list[Finding]:
    """Join the shapes of one label and group into a finding. Background cuts holes."""
    context, entry = image.source.context, image.entry
    holes = sum(isinstance(s, dict) and s.get("label") == _BACKGROUND for s in shapes)
    if len(shapes) > _MAX_SHAPES or holes * len(shapes) > 10 * _MAX_SHAPES:
        raise RowError(f"has too many shapes: the limit is {_MAX_SHAPES:,}, and less with holes")
    groups: dict[tuple[str, str], Finding] = {}
    for number, shape in enumerate(shapes, 1):
        with context.row(f"{path.name}, shape {number}", entry), well_formed("labelme shape"):
            label = str(shape["label"])
            image.source.skip_others(shape, _OF_A_SHAPE)
            context.skip("attribute", *[f"shapes labelled {label}"] * (label == _IGNORED))
            for index, outline in enumerate([] if label == _IGNORED else _outlines(shape)):
                context.plausible(outline)
                if label == _BACKGROUND:
                    groups = {key: _cut(finding, outline) for key, finding in groups.items()}
                    continue
                alone = shape.get("group_id") is None or outline.shape is Shape.POINT
                key = label, f"shape {number}.{index}" if alone else str(shape["group_id"])
                if key in groups and (earlier := groups[key].outline):
                    outline = Outline.polygons((*earlier.parts, *outline.parts))
                finding = groups.get(key) or _labelled(image.source, shape)
                groups[key] = replace(finding, outline=outline)
    return [finding for finding in groups.values() if finding.outline]


def _labelled(source: AnnotationSource, shape: dict[str, Any]) -> Finding:
    pathologies = [flag for flag in _raised(shape) if terms.knows_pathology(flag)]
    finding = source.finding(str(shape["label"] or ""), shape.get("attributes"), shape.get("score"))
    flagged = {terms.labelled("", flag).pathology for flag in pathologies} | {finding.pathology}
    flagged.discard(Pathology.UNKNOWN)
    if len(flagged) > 1:
        pathologies = []
    finding = replace(finding, pathology=flagged.pop() if len(flagged) == 1 else Pathology.UNKNOWN)
    others = "; ".join(flag for flag in _raised(shape) if flag not in pathologies)
    descriptors = {**finding.descriptors, **({"flags": others} if others else {})}
    return replace(
        finding, descriptors=descriptors, note=str(shape.get("description") or finding.note)
    )


def _raised(item: dict[str, Any]) -> list[str]:
    return [flag for flag, raised in (item.get("flags") or {}).items() if raised]


def _outlines(shape: dict[str, Any]) -> list[Outline]:
    points = np.array(shape["points"], float).reshape(len(shape["points"]), 2)
    match str(shape.get("shape_type") or "polygon").strip().lower():
        case "polygon" | "oriented_rectangle" | "rotation":
            return [from_ring(points, boxes=False)]
        case "linestrip":
            return [from_line(points)]
        case "rectangle":
            return [Outline.box(*points.min(axis=0), *points.max(axis=0))]
        case "circle":
            radius = math.dist(points[0], points[1])
            return [Outline.ellipse(*(points[0] - radius), *(points[0] + radius))]
        case "point" | "points":
            return [Outline.point(x, y) for x, y in points]
        case "mask":
            return [traced(_mask(shape["mask"]), *np.floor(points[0]))]
        case other:
            raise RowError(f"is a {quoted(other)}, not a region or a point")


def _mask(text: str) -> Any:
    try:
        with Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"]) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise RowError("its mask is too large")
            return np.asarray(picture.convert("L")) > 0
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise RowError("its mask is not a sound PNG") from error


def _cut(finding: Finding, hole: Outline) -> Finding:
    if finding.outline is None or finding.outline.shape is Shape.POINT:
        return finding
    area, gap = to_geometry(finding.outline), to_geometry(hole)
    return replace(finding, outline=from_geometry(area - gap)) if area.intersects(gap) else finding


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    content = partial(_content, ExportClasses(dataset), dataset.options)
    write_each(dataset, folder, progress, ".json", content)


def _content(classes: ExportClasses, options: ExportOptions, picture: ExportedFrame) -> bytes:
    rows, columns = picture.case.record.header.shape
    shapes = [
        {
            "label": classes.of(finding).name,
            **_shape(outline),
            "group_id": None,
            "description": finding.note,
            "flags": {},
            "attributes": classes.attributes(finding),
        }
        for finding, outline in picture.shapes
    ]
    content = {
        "version": "5.0.1",
        "flags": {"normal": True} if picture.case.reading.status is Status.CLEAR else {},
        "shapes": shapes,
        "imagePath": "../" * options.images + image_name(picture, options),
        "imageData": None,
        "imageHeight": rows,
        "imageWidth": columns,
    }
    return json.dumps(content).encode()


def _shape(outline: Outline) -> dict[str, Any]:
    x0, y0, x1, y1 = outline.bounds
    if outline.shape is Shape.POINT:
        return {"shape_type": "point", "points": [[x0, y0]]}
    if outline.shape is Shape.BOX:
        return {"shape_type": "rectangle", "points": [[x0, y0], [x1, y1]]}
    return {"shape_type": "polygon", "points": one_ring(outline).tolist()}
