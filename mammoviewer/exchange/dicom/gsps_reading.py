"""Findings and saved windows from anyone's presentation state (PS3.3 A.33.1, PS3.4 N.2)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from pydicom.dataset import Dataset

from mammoviewer.domain.finding import Finding
from mammoviewer.exchange.dicom.content import (
    ObjectContent,
    ObjectContents,
    attached,
    exact_finding,
    imported_finding,
)
from mammoviewer.exchange.dicom.graphics import Graphic, outline_of
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.dataset import items, number, numbers, text
from mammoviewer.imaging.dicom.greyscale import lut_of
from mammoviewer.imaging.dicom.overlays import overlay_groups, shutter_of
from mammoviewer.imaging.greyscale import Window
from mammoviewer.imaging.saved_window import SavedWindow

_TABLE_ERROR = 0.0005
"""How far a saved table may stray from the state's: an eighth of one of 256 greys."""


def read_gsps(state: Dataset) -> ObjectContents:
    series = items(state, "ReferencedSeriesSequence")
    every_image = [item for one in series for item in items(one, "ReferencedImageSequence")]
    contents = ObjectContents()
    for index, annotation in enumerate(items(state, "GraphicAnnotationSequence")):
        key = f"{text(state, 'SOPInstanceUID')}/{index}"
        for image in items(annotation, "ReferencedImageSequence") or every_image:
            content = contents[text(image, "ReferencedSOPInstanceUID")]
            for frame in _frames(image) or [0]:
                _add_findings(annotation, key, frame, content)
    for image_uid, window in _saved_windows(state, every_image, contents.faults):
        contents[image_uid].windows.append(window)
    return contents


def _frames(image: Dataset) -> tuple[int, ...]:
    return tuple(int(frame) - 1 for frame in numbers(image, "ReferencedFrameNumber"))


def _add_findings(annotation: Dataset, key: str, frame: int, content: ObjectContent) -> None:
    """Graphics of one annotation that share a tracking UID are one finding."""
    groups = defaultdict(list)
    for index, item in enumerate(items(annotation, "GraphicObjectSequence")):
        if text(item, "GraphicAnnotationUnits") == "PIXEL":
            groups[text(item, "TrackingUID") or f"{key}/{index}"].append(Graphic.of_item(item))
        else:
            content.unused += 1
    texts = items(annotation, "TextObjectSequence")
    note = "; ".join(text(item, "UnformattedTextValue") for item in texts)
    found = [
        imported_finding(outline_of(group), f"{identity}/{frame}", "DICOM GSPS", frame=frame)
        for identity, group in groups.items()
    ]
    if attached(annotation) and len(found) < 2:
        content.findings.append(exact_finding(found[0] if found else Finding(None), annotation))
        return
    for finding in found:
        if finding.outline:
            content.add(replace(finding, note=note))
        else:
            content.unused += 1


def _saved_windows(
    state: Dataset, every_image: list[Dataset], faults: list[str]
) -> Iterator[tuple[str, SavedWindow]]:
    """By image. Where the state has no VOI, it counts only for its shutter and overlay planes."""
    common, windowed = _common(state, faults), set()
    for item in items(state, "SoftcopyVOILUTSequence"):
        window = _with_voi(common, state, item)
        if window is None:
            faults.append("its window or VOI table is damaged, and is left out")
            continue
        for image in items(item, "ReferencedImageSequence") or every_image:
            windowed.add(image_uid := text(image, "ReferencedSOPInstanceUID"))
            yield image_uid, replace(window, frames=_frames(image))
    for image in every_image if common.shutter or common.overlays else ():
        if (image_uid := text(image, "ReferencedSOPInstanceUID")) not in windowed:
            yield image_uid, replace(common, frames=_frames(image))


def _common(state: Dataset, faults: list[str]) -> SavedWindow:
    """What holds for all of the state's images."""
    try:
        shutter = shutter_of(state)
    except ValueError:
        shutter = None
        faults.append("its display shutter is damaged, and is left out")
    # A group with no rows of its own only switches on the image's plane, which is shown anyway.
    groups = [group for group in overlay_groups(state) if group.is_activated]
    faults += [f"its overlay plane {group.name} {group.fault}" for group in groups if group.fault]
    return SavedWindow(
        text(state, "ContentDescription") or text(state, "ContentLabel"),
        shutter=shutter,
        overlays=tuple(filter(None, (group.plane() for group in groups))),
        state_uid=text(state, "SOPInstanceUID"),
        created=text(state, "PresentationCreationDate") + text(state, "PresentationCreationTime"),
    )


def _with_voi(common: SavedWindow, state: Dataset, item: Dataset) -> SavedWindow | None:
    """A plain window stays one. Any chain with a table in it becomes one table."""
    voi = _table(state, item, "VOILUTSequence")
    centres, width = numbers(item, "WindowCenter"), number(item, "WindowWidth")
    if voi is None and not (centres and width > 0):
        return None
    function = text(item, "VOILUTFunction").upper() or "LINEAR"
    slope, intercept = number(state, "RescaleSlope") or 1, number(state, "RescaleIntercept")
    common = replace(common, inverse=text(state, "PresentationLUTShape").upper() == "INVERSE")
    modality = _table(state, state, "ModalityLUTSequence")
    presentation = _table(state, state, "PresentationLUTSequence")
    if not (voi or modality or presentation):
        window = replace(common, centre=centres[0], width=width, function=function)
        return replace(window, slope=slope, intercept=intercept)
    stored = np.arange(-32768.0, 65536)
    x = np.interp(stored, *modality[:2]) if modality else stored * slope + intercept
    y = np.interp(x, *voi[:2]) / voi[2] if voi else Window("", centres[0], width, function)(x)
    if presentation:
        y = np.interp(y, np.linspace(0, 1, len(presentation[1])), presentation[1] / presentation[2])
    line = shapely.simplify(shapely.linestrings(stored, y), _TABLE_ERROR, preserve_topology=False)
    return replace(common, table=tuple((x, round(y, 5)) for x, y in line.coords))


def _table(state: Dataset, holder: Dataset, keyword: str) -> tuple[Floats, Floats, int] | None:
    for item in items(holder, keyword)[:1]:
        # A state does not say whether its images are signed, but no table runs past 65535.
        signed = sum(numbers(item, "LUTDescriptor")[:2]) > 65536
        return lut_of(state, item, signed)
    return None
