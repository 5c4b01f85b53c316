"""The masses of CBIS-DDSM and CDD-CESM, as the networks train on them."""

import zlib

import cv2
from skimage.measure import label, regionprops

from mammoviewer.methods.networks.masses.canvas import MM_PER_PIXEL

_DIAMETERS_MM = (7, 120)
_HELD_OUT_SHARE = 4


def split_of(row):
    """CBIS-DDSM's own. CDD-CESM has none, so a quarter of its patients are kept for testing."""
    held_out = zlib.crc32(row["patient"].encode()) % _HELD_OUT_SHARE == 0
    return row.get("split") or ("test" if held_out else "train")


def mask_of(row):
    return cv2.imread(str(row["path"].parents[row["image"].count("/")] / row["mask"]), 0) > 127


def masses_in(row, mask, mm_per_pixel=MM_PER_PIXEL):
    """A mask for each mass.

    A mask of CDD-CESM joins all that was outlined, such as thickened skin and single
    calcifications. Its compact parts count, in images that are described as having a mass.
    """
    if "tags" not in row:
        return [mask] if mask.any() else []
    parts = label(mask)
    return [
        parts == part.label
        for part in regionprops(parts)
        if "mass" in row["tags"]
        if _DIAMETERS_MM[0] <= part.equivalent_diameter_area * mm_per_pixel <= _DIAMETERS_MM[1]
        if part.solidity > 0.7 and part.axis_minor_length > 0.4 * part.axis_major_length
    ]
