"""Segmentations: binary for findings, fractional for a model's membership and heat maps."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.geometry import from_mask
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.wording import describe, title
from mammoviewer.exchange.dicom import classes, codes
from mammoviewer.exchange.dicom.content import (
    ObjectContents,
    attach_finding,
    exact_finding,
    imported_finding,
)
from mammoviewer.exchange.dicom.seg_sources import ImageLookup, SegSources
from mammoviewer.exchange.dicom.source import SourceImage, person_name, short_text
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.dicom import pixels
from mammoviewer.imaging.dicom.dataset import functional_group, items, number, text
from mammoviewer.imaging.dicom.overlays import frame_of_bits
from mammoviewer.imaging.errors import check_size
from mammoviewer.imaging.mammogram import resampled

_SEGMENTS_AN_OBJECT = 16
"""Each segment is a full frame in memory, and a cluster may have hundreds of points."""
_AI = Code("123110", "DCM", "Artificial Intelligence")
_THRESHOLD = Code("123105", "DCM", "Histogram Analysis")


def write_seg(source: SourceImage, reading: Reading, scheme: LabelScheme) -> Iterator[Dataset]:
    """A segment for each finding, in one object for each frame. No place is an empty segment."""
    by_frame = defaultdict(list)
    for label, finding in enumerate(reading.findings, 1):
        by_frame[finding.frame].append((label, finding))
    for frame, findings in by_frame.items():
        for start in range(0, len(findings), _SEGMENTS_AN_OBJECT):
            batch = findings[start : start + _SEGMENTS_AN_OBJECT]
            masks = np.zeros((len(batch), *source.header.shape), bool)
            segments = []
            for index, (label, finding) in enumerate(batch):
                if finding.outline:
                    masks[index] = finding.outline.mask(source.header.shape)
                segments.append(_finding_segment(source, index + 1, label, finding))
                colour = classes.colour_of(scheme.class_of(finding))
                segments[-1].RecommendedDisplayCIELabValue = list(colour.value)
            seg = _segmentation(
                source,
                frame,
                masks,
                segments,
                segmentation_type="BINARY",
                content_label="FINDINGS",
                content_creator_name=person_name(reading.reader.name),
                **source.new_object(9001, "Findings"),
            )
            yield seg


def write_maps(source: SourceImage, model: str, maps: Sequence[Map], frame: int = 0) -> Dataset:
    """A segment for each map, and for each class of a map of classes."""
    layers = [layer for one in maps for layer in _layers(one)]
    values = np.zeros((len(layers), *source.header.shape), np.float32)
    for plane, (_, box, layer) in zip(values, layers, strict=True):
        whole = Box(*np.rint(box))
        inside = whole.whole(source.header.shape)
        if min(*whole.shape, *inside.shape) > 0:
            top, left = int(inside.y0 - whole.y0), int(inside.x0 - whole.x0)
            crop = resampled(layer, whole.shape)[top:, left:]
            plane[inside.slices] = crop[: inside.shape[0], : inside.shape[1]].clip(0, 1)
    algorithm = hd.AlgorithmIdentificationSequence(short_text(model), _AI, "unversioned")
    segments = [
        _segment(source, index, name, Finding(None), "AUTOMATIC", algorithm)
        for index, (name, _, _) in enumerate(layers, 1)
    ]
    return _segmentation(
        source,
        frame,
        values,
        segments,
        segmentation_type="FRACTIONAL",
        content_label="MODEL_RESULT",
        content_description=short_text(f"Unreviewed result of the model {model}"),
        **source.new_object(9004, "Model result"),
    )


def _layers(one: Map) -> list[tuple[str, Box, NDArray[np.float32]]]:
    if not one.classes:
        return [(one.name, one.box, np.nan_to_num(one.values).astype(np.float32))]
    return [
        (f"{one.name}: {name}", one.box, (one.values == index).astype(np.float32))
        for index, name in enumerate(one.classes)
    ]


def _finding_segment(source: SourceImage, index: int, label: int, finding: Finding) -> Dataset:
    family = {Origin.MODEL: _AI, Origin.THRESHOLD: _THRESHOLD}.get(finding.origin)
    name = short_text(finding.method) or finding.origin.value
    algorithm = hd.AlgorithmIdentificationSequence(name, family, "unversioned") if family else None
    how = "SEMIAUTOMATIC" if family else "MANUAL"
    segment = _segment(source, index, f"{label}. {title(finding)}", finding, how, algorithm)
    segment.SegmentDescription = short_text(describe(finding), 1024)
    segment.TrackingID = segment.SegmentLabel
    segment.TrackingUID = codes.tracking_uid(source.header.instance_uid, finding.id)
    attach_finding(segment, finding, source.header.shape)
    return segment


def _segment(
    source: SourceImage, index: int, label: str, finding: Finding, how: str, algorithm: Any
) -> Dataset:
    segment = hd.seg.SegmentDescription(
        index,
        short_text(label) or "Map",
        classes.category_code(finding),
        classes.type_code(finding),
        how,
        algorithm,
        anatomic_regions=[codes.BREAST],
    )
    if modifier := classes.modifier_code(finding):
        coded = segment.SegmentedPropertyTypeCodeSequence[0]
        coded.SegmentedPropertyTypeModifierCodeSequence = [hd.sr.CodedConcept.from_code(modifier)]
    if side := codes.SIDES.get(source.header.side or ""):
        modifiers = [hd.sr.CodedConcept.from_code(side)]
        segment.AnatomicRegionSequence[0].AnatomicRegionModifierSequence = modifiers
    return segment


def _segmentation(
    source: SourceImage, frame: int, planes: NDArray[Any], segments: list[Any], **arguments: Any
) -> Dataset:
    # highdicom wants every frame's geometry from a stack. One frame, named by number, needs none.
    single = copy.deepcopy(source.dataset)
    single.pop("NumberOfFrames", None)
    single.SOPClassUID = uid.SecondaryCaptureImageStorage
    seg = hd.seg.Segmentation(
        [single],
        np.moveaxis(planes, 0, -1)[None],
        segment_descriptions=segments,
        omit_empty_frames=False,
        **arguments,
    )
    seg.PatientOrientation = single.get("PatientOrientation")

    def refer(item: Dataset, element: Any) -> None:
        if element.keyword == "ReferencedSOPClassUID":
            element.value = source.dataset.SOPClassUID
        if element.keyword == "SourceImageSequence" and source.frame_number(frame):
            element.value[0].ReferencedFrameNumber = source.frame_number(frame)

    seg.walk(refer)
    return seg


def read_seg(path: Path, seg: Dataset, lookup: ImageLookup) -> ObjectContents:
    shape = int(number(seg, "Rows")), int(number(seg, "Columns"))
    check_size(*shape)
    segments = {number(item, "SegmentNumber"): item for item in items(seg, "SegmentSequence")}
    contents, sources = ObjectContents(), SegSources(seg, lookup)
    for index in range(int(number(seg, "NumberOfFrames", 1))):
        (image_uid, frame), flips = sources.place_of(index)
        content, plane = contents[image_uid], np.flip(_plane(path, seg, index, shape), flips)
        content.shape = shape
        if text(seg, "SegmentationType") == "LABELMAP":
            planes = [(int(label), plane == label) for label in np.unique(plane) if label]
        else:
            identity = functional_group(seg, "SegmentIdentificationSequence", index)
            planes = [(int(number(identity, "ReferencedSegmentNumber", 1)), plane)]
        for label, values in planes:
            segment = segments[label]
            if text(seg, "SegmentationType") == "FRACTIONAL":
                content.maps += _maps(seg, segment, frame, values)
            elif finding := _finding(seg, segment, frame, values):
                content.add(finding)
    return contents


def _plane(path: Path, seg: Dataset, index: int, shape: tuple[int, int]) -> NDArray[Any]:
    if number(seg, "BitsAllocated") != 1 or seg.file_meta.TransferSyntaxUID.is_compressed:
        return pixels.decode(path, seg, index)[0]
    return frame_of_bits(np.frombuffer(seg.PixelData, np.uint8), index, shape)


def _finding(seg: Dataset, segment: Dataset, frame: int, mask: NDArray[Any]) -> Finding | None:
    own = f"{text(seg, 'SOPInstanceUID')}/{text(segment, 'SegmentNumber')}"
    found = imported_finding(
        from_mask(mask),
        f"{text(segment, 'TrackingUID') or own}/{frame}",
        "DICOM SEG",
        note=text(segment, "SegmentDescription") or text(segment, "SegmentLabel"),
        frame=frame,
    )
    coded = next(iter(items(segment, "SegmentedPropertyTypeCodeSequence")), Dataset())
    found = classes.classified(
        found,
        codes.code_in(segment, "SegmentedPropertyCategoryCodeSequence"),
        codes.code_in(segment, "SegmentedPropertyTypeCodeSequence"),
        codes.code_in(coded, "SegmentedPropertyTypeModifierCodeSequence"),
        text(segment, "SegmentLabel"),
    )
    finding = exact_finding(found, segment)
    return None if finding is found and found.outline is None else finding


def _maps(
    seg: Dataset, segment: Dataset, frame: int, plane: NDArray[Any]
) -> list[tuple[str, int, Map]]:
    rows, columns = np.flatnonzero(plane.any(axis=1)), np.flatnonzero(plane.any(axis=0))
    if not rows.size:
        return []
    box = Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    top = np.float32(number(seg, "MaximumFractionalValue") or 255)
    values = (plane[box.slices] / top).clip(0, 1)
    model = text(segment, "SegmentAlgorithmName") or text(seg, "Manufacturer") or "unknown model"
    return [(model, frame, Map(text(segment, "SegmentLabel"), box, values))]
