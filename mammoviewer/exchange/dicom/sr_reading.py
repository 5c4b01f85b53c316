"""Findings from the measurement groups of anyone's TID 1500 report."""

from dataclasses import replace

from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.lexicon import SEPARATOR
from mammoviewer.domain.reading import Summary
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom import classes, codes
from mammoviewer.exchange.dicom.content import (
    ObjectContents,
    attached,
    exact_finding,
    imported_finding,
)
from mammoviewer.exchange.dicom.graphics import outline_of
from mammoviewer.exchange.dicom.sr_shapes import COORDINATES, graphics_by_place, outlines_of
from mammoviewer.exchange.dicom.sr_tree import ContentItem
from mammoviewer.imaging.dicom.dataset import items, numbers, text
from mammoviewer.words import counted

_GROUP, _TRACKING_UID, _FINDING, _CATEGORY = "125007", "112040", "121071", "276214006"
_OBSERVER = "121008"
_FREE_TEXT = "CORNERSTONEFREETEXT"
"""The code under which OHIF writes a label."""
_CENTIMETRES = {"mm": 0.1, "cm": 1.0}


def read_sr(document: Dataset) -> ObjectContents:
    root, contents = ContentItem(document), ObjectContents()
    groups = [item for item in root.descendants() if item.name.value == _GROUP]
    if not groups:
        name = root.name.meaning or "report"
        raise UserError(f"is a {name} without the measurement groups of TID 1500")
    for index, group in enumerate(groups):
        faults = _read_group(group, f"{text(document, 'SOPInstanceUID')}/{index}", contents)
        contents.faults += [f"measurement group {index + 1}: {fault}" for fault in faults]
    within = [item for group in groups for item in group.descendants()]
    used = {id(child.dataset) for item in (*groups, *within) for child in item.children()}
    stray = [i for i in root.descendants() if i.type in COORDINATES and id(i.dataset) not in used]
    if stray:
        contents.faults.append(f"{counted(len(stray), 'graphic')} in no measurement group left out")
    return contents


def observer_of(document: Dataset) -> str:
    return text(ContentItem(document).child(_OBSERVER).dataset, "PersonName")


def _read_group(group: ContentItem, own_key: str, contents: ObjectContents) -> list[str]:
    """Add the group's findings, and return what could not be placed."""
    tracking, kind = text(group.child(_TRACKING_UID).dataset, "UID"), group.child(_FINDING).code
    places, faults = graphics_by_place(group)
    # A group about a segment also names its source image, and the SEG gives that finding.
    about_segment = any(
        numbers(reference, "ReferencedSegmentNumber")
        for child in group.children()
        for reference in items(child.dataset, "ReferencedSOPSequence")
    )
    if not (places or about_segment):
        places = {place: [] for place in group.places()}
        if not (places or faults):
            faults.append("it names no image")
    for (image_uid, frame), graphics in places.items():
        content = contents[image_uid]
        found = imported_finding(None, f"{tracking or own_key}/{frame}", "DICOM SR", frame=frame)
        found = _described(replace(found, lesion=tracking), kind, group)
        if attached(group.dataset):
            found = replace(found, outline=outline_of(graphics))
            content.findings.append(exact_finding(found, group.dataset))
            continue
        outlines, unused = outlines_of(graphics)
        content.unused += unused
        for outline, how in outlines:
            content.add(replace(found, outline=outline, method=found.method + (how and f", {how}")))
        if not graphics and kind in (codes.NORMAL, codes.WHOLE_IMAGE):
            content.summary = Summary(
                clear=kind == codes.NORMAL,
                density=found.descriptors.get("composition", ""),
                assessment=found.descriptors.get("assessment", ""),
            )
        elif not outlines and kind.value:
            content.add(found)
        elif not (graphics or faults):
            faults.append("it has neither coordinates nor a type of finding")
    return faults


def _described(finding: Finding, kind: Code, group: ContentItem) -> Finding:
    descriptors: dict[str, str] = {}
    pathology = Pathology.UNKNOWN
    notes = [kind.meaning] if codes.kind_of(kind) is Kind.OTHER else []
    for child in group.children(by_reference=False):
        name, descriptor = child.name, codes.descriptor_of(child.name)
        contained = text(child.dataset, "RelationshipType") == "CONTAINS"
        if not contained or name.value in (_FINDING, _CATEGORY, classes.CLASS.value):
            continue
        if child.type == "TEXT":
            notes.append(text(child.dataset, "TextValue").replace("\r\n", "\n"))
        elif child.type == "NUM" and child.measured:
            amount, unit = child.measured
            if descriptor and descriptor.unit and unit in _CENTIMETRES:
                descriptors[descriptor.name] = f"{amount * _CENTIMETRES[unit]:g}"
            elif any(source.type in COORDINATES for source in child.children()):
                notes.append(f"{name.meaning}: {amount:.4g} {unit}")
        elif child.code.value == _FREE_TEXT:
            notes.append(child.code.meaning)
        elif child.type == "CODE":
            known = [key for key, code in codes.PATHOLOGIES.items() if code == child.code]
            if name == codes.PATHOLOGY and known:
                pathology = known[0]
                continue
            key = descriptor.name if descriptor else name.meaning
            terms = (descriptors.get(key), codes.term_of(descriptor, child.code))
            descriptors[key] = SEPARATOR.join(filter(None, terms))
    finding = replace(finding, pathology=pathology, descriptors=descriptors, note="\n".join(notes))
    if kind.value == _FREE_TEXT:
        return finding
    category, modifier = group.child(_CATEGORY).code, group.child(classes.CLASS.value).code
    return classes.classified(finding, category, kind, modifier)
