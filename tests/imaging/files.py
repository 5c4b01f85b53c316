"""Small DICOM files with chosen attributes."""

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def write_dicom(path, pixels, photometric="MONOCHROME2", bits=12, **attributes):
    pixels = np.asarray(pixels, getattr(pixels, "dtype", np.uint16))
    dataset = item(SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation, Modality="MG")
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(pixels, photometric, bits)
    for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit"):
        if keyword in attributes:
            dataset.add_new(
                keyword, "SS" if pixels.dtype.kind == "i" else "US", attributes.pop(keyword)
            )
    dataset.update(attributes)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_stack(path, depths, shape=(64, 48), **attributes):
    """Tomosynthesis in which stored frame i lies at depths[i] and has the value 100 (i + 1)."""
    pixels = np.stack([np.full(shape, 100 * (i + 1), np.uint16) for i in range(len(depths))])
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[0.1, 0.1])],
        FrameAnatomySequence=[item(FrameLaterality="R")],
        FrameVOILUTSequence=[item(WindowCenter=512, WindowWidth=1024)],
    )
    frames = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])]) for z in depths]
    return write_dicom(
        path,
        pixels,
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=frames,
        **attributes,
    )


def write_slices(folder, depths, *, series="1.2.3", shape=(64, 48), **attributes):
    """A file for each depth, whose value is 100 (depth + 1). Names and numbers are misleading."""
    folder.mkdir(parents=True, exist_ok=True)
    common = {
        "ImageType": "DERIVED\\PRIMARY\\TOMOSYNTHESIS\\NONE",
        "PatientID": "P1",
        "StudyInstanceUID": "1.2",
        "SeriesInstanceUID": series,
        "ImageLaterality": "R",
        "ViewPosition": "CC",
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "WindowCenter": 512,
        "WindowWidth": 1024,
    }
    return [
        write_dicom(
            folder / f"{series}-{uid.generate_uid()[-9:]}.dcm",
            np.full(shape, 100 * (depth + 1), np.uint16),
            **common | {"InstanceNumber": n, "ImagePositionPatient": [0, 0, depth]} | attributes,
        )
        for n, depth in enumerate(depths)
    ]
