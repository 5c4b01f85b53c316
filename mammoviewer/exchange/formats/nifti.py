"""NIfTI masks, paired with their images by name."""

import logging
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from mammoviewer.exchange.incoming.annotated import AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.legends import Legends
from mammoviewer.exchange.incoming.volumes import LabelVolume, add_volume, check_volume_size
from mammoviewer.exchange.text import RowError

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)

_TO_PATIENT = np.array([-1, -1, 1])
"""NIfTI's space runs right, forwards and up."""


def claims(path: Path, start: bytes) -> bool:
    return True


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    source.read_each(files, "NIfTI file", partial(_file, source, Legends(context)))


def _file(source: AnnotationSource, legends: Legends, path: Path) -> None:
    image = source.paired(path)
    try:
        volume = _volume(nibabel.load(path, mmap=False))
    except (ImageFileError, HeaderDataError, OSError, EOFError, zlib.error) as error:
        raise RowError("is not a sound NIfTI file, or is cut off") from error
    add_volume(image, volume, path, legends.of(path))


def _volume(file: Any) -> LabelVolume:
    header, scaled = file.header, (file.dataobj.slope, file.dataobj.inter) != (1, 0)
    check_volume_size(file.shape, 8 if scaled else header.get_data_dtype().itemsize)
    voxels = np.asanyarray(file.dataobj)
    voxels = np.moveaxis(voxels.reshape(*(*voxels.shape, 1, 1)[:3], -1), 3, 0)
    if len(voxels) > 1:
        raise RowError("has more than three dimensions")
    if not header["sform_code"] and not header["qform_code"]:
        return LabelVolume(voxels)
    return LabelVolume(
        voxels, file.affine[:3, :3].T * _TO_PATIENT, file.affine[:3, 3] * _TO_PATIENT
    )
