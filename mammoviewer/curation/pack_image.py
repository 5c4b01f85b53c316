"""An image as it goes into a reader pack: its grey levels and presets, and nothing else.

The file is written from scratch, so no element of the source can slip into it.
"""

from collections.abc import Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import encaps, uid
from pydicom.dataset import Dataset, FileMetaDataset

from mammoviewer.domain.finding import Finding
from mammoviewer.exchange.pixels import kept_region
from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.read import ImageFile


def write_pack_image(source: ImageFile, target: Path, findings: Sequence[Finding] = ()) -> None:
    """Write the image as DICOM, with padding, air and burned-in text at level 0.

    Raises CannotBeCleaned, and writes nothing, if text might remain or a finding would be blanked.
    """
    middle = source.frame()
    greyscale = middle.greyscale
    curves = [greyscale.brightness(Look(preset)) for preset in range(len(greyscale.presets))]
    direction = -1 if curves[0][-1] < curves[0][0] else 1
    levels = np.minimum(np.arange(1, len(curves[0]) + 1), 65535)[::direction]
    levels = np.where(greyscale.padding, 0, levels).astype(np.uint16)
    frames = [
        bytes(imagecodecs.jpegls_encode(levels.take(image.pixels, mode="clip") * kept))
        for index in range(source.header.frames)
        for image in [middle if index == middle.frame else source.frame(index)]
        for kept in [kept_region(image, findings)]
    ]

    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGLSLossless
    dataset.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    dataset.SOPInstanceUID = uid.generate_uid(None)
    dataset.Modality = "OT"
    dataset.Rows = source.header.rows
    dataset.Columns = source.header.columns
    dataset.NumberOfFrames = len(frames)
    dataset.SamplesPerPixel = 1
    dataset.PhotometricInterpretation = "MONOCHROME2"
    dataset.BitsAllocated = 16
    dataset.BitsStored = 16
    dataset.HighBit = 15
    dataset.PixelRepresentation = 0
    dataset.VOILUTSequence = [_table(curve[::direction][:65535]) for curve in curves]
    dataset.add_new("PixelPaddingValue", "US", 0)
    dataset.add_new("PixelData", "OB", encaps.encapsulate(frames))
    dataset.save_as(target, enforce_file_format=True)


def _table(curve: np.ndarray) -> Dataset:
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(curve), 1, 16])
    item.add_new("LUTData", "OW", np.rint(curve * 65535).astype("<u2").tobytes())
    return item
