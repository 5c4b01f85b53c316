"""A DICOM data set's Header."""

import datetime
import re

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.imaging.dicom.anatomy import orientation_of, side_of, view_of
from mammoviewer.imaging.dicom.dataset import (
    functional_group,
    iso_date,
    items,
    number,
    numbers,
    spoken_name,
    text,
)
from mammoviewer.imaging.dicom.kind import is_secondary, kind_of
from mammoviewer.imaging.dicom.spacing import spacing_of
from mammoviewer.imaging.errors import DicomObject, ImageError, NotAnImage, check_size
from mammoviewer.imaging.header import REVISION, Header, Orientation

MAX_FRAMES = 2000
SYNTHETIC_MAKER = "MammoViewer phantom"
_HOLOGIC_TOMOSYNTHESIS_GROUP = 0x7E01
# Scanned film, computed radiography and converted pictures come under these as well as under MG.
_MAYBE_MAMMOGRAPHY = ("", "CR", "DX", "RG", "OT", "SC")
_MAYBE_MAMMOGRAPHY_CLASSES = ("Secondary Capture", "Computed Radiography", "Digital X-Ray")
_BREAST = re.compile("BREAST|MAMM?[AEO]|SEI[NO]|SENO|BRUST|BORST|AXILL|SPECIMEN|UNKNOWN|OTHER")
_OLDEST = 120
_AGE_UNITS_A_YEAR = {"Y": 1, "M": 12, "W": 52, "D": 365}
_TECHNIQUE = (
    ("KVP", "{:g} kV"),
    ("Exposure", "{:g} mAs"),
    ("BodyPartThickness", "{:g} mm thick"),
    ("CompressionForce", "{:g} N"),
)


def header_of(dataset: Dataset) -> Header:
    _require_image(dataset)
    rows, columns = int(number(dataset, "Rows")), int(number(dataset, "Columns"))
    check_size(rows, columns)
    side = side_of(dataset)
    view, modifiers = view_of(dataset)
    orientation = orientation_of(dataset, side, view)
    sop_class = uid.UID(text(dataset, "SOPClassUID"))
    for_processing = (
        text(dataset, "PresentationIntentType").upper() == "FOR PROCESSING"
        or "For Processing" in sop_class.name
    )
    kind, kind_notices = kind_of(dataset)
    frame_order, frame_mm, gaps = _frames(dataset)
    return Header(
        rows,
        columns,
        dicom=True,
        side=side,
        view=view,
        modifiers=modifiers,
        kind=kind,
        secondary=is_secondary(dataset, kind),
        implant=text(dataset, "BreastImplantPresent").upper() == "YES" or "ID" in modifiers,
        spacing=spacing_of(dataset),
        orientation=orientation or Orientation(),
        oriented=orientation is not None,
        frame_order=frame_order,
        frame_mm=frame_mm,
        for_processing=for_processing,
        other_exam=_other_exam(dataset, sop_class),
        synthetic=text(dataset, "Manufacturer") == SYNTHETIC_MAKER,
        notices=kind_notices + gaps + _notices(dataset),
        patient_id=text(dataset, "PatientID"),
        patient_issuer=_issuer(dataset),
        patient_name=spoken_name(text(dataset, "PatientName")),
        patient_age=_age(dataset),
        study_uid=text(dataset, "StudyInstanceUID"),
        study_date=iso_date(text(dataset, "StudyDate")),
        acquired=_acquired(dataset),
        instance_uid=text(dataset, "SOPInstanceUID"),
        technique=_technique(dataset),
        revision=REVISION,
    )


def _require_image(dataset: Dataset) -> None:
    sop_class = uid.UID(
        text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")
    )
    has_pixels = "PixelData" in dataset
    if not (sop_class or has_pixels or len(dataset.file_meta)):
        raise NotAnImage("is not a DICOM, PNG, TIFF, JPEG or PGM image")
    if text(dataset, "Modality") == "SEG":  # pydicom does not know the Label Map class.
        raise DicomObject("is a DICOM Segmentation, not an image")
    named = sop_class.name != sop_class
    if named and not has_pixels and "Image Storage" not in sop_class.name:
        raise DicomObject(f"is a DICOM {sop_class.name.removesuffix(' Storage')}, not an image")
    if not has_pixels:
        raise ImageError("is cut off, or was saved without its pixels")


def _issuer(dataset: Dataset) -> str:
    """Issuer of Patient ID (0010,0021), or else the Universal Entity ID that qualifies it."""
    qualifiers = items(dataset, "IssuerOfPatientIDQualifiersSequence")
    universal = text(qualifiers[0], "UniversalEntityID") if qualifiers else ""
    return text(dataset, "IssuerOfPatientID") or universal


