"""Synthetic mammograms for examples and tests."""

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.boundary import public
from mammoviewer.errors import UserError
from mammoviewer.imaging.arrays import Floats
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.output import OutputFile, Replacing


@public
def write_phantom(
    path: AnyPath,
    *,
    patient: str = "PHANTOM-1",
    side: str = "L",
    view: str = "CC",
    lesion: str = "",
    seed: int = 0,
    overwrite: bool = False,
) -> Floats | None:
    """Write a synthetic mammogram of 416 x 512 pixels as a new DICOM file.

    `lesion` is `round`, `spiculated` or `calcifications`. Its outline is returned, as rows of x, y.
    """
    if seed < 0:
        raise UserError(f"seed is {seed}, but must be 0 or more")
    output = OutputFile(as_path(path), Replacing(overwrite=overwrite))
    kinds = [one_of("lesion", lesion, ("round", "spiculated", "calcifications"))] if lesion else []
    phantom = draw_phantom(
        side=one_of("side", side, "lr").upper(),
        view=one_of("view", view, ("cc", "mlo")).upper(),
        lesions=[Lesion(kind, radius_mm=12) for kind in kinds],
        shape=(512, 416),
        seed=seed,
    )
    with output.staged() as scratch:
        phantom_dataset(phantom.image, patient=patient).save_as(scratch, enforce_file_format=True)
    return phantom.rings[0] if kinds else None
