"""Pixel spacing from a DICOM file's several spacing attributes."""

import math

from pydicom.dataset import Dataset

from mammoviewer.imaging.dicom.dataset import functional_group, number, numbers, text
from mammoviewer.imaging.header import Spacing, SpacingBasis

PLAUSIBLE_MM = (0.005, 5.0)
PLAUSIBLE_MAGNIFICATION = (1.0, 2.5)


def spacing_of(dataset: Dataset) -> Spacing | None:
    """IHE's rule, ImagerPixelSpacing over the magnification factor, where both are plausible."""
    measures = functional_group(dataset, "PixelMeasuresSequence")
    stated = _pair(measures, "PixelSpacing") or _pair(dataset, "PixelSpacing")
    if stated and measures is not dataset:
        return Spacing(*stated, SpacingBasis.STATED)
    imager = _pair(dataset, "ImagerPixelSpacing")
    factor = number(dataset, "EstimatedRadiographicMagnificationFactor")
    sound_factor = PLAUSIBLE_MAGNIFICATION[0] <= factor <= PLAUSIBLE_MAGNIFICATION[1]

    if imager and stated:
        if not sound_factor and math.isclose(stated[0] * factor, imager[0], rel_tol=0.02):
            stated = None
        elif stated[0] > 1.2 * imager[0]:
            # Magnification only shrinks a pixel: this file was downscaled and `imager` is stale.
            return Spacing(*stated, SpacingBasis.STATED)
    if imager and sound_factor:
        return Spacing(imager[0] / factor, imager[1] / factor, SpacingBasis.CORRECTED)
    if stated and stated != imager:
        calibrated = imager or text(dataset, "PixelSpacingCalibrationType")
        return Spacing(*stated, SpacingBasis.CALIBRATED if calibrated else SpacingBasis.STATED)
    return Spacing(*imager, SpacingBasis.DETECTOR) if imager else None


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    pair = numbers(dataset, keyword)
    if len(pair) == 2 and all(PLAUSIBLE_MM[0] <= value <= PLAUSIBLE_MM[1] for value in pair):
        return pair[0], pair[1]
    return None
