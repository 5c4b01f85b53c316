"""COCO, in and out. What COCO has no field for goes under the key `mammoviewer`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoviewer import __version__
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import IMAGE_KEY
from mammoviewer.exchange.formats import coco_shapes
from mammoviewer.exchange.formats.tables import image_name, image_row, write_own_columns
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource, is_set
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.outgoing.classes import ExportClasses
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, pictures
from mammoviewer.exchange.text import FormatError, RowError, read_json, well_formed
from mammoviewer.progress import Progress

ANNOTATIONS, _SPLITS, _OURS = "annotations.json", "splits", "mammoviewer"
_OUR_FIELDS = (
    *("kind", "basis", "edition", "lesion", "note"),
    *("origin", "method", "saw_model", "outline"),
)
_OF_THE_FILE = ("images", "annotations", "categories", "info", "licenses")
_OF_AN_IMAGE = ("id", "file_name", "height", "width", _OURS)
_OF_A_SHAPE = (
    *("id", "image_id", "category_id", "segmentation", "bbox", "area", "attributes", "iscrowd"),
    *("score", _OURS),
)
_OF_THE_TOOL = ("track_id", "keyframe")
_ANGLES = ("rotation", "angle", "theta")


def claims(path: Path, start: bytes) -> bool:
    lists = (b'"images"', b'"annotations"', b'"categories"')
    fields = (b'"file_name"', b'"image_id"', b'"supercategory"')
    return any(mark in start for mark in lists) and any(mark in start for mark in fields)


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    context.consumed.update(files)
    for path in files:
        if path.parent.name == _SPLITS and path.parent.with_name(ANNOTATIONS) in files:
            continue
        try:
            with well_formed("COCO file"):
                content = read_json(path)
                names = {str(each["id"]): str(each["name"]) for each in content["categories"]}
                images = {str(image["id"]): image for image in content["images"]}
                if len(images) < len(content["images"]):
                    raise RowError("two images share an id")
                source.skip_others(content, _OF_THE_FILE, "file")
                for category in content["categories"]:
                    _declare(source, category)
                by_image = defaultdict(list)
                for number, annotation in enumerate(content.get("annotations") or (), 1):
                    by_image[str(annotation["image_id"])].append((number, annotation))
        except RowError as error:
            raise FormatError(f"{path}: {error}") from error
        context.check_size(max(len(images), sum(map(len, by_image.values()))))
        context.begin(path)
        context.resolver.expect((str(image.get("file_name")), "") for image in images.values())
        for key in context.each(list(images), "images"):
            with context.row(f"{path.name}, image {key}"), well_formed("COCO image"):
                _image(source, path, images[key], by_image.pop(key, []), names)
        for key, lost in by_image.items():
            with context.row(f"{path.name}, annotation {lost[0][0]}"):
                raise RowError(f"its image, {key}, is not in the file's list of images")


def _declare(source: AnnotationSource, category: dict[str, Any]) -> None:
    coloured = isinstance(category.get("color"), str)
    if coloured:
        source.context.declare(LabelClass(str(category["name"]), colour=category["color"]))
    used = ("id", "name", "supercategory", *["color"] * coloured)
    source.skip_others(category, used, "category")


def _image(
    source: AnnotationSource,
    path: Path,
    item: Any,
    annotations: list[tuple[int, Any]],
    names: dict[str, str],
) -> None:
    context = source.context
    facts = {key: str(value) for key, value in (item.get(_OURS) or {}).items() if value is not None}
    entry = context.images.named(str(item["file_name"]), path.parent, key=facts.get(IMAGE_KEY, ""))
    header = entry.record.header
    size = int(item.get("height") or header.rows), int(item.get("width") or header.columns)
    image = source.image(entry, path, size=size, facts=facts)
    source.skip_others(item, _OF_AN_IMAGE, "image")
    for number, annotation in annotations:
        with (
            context.row(f"{path.name}, annotation {number}", entry),
            well_formed("COCO annotation"),
        ):
            attributes = dict(annotation.get("attributes") or {})
            degrees = float(attributes.pop("rotation", 0) or 0)
            finding = _labels(source, annotation, attributes, names)
            for outline in _outlines(image, annotation, degrees):
                image.add(finding, outline)
    image.finish(empty=not annotations)


def _labels(
    source: AnnotationSource, annotation: Any, attributes: dict[str, Any], names: dict[str, str]
) -> Finding:
    category = str(annotation["category_id"])
    if category not in names:
        raise RowError(f"its category, {category}, is not in the file's list of categories")
    ours = {key: str(value) for key, value in (annotation.get(_OURS) or {}).items()}
    if ours and terms.knows_pathology(names[category]):
        attributes.setdefault("class", ours.get("kind", ""))
    source.skip_others({key: attributes.pop(key, None) for key in _OF_THE_TOOL}, ())
    attributes["iscrowd"] = annotation.get("iscrowd")
    finding = source.finding(names[category], attributes, annotation.get("score"))
    return replace(
        finding,
        basis=terms.basis_of(ours.get("basis", finding.basis)),
        note=ours.get("note") or finding.note,
        edition=ours.get("edition", ""),
        lesion=ours.get("lesion", ""),
    )


def _outlines(image: AnnotatedImage, annotation: Any, degrees: float) -> list[Outline]:
    if exact := (annotation.get(_OURS) or {}).get("outline"):
        outline = image.source.context.plausible(Outline.from_json(exact))
        # The exact outline stands only while nobody has edited COCO's own.
        if image.size == image.entry.record.header.shape:
            written = coco_shapes.encode(outline, image.size)["segmentation"]
            if written == annotation.get("segmentation"):
                return [outline]
    outlines = coco_shapes.decode(annotation, image.size)
    points = ("keypoints", "num_keypoints") * (outlines[0].shape is Shape.POINT)
    image.source.skip_others(annotation, (*_OF_A_SHAPE, *points))
    if outlines[0].shape is not Shape.BOX:  # CVAT gives a segmentation already turned.
        return outlines
    if angle := next((key for key in _ANGLES if is_set(annotation.get(key))), None):
        raise RowError(f"its box has a {angle}, whose unit and direction the file does not say")
    box = outlines[0]
    if degrees and box.is_in_fractions:
        raise RowError("its box is turned and in fractions of the picture")
    return [box.turned(degrees)]


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    options, classes = dataset.options, ExportClasses(dataset)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for picture in pictures(dataset, progress, pixels=options.images, placed=True):
        picture.save(folder / "images")
        rows, columns = picture.case.record.header.shape
        image = {"id": len(images) + 1, "file_name": image_name(picture, options)}
        facts = image_row(picture, options)
        facts = {key: facts[key] for key in facts if key not in ("image", "rows", "columns")}
        images.append(image | {"width": columns, "height": rows, _OURS: facts})
        for finding in picture.findings:
            ids = {"id": len(annotations) + 1, "image_id": len(images)}
            ids["category_id"] = classes.number(finding) + 1
            annotations.append(ids | _annotation(finding, picture, classes))
    categories = [
        {"id": i, "name": c.name, "supercategory": "finding" if c.is_lesion else "anatomy"}
        for i, c in enumerate(classes.all, 1)
    ]
    content = {
        "info": {"description": f"Exported by MammoViewer {__version__}", "version": "1"},
        "licenses": [],
        "categories": categories,
    }
    _save(folder / ANNOTATIONS, content | {"images": images, "annotations": annotations})
    splits = {image["id"]: image[_OURS]["split"] for image in images}
    for split in set(splits.values()) if len(set(splits.values())) > 1 else ():
        part = {
            "images": [image for image in images if splits[image["id"]] == split],
            "annotations": [each for each in annotations if splits[each["image_id"]] == split],
        }
        _save(folder / _SPLITS / f"{split or 'unsplit'}.json", content | part)
    write_own_columns(dataset, folder)


def _annotation(finding: Finding, picture: ExportedFrame, classes: ExportClasses) -> dict[str, Any]:
    assert finding.outline
    data = finding.to_json()
    return coco_shapes.encode(finding.outline, picture.case.record.header.shape) | {
        "iscrowd": 0,
        "attributes": {"pathology": finding.pathology, **classes.attributes(finding)},
        _OURS: {key: data[key] for key in _OUR_FIELDS},
    }


def _save(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
