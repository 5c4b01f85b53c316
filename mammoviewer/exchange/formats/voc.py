"""Pascal VOC: an XML file of boxes for each image."""

import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.incoming.annotated import AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.shapes import around
from mammoviewer.exchange.text import RowError, well_formed
from mammoviewer.exchange.xml_files import read_xml, text_of

_OF_THE_FILE = ("folder", "filename", "path", "source", "size", "object")
_OF_THE_SHAPE = ("name", "type", "bndbox", "robndbox", "polygon", "attributes")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def claims(path: Path, start: bytes) -> bool:
    return re.search(rb"<annotation[\s>]", start) is not None and b"<annotations" not in start


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context, upright=True)
    source.read_each(files, "Pascal VOC file", partial(_file, source))


def _file(source: AnnotationSource, path: Path) -> None:
    root = read_xml(path)
    rows, columns = (int(float(text_of(root, f"size/{n}") or 0)) for n in ("height", "width"))
    size = (rows, columns) if rows and columns else None
    image = source.paired(path, text_of(root, "filename"), size=size, stale=True)
    source.skip_others(_children(root), _OF_THE_FILE)
    objects = root.findall("object")
    # VOC counts whole pixels from 1, so a 0 or a decimal shows a tool that counts from the edge.
    corners = [text_of(box, name) for box in root.iter("bndbox") for name in _CORNERS]
    from_one = all(text.isdecimal() and int(text[:9]) for text in corners)
    for number, item in enumerate(objects, 1):
        place = f"{source.context.place_of(path)}, object {number}"
        with source.context.row(place, image.entry), well_formed("Pascal VOC object"):
            attributes = {k: v for k, v in _children(item).items() if k not in _OF_THE_SHAPE}
            for each in item.findall("attributes/attribute"):
                attributes[text_of(each, "name")] = text_of(each, "value")
            if attributes.get("pose") == "Unspecified":
                del attributes["pose"]
            degrees = float(str(attributes.pop("rotation", 0) or 0))
            outline = _outline(item, from_one, degrees)
            image.add(source.finding(text_of(item, "name"), attributes), outline)
    image.finish(empty=not objects)


def _children(element: Element) -> dict[str, object]:
    """Each child's text, or a list for one that has children itself."""
    return {child.tag: list(child) or (child.text or "").strip() for child in element}


def _outline(item: Element, from_one: bool, degrees: float) -> Outline:
    if (polygon := item.find("polygon")) is not None:
        numbers = [float(each.text or "") for each in polygon.iter() if each.tag[0] in "xy"]
        return Outline.polygon(np.reshape(numbers, (-1, 2)))
    if (turned := item.find("robndbox")) is not None:
        x, y, w, h, angle = (float(text_of(turned, n)) for n in ("cx", "cy", "w", "h", "angle"))
        return Outline.box(*around(x, y, w / 2, h / 2)).turned(round(math.degrees(angle), 3))
    if (box := item.find("bndbox")) is None:
        raise RowError("has no box or polygon")
    if any(float(text or 0) for text in (text_of(item, "angle"), text_of(box, "angle"))):
        raise RowError("its box has an angle, whose unit and direction the file does not say")
    x0, y0, x1, y1 = Outline.box(*(float(text_of(box, name)) for name in _CORNERS)).bounds
    return Outline.box(x0 - from_one, y0 - from_one, x1, y1).turned(degrees)
