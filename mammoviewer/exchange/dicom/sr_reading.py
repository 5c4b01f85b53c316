"""Findings from the measurement groups of anyone's TID 1500 report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.lexicon import SEPARATOR
from mammoviewer.domain.reading import Summary
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom import codes
from mammoviewer.exchange.dicom.content import (
    ObjectContent,
    attached,
    exact_finding,
    imported_finding,
)
from mammoviewer.exchange.dicom.graphics import Graphic, outline_of
from mammoviewer.imaging.dicom.dataset import items, number, numbers, text

_GROUP, _TRACKING_UID, _FINDING, _CATEGORY = "125007", "112040", "121071", "276214006"
_OBSERVER = "121008"
_CENTIMETRES = {"mm": 0.1, "cm": 1.0}


def read_sr(path: Path, document: Dataset) -> dict[str, ObjectContent]:
    groups = list(_groups(document))
    if not groups:
        name = _name(document).meaning or "report"
        raise UserError(f"is a {name} without the measurement groups of TID 1500")
    contents: dict[str, ObjectContent] = defaultdict(ObjectContent)
    for index, group in enumerate(groups):
        children = items(group, "ContentSequence")
        tracking = next((text(c, "UID") for c in children if _name(c).value == _TRACKING_UID), "")
        key = tracking or f"{text(document, 'SOPInstanceUID')}/{index}"
        kind = next((_value(c) for c in children if _name(c).value == _FINDING), Code("", "", ""))
        for (image_uid, frame), graphics in _places(children).items():
            content = contents[image_uid]
            found = imported_finding(
                outline_of(graphics), f"{key}/{frame}", "DICOM SR", frame=frame
            )
            found = _described(replace(found, lesion=tracking), kind, children)
            if attached(group):
                content.findings.append(exact_finding(found, group))
            elif not graphics and kind in (codes.NORMAL, codes.WHOLE_IMAGE):
                content.summary = Summary(
                    clear=kind == codes.NORMAL,
                    density=found.descriptors.get("composition", ""),
                    assessment=found.descriptors.get("assessment", ""),
                )
            elif found.outline or kind.value:
                content.findings.append(found)
                content.unused += bool(graphics and not found.outline)
            else:
                content.unused += 1
    return contents


def _groups(item: Dataset) -> Iterator[Dataset]:
    for child in items(item, "ContentSequence"):
        if _name(child).value == _GROUP:
            yield child
        else:
            yield from _groups(child)


def _places(children: list[Dataset]) -> dict[tuple[str, int], list[Graphic]]:
    """The group's regions by image and frame; without any, the images that it names."""
    regions = [child for child in children if text(child, "ValueType") == "SCOORD"]
    places: dict[tuple[str, int], list[Graphic]] = defaultdict(list)
    for region in regions:
        for place in _images(items(region, "ContentSequence")):
            places[place].append(Graphic.of_item(region))
    # A group about a segment also names its source image, and the SEG gives that finding.
    about_segment = any(
        numbers(reference, "ReferencedSegmentNumber")
        for child in children
        for reference in items(child, "ReferencedSOPSequence")
    )
    return places if regions or about_segment else {place: [] for place in _images(children)}


def _images(children: list[Dataset]) -> Iterator[tuple[str, int]]:
    for child in children:
        if text(child, "ValueType") == "IMAGE":
            for image in items(child, "ReferencedSOPSequence"):
                for frame in numbers(image, "ReferencedFrameNumber") or [1]:
                    yield text(image, "ReferencedSOPInstanceUID"), int(frame) - 1


def _described(finding: Finding, kind: Code, children: list[Dataset]) -> Finding:
    descriptors: dict[str, str] = {}
    pathology = Pathology.UNKNOWN
    notes = [kind.meaning] if codes.kind_of(kind) is Kind.OTHER else []
    for child in children:
        name, value_type = _name(child), text(child, "ValueType")
        descriptor = codes.descriptor_of(name)
        if text(child, "RelationshipType") != "CONTAINS" or name.value in (_FINDING, _CATEGORY):
            continue
        if value_type == "TEXT":
            notes.append(text(child, "TextValue").replace("\r\n", "\n"))
        elif value_type == "NUM" and descriptor and descriptor.unit:
            for value in items(child, "MeasuredValueSequence"):
                unit = codes.code_in(value, "MeasurementUnitsCodeSequence").value
                if unit in _CENTIMETRES:
                    length = number(value, "NumericValue") * _CENTIMETRES[unit]
                    descriptors[descriptor.name] = f"{length:g}"
        elif value_type == "CODE":
            known = [key for key, code in codes.PATHOLOGIES.items() if code == _value(child)]
            if name == codes.PATHOLOGY and known:
                pathology = known[0]
                continue
            key = descriptor.name if descriptor else name.meaning
            terms = (descriptors.get(key), codes.term_of(descriptor, _value(child)))
            descriptors[key] = SEPARATOR.join(filter(None, terms))
    return replace(
        finding,
        kind=codes.kind_of(kind),
        pathology=pathology,
        descriptors=descriptors,
        note="\n".join(notes),
    )


def _name(item: Dataset) -> Code:
    return codes.code_in(item, "ConceptNameCodeSequence")


def _value(item: Dataset) -> Code:
    return codes.code_in(item, "ConceptCodeSequence")


def observer_of(document: Dataset) -> str:
    children = items(document, "ContentSequence")
    return next((text(c, "PersonName") for c in children if _name(c).value == _OBSERVER), "")