def _other_exam(dataset: Dataset, sop_class: uid.UID) -> str:
    """What says that this is no mammogram, or nothing.

    The modality comes first, since some makers store tomosynthesis in CT's class.
    """
    modality, kind = text(dataset, "Modality").upper(), sop_class.name
    if modality == "MG" or "Mammography" in kind or "Breast" in kind:
        return ""
    if modality not in _MAYBE_MAMMOGRAPHY:
        return f"modality {modality}"
    if "Image Storage" in kind and not any(name in kind for name in _MAYBE_MAMMOGRAPHY_CLASSES):
        return f"class {kind}"
    regions = items(dataset, "AnatomicRegionSequence")
    parts = [text(dataset, "BodyPartExamined"), *(text(item, "CodeMeaning") for item in regions)]
    named = [part.upper() for part in parts if part]
    return f"body part {named[0]}" if named and not any(map(_BREAST.search, named)) else ""


def _age(dataset: Dataset) -> int | None:
    """From Patient's Age, or else the dates. De-identified files often say 0, which is no age."""
    ages = []
    if stated := re.fullmatch(r"([0-9]{1,3}) ?([DWMY]?)", text(dataset, "PatientAge").upper()):
        ages.append(int(stated[1]) // _AGE_UNITS_A_YEAR[stated[2] or "Y"])
    dates = [iso_date(text(dataset, key)) for key in ("PatientBirthDate", "StudyDate")]
    if all(dates):
        born, seen = map(datetime.date.fromisoformat, dates)
        ages.append(seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day)))
    return next((age for age in ages if 0 < age <= _OLDEST), None)


def _acquired(dataset: Dataset) -> str:
    """The date and time, then the series and instance numbers for images that agree in those."""
    moment = re.split("[+-]", text(dataset, "AcquisitionDateTime"))[0]
    events = ("Acquisition", "Content", "Series")
    dates = [moment[:8], *(text(dataset, f"{event}Date") for event in (*events, "Study"))]
    times = [moment[8:], *(text(dataset, f"{event}Time") for event in events)]
    date = next(filter(None, map(iso_date, dates)), "")
    time = re.sub("[^0-9]", "", next(filter(None, times), ""))
    series, instance = number(dataset, "SeriesNumber"), number(dataset, "InstanceNumber")
    return f"{date:0<10} {time:0<12.12} {series:010.0f} {instance:010.0f}"


def _frames(dataset: Dataset) -> tuple[tuple[int, ...], float | None, tuple[str, ...]]:
    """The stored frames in order of position, the millimetres between them, and any gaps."""
    count = max(1, int(number(dataset, "NumberOfFrames", 1)))
    if count > MAX_FRAMES:
        raise ImageError(f"is too large: {count} frames, and the limit is {MAX_FRAMES}")
    plane = functional_group(dataset, "PlaneOrientationSequence")
    axes = numbers(plane, "ImageOrientationPatient")
    places = [
        numbers(functional_group(dataset, "PlanePositionSequence", frame), "ImagePositionPatient")
        for frame in range(count)
    ]
    if count == 1 or len(axes) != 6 or any(len(place) != 3 for place in places):
        measures = functional_group(dataset, "PixelMeasuresSequence")
        stated = abs(number(measures, "SpacingBetweenSlices")) if count > 1 else 0
        return tuple(range(count)), stated or None, ()
    depths = np.array(places) @ np.cross(axes[:3], axes[3:])
    order = tuple(np.argsort(depths, kind="stable").tolist())
    return order, step_of(depths.tolist()), gaps_in(depths.tolist())


def gaps_in(places: list[float]) -> tuple[str, ...]:
    """A notice if two or more planes, by position or by number, leave some out."""
    steps, usual = np.diff(sorted(places)), step_of(places)
    after = ", ".join(str(n + 1) for n in np.flatnonzero(steps > 1.5 * usual)[:5]) if usual else ""
    return (f"SLICES ARE MISSING after frame {after}",) if after else ()


def step_of(depths: list[float]) -> float | None:
    """The usual distance between neighbours among two or more planes."""
    return round(float(np.quantile(np.diff(sorted(depths)), 0.5, method="lower")), 4) or None


def _notices(dataset: Dataset) -> tuple[str, ...]:
    notices = []
    if text(dataset, "SOPClassUID") == uid.SecondaryCaptureImageStorage and any(
        tag.group == _HOLOGIC_TOMOSYNTHESIS_GROUP
        for tag in dataset.keys()  # noqa: SIM118
    ):
        notices.append("Only a preview is shown: this tomosynthesis is in a private Hologic format")
    if text(dataset, "LossyImageCompression") == "01":
        notices.append("Lossy compression")
    return tuple(notices)


def _technique(dataset: Dataset) -> tuple[str, ...]:
    maker = f"{text(dataset, 'Manufacturer')} {text(dataset, 'ManufacturerModelName')}".strip()
    values = [form.format(value) for key, form in _TECHNIQUE if (value := number(dataset, key))]
    return tuple(line for line in (maker, "  ".join(values)) if line)
