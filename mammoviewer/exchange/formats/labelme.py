"""labelme: a JSON file of shapes for each image."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import is_picture, stem_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.exchange.incoming.sizes import fit
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.text import RowError, quoted, read_json, well_formed
from mammoviewer.imaging.errors import MAX_PIXELS
from mammoviewer.imaging.header import Orientation

_BACKGROUND, _IGNORED = "_background_", "__ignore__"
_MAX_SHAPES = 2000


def claims(path: Path, start: bytes) -> bool:
    marks = (b'"shapes"', b'"imagePath"', b'"imageData"')
    return path.suffix.lower() == ".json" and any(mark in start for mark in marks)


def read(files: Sequence[Path], context: ImportContext) -> None:
    context.resolver.expect((path.with_suffix("").as_posix(), "") for path in files)
    for path in context.each(files, "labelme files"):
        with context.row(context.place_of(path)), well_formed("labelme file"):
            _file(context, path, read_json(path))


def _file(context: ImportContext, path: Path, content: dict[str, Any]) -> None:
    try:
        entry = context.named(str(content.get("imagePath") or path.stem), path.parent)
    except RowError:
        # The pair may have been renamed together.
        if not (image := context.resolver.annotated_by(path, stem_of(path.stem), is_picture)):
            raise
        entry = context.image(image)
    context.begin(path)
    header = entry.record.header
    # labelme shows a photograph turned as its EXIF tag says, and stores what it shows.
    turn = Orientation() if header.dicom else header.orientation
    shown = header.shape[::-1] if turn.transpose else header.shape
    size = int(content.get("imageHeight") or shown[0]), int(content.get("imageWidth") or shown[1])
    fitted = fit(context, entry, size[::-1] if turn.transpose else size, "the labelled picture")
    flags = _raised(content)
    found = _findings(context, entry, path, content["shapes"])
    for finding in found:
        assert finding.outline
        outline = fitted(_unturned(finding.outline, turn, size))
        context.add(entry, replace(finding, outline=outline, method=f"labelme{fitted.record}"))
    if not content["shapes"]:
        clear = context.options.empty_is_clear or any(map(terms.is_normal, flags))
        context.say(entry, clear=clear)
        if not clear:
            context.note("Images with no shape stay unread (see --empty-is-clear)")


def _findings(
    context: ImportContext, entry: Entry, path: Path, shapes: Sequence[Any]
) -> list[Finding]:
    """Join the shapes of one label and group into a finding. Background cuts holes."""
    holes = sum(isinstance(s, dict) and s.get("label") == _BACKGROUND for s in shapes)
    if len(shapes) > _MAX_SHAPES or holes * len(shapes) > 10 * _MAX_SHAPES:
        raise RowError(f"has too many shapes: the limit is {_MAX_SHAPES:,}, and less with holes")
    groups: dict[tuple[str, str], Finding] = {}
    for number, shape in enumerate(shapes, 1):
        with context.row(f"{path.name}, shape {number}", entry), well_formed("labelme shape"):
            label = str(shape["label"])
            for index, outline in enumerate([] if label == _IGNORED else _outlines(shape)):
                context.plausible(outline)
                if label == _BACKGROUND:
                    groups = {key: _cut(finding, outline) for key, finding in groups.items()}
                    continue
                alone = shape.get("group_id") is None or outline.shape is Shape.POINT
                key = label, f"shape {number}.{index}" if alone else str(shape["group_id"])
                if key in groups and (earlier := groups[key].outline):
                    outline = Outline.polygons((*earlier.parts, *outline.parts))
                groups[key] = replace(groups.get(key) or _labelled(shape), outline=outline)
    return [finding for finding in groups.values() if finding.outline]


def _labelled(shape: dict[str, Any]) -> Finding:
    pathologies = [flag for flag in _raised(shape) if terms.knows_pathology(flag)]
    finding = terms.from_label(str(shape["label"] or ""))
    flagged = {terms.labelled("", flag).pathology for flag in pathologies} | {finding.pathology}
    flagged.discard(Pathology.UNKNOWN)
    if len(flagged) > 1:
        pathologies = []
    finding = replace(finding, pathology=flagged.pop() if len(flagged) == 1 else Pathology.UNKNOWN)
    others = "; ".join(flag for flag in _raised(shape) if flag not in pathologies)
    descriptors = {**finding.descriptors, **({"flags": others} if others else {})}
    return replace(finding, descriptors=descriptors, note=str(shape.get("description") or ""))


def _raised(item: dict[str, Any]) -> list[str]:
    return [flag for flag, raised in (item.get("flags") or {}).items() if raised]


def _outlines(shape: dict[str, Any]) -> list[Outline]:
    points = np.array(shape["points"], float).reshape(len(shape["points"]), 2)
    match str(shape.get("shape_type") or "polygon").strip().lower():
        case "polygon" | "oriented_rectangle" | "rotation":
            return [Outline.polygon(points)]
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


def _unturned(outline: Outline, turn: Orientation, size: tuple[int, int]) -> Outline:
    sx, dx = (-1, size[1]) if turn.flip_x else (1, 0)
    sy, dy = (-1, size[0]) if turn.flip_y else (1, 0)
    outline = outline.scaled(sx, sy, dx, dy)
    if not turn.transpose:
        return outline
    parts = tuple(tuple(ring[:, ::-1].copy() for ring in part) for part in outline.parts)
    return Outline(outline.shape, parts)
