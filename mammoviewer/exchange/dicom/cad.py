"""Marks and outcomes from a Mammography CAD SR (PS3.16 TID 4000 to 4021)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.domain.cad import OWN_MAKER
from mammoviewer.domain.cad_report import (
    FAILED,
    NO_SEARCH,
    NOT_RUN,
    NOT_STATED,
    PARTLY_FAILED,
    SOME_UNPLACED,
    CadImage,
    CadMark,
    CadReport,
)
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Shape
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.tangles import why_refused
from mammoviewer.errors import UserError
from mammoviewer.exchange.dicom import codes
from mammoviewer.exchange.dicom.cad_library import describe
from mammoviewer.exchange.dicom.graphics import Graphic, outline_of
from mammoviewer.exchange.dicom.sr_tree import ContentItem, Place
from mammoviewer.imaging.dicom.dataset import items, text

_REPORT, _LIBRARY, _SUMMARY = "111036", "111028", "111017"
_IMPRESSION, _COMPOSITE, _SINGLE = "111034", "111015", "111059"
_INTENT, _OPTIONAL, _NOT_FOR_PRESENTATION, _OPERATING_POINT = "111056", "111151", "111152", "111071"
_CENTRE, _OUTLINE, _CERTAINTIES, _ORIGINAL_SOURCE = (
    "111010",
    "111041",
    ("111012", "111011"),
    "111040",
)
_DETECTIONS, _SUCCESSFUL, _FAILED, _PERFORMED = "111064", "111063", "111025", "111022"
_ALGORITHM, _VERSION = "111001", "111003"
_CLUSTER, _DENSITY = "129769006", "129793001"
_NO_LESIONS = ("129715009", "111100", "111101", "24142002", "111102")
"""Breast composition, breast geometry, image quality, nipple and non-lesion."""
_SUCCEEDED = ("111222", "111241", "111242")
_FAILURES = {
    "111224": FAILED,
    "111245": FAILED,
    "111223": PARTLY_FAILED,
    "111243": PARTLY_FAILED,
    "111244": PARTLY_FAILED,
    "111225": NOT_RUN,
}
"""By the status of the detections (CID 6042), or of the whole report (CID 6047)."""


@dataclass(frozen=True)
class _Inherited:
    """What a finding takes over from the impression and the composite features above it."""

    operating_point: int = 0
    certainty: float | None = None
    kind: Kind = Kind.MASS


def is_cad_report(document: Dataset) -> bool:
    by_class = text(document, "SOPClassUID") == uid.MammographyCADSRStorage
    return by_class or ContentItem(document).name.value == _REPORT


def read_cad(document: Dataset) -> CadReport:
    root = ContentItem(document)
    if not root.children(_SUMMARY, _DETECTIONS):
        raise UserError("is a CAD report without the summary of findings of TID 4000")
    evidence = items(document, "CurrentRequestedProcedureEvidenceSequence")
    studies = dict.fromkeys(text(each, "StudyInstanceUID") for each in (document, *evidence))
    name, makers = _names(root)
    identity, patient = text(document, "SOPInstanceUID"), text(document, "PatientID")
    report = CadReport(f"{name} (CAD)", identity, patient, list(filter(None, studies)) or [""])
    lost = 0
    for item, inherited in _findings(root, _Inherited(), report.faults):
        marks = _marks(item, inherited)
        for (image_uid, frame), mark in marks:
            image = report.images.setdefault(image_uid, CadImage())
            image.marks.append(CadMark(mark, frame, _detection(item)))
        if not marks:
            lost += 1
            report.faults.append(f"a finding ({item.code.meaning}) has no usable place on an image")
    library = {
        text(image, "ReferencedSOPInstanceUID"): entry
        for entry in root.child(_LIBRARY).descendants()
        for image in items(entry.dataset, "ReferencedSOPSequence")
    }
    _note_outcomes(root, report, list(library) or _instances(evidence))
    for image_uid, image in report.images.items():
        image.made = text(document, "ContentDate") + text(document, "ContentTime")
        image.notes += makers
        image.unplaced = SOME_UNPLACED * bool(lost and (image.failure != NOT_RUN or image.marks))
        if entry := library.get(image_uid):
            describe(image, entry)
    if not report.images:
        raise UserError("is a CAD report that names no image")
    return report


def _names(root: ContentItem) -> tuple[str, list[str]]:
    """The CAD's name, and its maker and algorithms in sentences."""
    algorithms = {}
    for item in root.descendants():
        if name := text(item.child(_ALGORITHM).dataset, "TextValue"):
            algorithms[name] = f"{name} {text(item.child(_VERSION).dataset, 'TextValue')}".strip()
    maker, model = text(root.dataset, "Manufacturer"), text(root.dataset, "ManufacturerModelName")
    name = next(iter(algorithms)) if len(algorithms) == 1 and maker != OWN_MAKER else model or maker
    made_by = " ".join(dict.fromkeys((maker, model))).strip()
    said = {"Made by": made_by, "Algorithms:": ", ".join(algorithms.values())}
    sentences = [f"{start} {words}." for start, words in said.items() if words]
    return " ".join((name or next(iter(algorithms), "Unnamed")).split())[:64], sentences


