"""A phantom as a Digital Mammography object, marked as synthetic."""

from typing import Any

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.valuerep import DSfloat

from mammoviewer.imaging.dicom.anatomy import VIEW_CODES
from mammoviewer.imaging.dicom.header import SYNTHETIC_MAKER
from mammoviewer.imaging.mammogram import Mammogram

_MEANINGS = {"CC": "cranio-caudal", "MLO": "medio-lateral oblique"}
_ORIENTATIONS = {"RCC": "P\\L", "LCC": "A\\R", "RMLO": "P\\FL", "LMLO": "A\\FR"}


def phantom_dataset(
    image: Mammogram, *, patient: str = "PHANTOM-1", date: str = "20260101", born: str = ""
) -> Dataset:
    """Images of one patient and date share a study. Save it with `enforce_file_format=True`."""
    header = image.header
    assert header.spacing and header.view

    def identifier(*parts: str) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[SYNTHETIC_MAKER, patient, date, *parts])

    view = _code(VIEW_CODES[header.view][0], _MEANINGS[header.view])
    view.ViewModifierCodeSequence = []
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    attributes: dict[Any, Any] = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": identifier(header.label, str(int(image.pixels.sum()))),
        "StudyInstanceUID": identifier(),
        "SeriesInstanceUID": identifier(header.label),
        "ImageType": ["DERIVED", "PRIMARY", ""],
        "PatientID": patient,
        "PatientName": f"Synthetic^{patient}",
        "PatientBirthDate": born,
        "PatientSex": "F",
        "StudyDate": date,
        "StudyTime": "090000",
        "StudyID": "1",
        "StudyDescription": "Synthetic mammogram",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "Modality": "MG",
        "Manufacturer": SYNTHETIC_MAKER,
        "SeriesNumber": 1 + list(_ORIENTATIONS).index(header.label),
        "InstanceNumber": 1,
        "PresentationIntentType": "FOR PRESENTATION",
        "ImageLaterality": header.side,
        "ViewPosition": header.view,
        "ViewCodeSequence": [view],
        "AnatomicRegionSequence": [_code("76752008", "Breast")],
        "AcquisitionContextSequence": [],
        "PatientOrientation": _ORIENTATIONS[header.label],
        "ImagerPixelSpacing": [DSfloat(header.spacing.row, auto_format=True)] * 2,
        "EstimatedRadiographicMagnificationFactor": 1,
        "DetectorType": "DIRECT",
        "PositionerType": "MAMMOGRAPHIC",
        "OrganExposed": "BREAST",
        "BurnedInAnnotation": "NO",
        "LossyImageCompression": "00",
        "PixelIntensityRelationship": "LOG",
        "PixelIntensityRelationshipSign": -1,
        "RescaleIntercept": 0,
        "RescaleSlope": 1,
        "RescaleType": "US",
        "PresentationLUTShape": "IDENTITY",
        "WindowCenter": [2048, 1900],
        "WindowWidth": [4096, 2400],
        "WindowCenterWidthExplanation": ["NORMAL", "HARDER"],
    }
    dataset.update(attributes)
    dataset.set_pixel_data(image.pixels, "MONOCHROME2", 12, generate_instance_uid=False)
    dataset.add_new("PixelPaddingValue", "US", 0)
    return dataset


def _code(value: str, meaning: str) -> Dataset:
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = value, "SCT", meaning
    return item
