"""What a DICOM header says of whether its image is a mammogram."""

import pytest
from pydicom import uid

from mammoviewer.imaging.dicom.header import header_of
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_header


@pytest.mark.parametrize(
    ("modality", "sop_class", "part", "expected"),
    [
        ("MG", uid.CTImageStorage, "BREAST", ""),
        ("CR", uid.ComputedRadiographyImageStorage, "Left Breast", ""),
        ("OT", uid.SecondaryCaptureImageStorage, "", ""),
        ("DX", uid.DigitalMammographyXRayImageStorageForPresentation, "", ""),
        ("MR", uid.MRImageStorage, "BREAST", "modality MR"),
        ("US", uid.SecondaryCaptureImageStorage, "BREAST", "modality US"),
        ("", uid.CTImageStorage, "", "class CT Image Storage"),
        ("DX", uid.DigitalXRayImageStorageForPresentation, "CHEST", "body part CHEST"),
    ],
)
def test_modality_class_and_body_part(modality, sop_class, part, expected):
    dataset = phantom_dataset(draw_phantom(shape=(64, 48)).image)
    dataset.Modality, dataset.SOPClassUID, dataset.BodyPartExamined = modality, sop_class, part
    dataset.AnatomicRegionSequence = []
    assert header_of(dataset).other_exam == expected


def test_real_headers(data):
    assert {read_header(path).other_exam for path in (data / "dicom/mg").glob("*.dcm")} == {""}
    names = ("MR_small", "JPEG-LL", "RG3_J2KI")
    said = [read_header(data / f"dicom/syntax/{name}.dcm").other_exam for name in names]
    assert said == ["modality MR", "modality NM", "body part EXTREMITY"]