def _findings(
    parent: ContentItem, above: _Inherited, faults: list[str]
) -> Iterator[tuple[ContentItem, _Inherited]]:
    """The findings to mark. A branch ends at an item that is not for presentation (PS3.4 O.2)."""
    for item in parent.children(_SUMMARY, _IMPRESSION, _COMPOSITE, _SINGLE, by_reference=False):
        intent = item.child(_INTENT)
        # An original source says that the finding is a copy from an earlier report.
        if intent.code.value == _NOT_FOR_PRESENTATION or item.children(_ORIGINAL_SOURCE):
            continue
        own = above
        if intent.code.value == _OPTIONAL:
            given = intent.child(_OPERATING_POINT).measured or item.child(_OPERATING_POINT).measured
            point = max(int(given[0]) if given else 1, 1, above.operating_point)
            own = replace(own, operating_point=point)
        if certainty := item.child(*_CERTAINTIES).measured:
            own = replace(own, certainty=min(max(certainty[0] / 100, 0), 1))
        is_finding = item.name.value in (_COMPOSITE, _SINGLE)
        if is_finding and item.code.value in _NO_LESIONS:
            if (fault := f"{item.code.meaning} is no lesion, and is not marked") not in faults:
                faults.append(fault)
            continue
        if is_finding and (item.code.value != _DENSITY or above.kind is not Kind.ASYMMETRY):
            own = replace(own, kind=codes.kind_of(item.code))
        parts = list(_findings(item, own, faults))
        placed = bool(item.children(_CENTRE, _OUTLINE))
        if item.code.value == _CLUSTER and item.name.value == _SINGLE and placed:
            parts = []  # Its single calcifications.
        if not parts and (placed or item.name.value == _SINGLE):
            yield item, own
        yield from parts


def _marks(item: ContentItem, facts: _Inherited) -> list[tuple[Place, Mark]]:
    graphics: dict[Place, dict[str, list[Graphic]]] = defaultdict(lambda: defaultdict(list))
    for child in item.children(_CENTRE, _OUTLINE):
        for place in child.places() if child.type == "SCOORD" else ():
            if len((graphic := Graphic.of_item(child.dataset)).points):
                graphics[place][child.name.value].append(graphic)
    marks = []
    for place, own in graphics.items():
        outline = outline_of([graphic.closed() for graphic in own[_OUTLINE]])
        if outline and (outline.shape is Shape.POINT or why_refused(outline)):
            outline = None
        if outline:
            points = np.reshape(outline.bounds, (2, 2))
        else:
            points = np.concatenate([graphic.points for graphic in own[_OUTLINE] or own[_CENTRE]])
        centre = own[_CENTRE][0].points[0] if own[_CENTRE] else points.mean(axis=0)
        mark = Mark(
            float(centre[0]),
            float(centre[1]),
            facts.certainty or 0.0,
            float(np.ptp(points, axis=0).max() / 2),
            facts.kind,
            outline,
            rated=facts.certainty is not None,
            operating_point=facts.operating_point,
        )
        marks.append((place, mark))
    return marks


def _detection(item: ContentItem) -> str:
    """Names a detection, or the one that made a finding."""
    return f"{item.code.value}/{text(item.child(_ALGORITHM).dataset, 'TextValue')}"


def _note_outcomes(root: ContentItem, report: CadReport, library: list[str]) -> None:
    """Say for each image whether the detections of lesions ran (TID 4015 to 4017)."""
    summary = root.child(_DETECTIONS)
    ran: dict[str, dict[str, list[ContentItem]]] = defaultdict(lambda: defaultdict(list))
    for container in summary.children(_SUCCESSFUL, _FAILED):
        for detection in container.children(_PERFORMED):
            holders = (detection, *detection.children())
            named = [image_uid for holder in holders for image_uid, _ in holder.places()]
            for image_uid in dict.fromkeys(named or library):
                ran[image_uid][container.name.value].append(detection)
    status = summary.code.value or root.child(_SUMMARY).code.value
    overall = "" if status in _SUCCEEDED else _FAILURES.get(status, NOT_STATED)
    listed, failures_listed = set(ran), any(own[_FAILED] for own in ran.values())
    for image_uid in dict.fromkeys([*report.images, *ran, *library]):
        image, own = report.images.setdefault(image_uid, CadImage()), ran[image_uid]
        image.searched, image.failed = (
            [_detection(each) for each in own[outcome] if each.code.value not in _NO_LESIONS]
            for outcome in (_SUCCESSFUL, _FAILED)
        )
        image.failure = "" if failures_listed else overall
        if image.failed:
            image.failure = PARTLY_FAILED if image.searched else FAILED
        elif listed and not (image.searched or image.marks or image.failure):
            image.failure = NO_SEARCH if image_uid in listed else NOT_RUN
        for start, outcome in ("Searched for", _SUCCESSFUL), ("Failed to search for", _FAILED):
            if kinds := dict.fromkeys(each.code.meaning for each in own[outcome]):
                image.notes.append(f"{start}: {', '.join(kinds)}.")


def _instances(evidence: list[Dataset]) -> list[str]:
    return [
        text(instance, "ReferencedSOPInstanceUID")
        for study in evidence
        for series in items(study, "ReferencedSeriesSequence")
        for instance in items(series, "ReferencedSOPSequence")
    ]
