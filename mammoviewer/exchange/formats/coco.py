"""COCO, in and out. What COCO has no field for goes under the key `mammoviewer`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mammoviewer import __version__
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import IMAGE_KEY
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.formats import coco_shapes
from mammoviewer.exchange.formats.tables import image_name, image_row
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.sizes import Fit, fit
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame, class_names, class_of, pictures
from mammoviewer.exchange.text import FormatError, RowError, read_json, well_formed
from mammoviewer.progress import Progress

ANNOTATIONS, _SPLITS, _OURS = "annotations.json", "splits", "mammoviewer"
_OUR_FIELDS = (
    *("kind", "basis", "edition", "lesion", "note"),
    *("origin", "method", "saw_model", "outline"),
)
_NOT_DESCRIPTORS = ("pathology", "occluded", "rotation", "track_id", "keyframe")


def claims(path: Path, start: bytes) -> bool:
    lists = (b'"images"', b'"annotations"', b'"categories"')
    fields = (b'"file_name"', b'"image_id"', b'"supercategory"')
    found = any(mark in start for mark in lists) and any(mark in start for mark in fields)
    return found and path.suffix.lower() == ".json"


def read(files: Sequence[Path], context: ImportContext) -> None:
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
                _image(context, path, images[key], by_image.pop(key, []), names)
        for key, lost in by_image.items():
            with context.row(f"{path.name}, annotation {lost[0][0]}"):
                raise RowError(f"its image, {key}, is not in the file's list of images")


def _image(
    context: ImportContext,
    path: Path,
    image: Any,
    annotations: list[tuple[int, Any]],
    names: dict[str, str],
) -> None:
    ours = image.get(_OURS) or {}
    text = {key: str(value) for key, value in ours.items() if value is not None}.get
    entry = context.named(str(image["file_name"]), path.parent, key=text(IMAGE_KEY, ""))
    header = entry.record.header
    size = int(image.get("height") or header.rows), int(image.get("width") or header.columns)
    fitted = fit(context, entry, size, "the annotated picture")
    context.identify(entry, text("patient_id", ""), text("study", ""))
    context.set_date(entry, text("date", ""), DateColumn(()))
    spacing = [float(ours[key]) for key in ("spacing_mm", "column_spacing_mm") if ours.get(key)]
    context.correct(
        entry,
        side=terms.side_of(text("side", "")),
        view=terms.view_of(text("view", "")),
        split=text("split", ""),
        spacing_mm=() if fitted.record else spacing,
    )
    clear = not annotations and (text("status") == "clear" or context.options.empty_is_clear)
    density, assessment = text("density", ""), text("image_assessment", "")
    context.say(entry, clear=clear, density=density, assessment=assessment)
    if not annotations and not clear:
        context.note("Images with no annotation stay unread (see --empty-is-clear)")
    frame = int(ours.get("frame") or 0) if header.frames > 1 else 0
    for number, annotation in annotations:
        with (
            context.row(f"{path.name}, annotation {number}", entry),
            well_formed("COCO annotation"),
        ):
            finding = replace(_labels(annotation, names), frame=frame)
            _place(context, entry, finding, annotation, size, fitted)


def _labels(annotation: Any, names: dict[str, str]) -> Finding:
    category = str(annotation["category_id"])
    if category not in names:
        raise RowError(f"its category, {category}, is not in the file's list of categories")
    finding = terms.from_label(names[category])
    attributes = {k: str(v) for k, v in (annotation.get("attributes") or {}).items() if v}
    ours = {key: str(value) for key, value in (annotation.get(_OURS) or {}).items()}
    if finding.kind == "unspecified":
        finding = replace(finding, kind=terms.labelled(ours.get("kind", "")).kind)
    given = terms.labelled("", attributes.get("pathology", ""))
    descriptors = {key: term for key, term in attributes.items() if key not in _NOT_DESCRIPTORS}
    return replace(
        finding,
        pathology=given.pathology if finding.pathology == "unknown" else finding.pathology,
        descriptors={**finding.descriptors, **given.descriptors, **descriptors},
        basis=terms.basis_of(ours.get("basis", "")),
        note=ours.get("note", ""),
        edition=ours.get("edition", ""),
        lesion=ours.get("lesion", ""),
    )


def _place(
    context: ImportContext,
    entry: Entry,
    finding: Finding,
    annotation: Any,
    size: tuple[int, int],
    fitted: Fit,
) -> None:
    outlines = []
    if exact := (annotation.get(_OURS) or {}).get("outline"):
        outline = context.plausible(Outline.from_json(exact))
        # The exact outline stands only while nobody has edited COCO's own.
        if size == entry.record.header.shape:
            written = coco_shapes.encode(outline, size)["segmentation"]
            outlines = [outline] if written == annotation.get("segmentation") else []
    for outline in outlines or coco_shapes.decode(annotation, size):
        context.add(entry, replace(finding, outline=fitted(outline), method=f"COCO{fitted.record}"))


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    options = dataset.options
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
            ids["category_id"] = class_of(finding, options) + 1
            annotations.append(ids | _annotation(finding, picture))
    names = enumerate(class_names(options), 1)
    content = {
        "info": {"description": f"Exported by MammoViewer {__version__}", "version": "1"},
        "licenses": [],
        "categories": [{"id": i, "name": name, "supercategory": "finding"} for i, name in names],
    }
    _save(folder / ANNOTATIONS, content | {"images": images, "annotations": annotations})
    splits = {image["id"]: image[_OURS]["split"] for image in images}
    for split in set(splits.values()) if len(set(splits.values())) > 1 else ():
        part = {
            "images": [image for image in images if splits[image["id"]] == split],
            "annotations": [each for each in annotations if splits[each["image_id"]] == split],
        }
        _save(folder / _SPLITS / f"{split or 'unsplit'}.json", content | part)


def _annotation(finding: Finding, picture: ExportedFrame) -> dict[str, Any]:
    assert finding.outline
    data = finding.to_json()
    return coco_shapes.encode(finding.outline, picture.case.record.header.shape) | {
        "iscrowd": 0,
        "attributes": {**finding.descriptors, "pathology": finding.pathology},
        _OURS: {key: data[key] for key in _OUR_FIELDS},
    }


def _save(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
