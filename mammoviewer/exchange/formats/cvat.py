"""CVAT's own XML, for images and for video."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.scheme import Attribute, LabelClass
from mammoviewer.exchange import terms
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource, is_set
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.finder import NotFound
from mammoviewer.exchange.incoming.mask_files import traced
from mammoviewer.exchange.incoming.sizes import Size
from mammoviewer.exchange.shapes import around, from_line
from mammoviewer.exchange.text import RowError, quoted, well_formed
from mammoviewer.exchange.xml_files import read_xml, text_of
from mammoviewer.imaging.errors import MAX_PIXELS

_USED = (
    *("label", "occluded", "rotation", "frame", "outside", "points", "xtl", "ytl", "xbr", "ybr"),
    *("cx", "cy", "rx", "ry", "rle", "left", "top", "width", "height"),
)


def claims(path: Path, start: bytes) -> bool:
    marks = (b"<version>", b"<meta>", b"<image ", b"<track ")
    return b"<annotations" in start and any(mark in start for mark in marks)


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context, upright=True)
    for path in files:
        root = read_xml(path)
        context.check_size(sum(map(len, root)))
        context.begin(path)
        context.consumed.add(path)
        _declare(context, root)
        context.resolver.expect((each.get("name", ""), "") for each in root.findall("image"))
        for element in context.each(root.findall("image"), "images"):
            place = f"{context.place_of(path)}, image {element.get('id', '')}"
            with context.row(place), well_formed("CVAT image"):
                _image(source, path, element, place)
        for track in context.each(root.findall("track"), "tracks"):
            _track(source, path, root, track)
        for tag in root.findall("tag"):
            context.skip("attribute", f"a frame's tag {tag.get('label')}")


def _declare(context: ImportContext, root: Element) -> None:
    drawn = {each.get("label") for each in root.iter() if each.tag != "tag"}
    tags = {each.get("label") for each in root.iter("tag")} - drawn
    for label in root.findall("meta/*/labels/label"):
        name = text_of(label, "name")
        if name and name not in tags and text_of(label, "type") != "tag":
            attributes = tuple(map(_attribute, label.findall("attributes/attribute")))
            context.declare(LabelClass(name, colour=text_of(label, "color"), attributes=attributes))


def _attribute(element: Element) -> Attribute:
    choices = {
        "checkbox": ["true", "false"],
        **dict.fromkeys(("select", "radio"), text_of(element, "values").splitlines()),
    }.get(text_of(element, "input_type"), [])
    terms_ = tuple(term.strip() for term in choices if term.strip() != "__undefined__")
    return Attribute(text_of(element, "name"), terms_)


def _image(source: AnnotationSource, path: Path, element: Element, place: str) -> None:
    context, subset = source.context, element.get("subset", "")
    # An export with pictures puts them under images/, and a project's under their subset too.
    folders = (path.parent / "images" / subset, path.parent / "images")
    base = next((folder for folder in folders if folder.is_dir()), path.parent)
    entry = context.images.named(element.attrib["name"], base)
    size = _size(element.get("height"), element.get("width"))
    image = source.image(entry, path, size=size, split=_split(subset))
    source.skip_others(element.attrib, ("id", "name", "subset", "width", "height"), "image")
    for number, shape in enumerate(element, 1):
        if shape.tag == "tag":
            image.tag(shape.get("label", ""))
            source.skip_others(_attributes(shape), (), "tag")
            continue
        with context.row(f"{place}, shape {number}", entry), well_formed("CVAT shape"):
            _shape(image, shape, shape.attrib["label"])
    image.finish(empty=all(shape.tag == "tag" for shape in element))


def _track(source: AnnotationSource, path: Path, root: Element, track: Element) -> None:
    context, shown = source.context, root.find("meta//original_size")
    source.skip_others(track.attrib, ("label", "subset"), "track")
    for shape in track:
        place = f"{context.place_of(path)}, track {track.get('id')}, frame {shape.get('frame')}"
        with context.row(place), well_formed("CVAT shape"):
            if is_set(shape.get("outside")):
                continue
            frame: int | None = int(shape.attrib["frame"])
            try:
                entry, frame = (
                    context.images.named(f"frame_{frame:06}", path.parent / "images"),
                    None,
                )
            except NotFound:
                video = text_of(root, "meta//source") or text_of(root, "meta/task/name")
                entry = context.images.named(video, path.parent)
                if entry.record.header.frames == 1 and frame:
                    raise RowError(f"{entry.record.name} has no frame {frame}") from None
            size = None if shown is None else _size(*map(shown.findtext, ("height", "width")))
            image = source.image(entry, path, size=size, split=_split(track.get("subset", "")))
            _shape(image, shape, track.attrib["label"], frame)


def _size(height: str | None, width: str | None) -> Size | None:
    return (int(height), int(width)) if height and width else None


def _split(subset: str) -> str:
    return "" if subset == "default" else terms.split_of(subset)


def _attributes(shape: Element) -> dict[str, str]:
    return {each.get("name", ""): each.text or "" for each in shape.findall("attribute")}


def _shape(image: AnnotatedImage, shape: Element, label: str, frame: int | None = None) -> None:
    source = image.source
    finding = source.finding(label, {"occluded": shape.get("occluded"), **_attributes(shape)})
    source.skip_others(shape.attrib, _USED)
    for outline in _outlines(shape):
        image.add(finding, outline, frame)


def _outlines(shape: Element) -> list[Outline]:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation") or 0)
    match shape.tag:
        case "box":
            return [Outline.box(*numbers("xtl", "ytl", "xbr", "ybr")).turned(degrees)]
        case "ellipse":
            return [Outline.ellipse(*around(*numbers("cx", "cy", "rx", "ry"))).turned(degrees)]
        case "mask":
            left, top, width, height = map(int, numbers("left", "top", "width", "height"))
            runs = [int(run) for run in shape.attrib["rle"].split(",")]
            if min(runs) < 0 or not sum(runs) == width * height <= MAX_PIXELS:
                raise RowError("its run lengths do not add up to its size")
            mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
            return [traced(mask, left, top)]
        case "polygon" | "polyline" | "points":
            points = np.array(
                [pair.split(",") for pair in shape.attrib["points"].split(";")], float
            )
            if shape.tag == "points":
                return [Outline.point(x, y) for x, y in points]
            return [Outline.polygon(points) if shape.tag == "polygon" else from_line(points)]
    raise RowError(f"is a {quoted(shape.tag)}, not a region or a point")
