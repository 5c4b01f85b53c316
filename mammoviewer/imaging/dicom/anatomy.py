"""Side, view and the conventional way up."""

from collections.abc import Mapping

from pydicom.dataset import Dataset

from mammoviewer.imaging.dicom.dataset import functional_group, items, numbers, text
from mammoviewer.imaging.header import VIEWS, Orientation

# SNOMED CT first; the older SRT and SNM3 schemes share their values.
VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCCL": ("399192008", "R-1024A", "Y-X1770"),
    "XCCM": ("399101009", "R-1024B", "Y-X1771"),
    "SPECIMEN": ("127457009", "G-8310"),
}
MODIFIER_CODES = {
    "M": ("399163009", "R-102D6"),
    "S": ("399055006", "R-102D7"),
    "ID": ("399209000", "R-102D5"),
    "CV": ("399161006", "R-102D2"),
    "AT": ("399011000", "R-102D1"),
    "RL": ("399197002", "R-102D3"),
    "RM": ("399226006", "R-102D4"),
    "RI": ("414493004", "R-102CA"),
    "RS": ("415670009", "R-102C9"),
    "TAN": ("399110001", "R-102C2"),
    "NP": ("442581004", "R-40AB3"),
    "AC": ("441752004", "P2-00161"),
    "IMF": ("442593008", "R-40ABE"),
    "AX": ("442580003", "R-40AB2"),
}
_FROM_ABOVE_OR_BELOW = ("CC", "FB", "XCCL", "XCCM")
_AXES = ("RL", "AP", "FH")
"""The negative and positive ends of the patient's x, y and z (PS3.3 C.7.6.2.1.1)."""
_LEAST_COSINE = 0.1


def side_of(dataset: Dataset) -> str | None:
    """`L` or `R`, from the first laterality attribute that is filled in."""
    frame = functional_group(dataset, "FrameAnatomySequence")
    stated = (
        text(dataset, "ImageLaterality")
        or text(frame, "FrameLaterality")
        or text(dataset, "Laterality")
    ).upper()
    return stated[0] if stated in ("L", "R", "LEFT", "RIGHT") else None


def view_of(dataset: Dataset) -> tuple[str | None, tuple[str, ...]]:
    """The view and its modifiers. An unknown modifier still sets the image apart, as `+`."""
    position = text(dataset, "ViewPosition").upper()
    view = position if position in VIEWS else None
    for item in items(dataset, "ViewCodeSequence")[:1]:
        modifiers = items(item, "ViewModifierCodeSequence")
        coded = [m for m in modifiers if text(m, "CodeValue")]
        letters = tuple(_named(modifier, MODIFIER_CODES) or "+" for modifier in coded)
        return _named(item, VIEW_CODES) or view, letters
    return view, ()


def _named(item: Dataset, codes: Mapping[str, tuple[str, ...]]) -> str | None:
    value = text(item, "CodeValue")
    return next((name for name, values in codes.items() if value in values), None)


def orientation_of(dataset: Dataset, side: str | None, view: str | None) -> Orientation | None:
    """Turns the image so that the chest wall of a right breast is on the right, head up."""
    stated = [str(value).upper() for value in items(dataset, "PatientOrientation")]
    return _turned(stated, side, view) or _turned(_plane_directions(dataset), side, view)


def _plane_directions(dataset: Dataset) -> list[str]:
    """Image Orientation (Patient) in the letters of Patient Orientation."""
    plane = functional_group(dataset, "PlaneOrientationSequence")
    cosines = numbers(plane, "ImageOrientationPatient")

    def letters(direction: list[float]) -> str:
        parts = sorted(zip(direction, _AXES, strict=True), key=lambda part: -abs(part[0]))
        return "".join(ends[cosine > 0] for cosine, ends in parts if abs(cosine) > _LEAST_COSINE)

    return [letters(cosines[:3]), letters(cosines[3:])] if len(cosines) == 6 else []


def _turned(directions: list[str], side: str | None, view: str | None) -> Orientation | None:
    if side is None or len(directions) != 2:
        return None
    across, down = directions
    transpose = across[:1] not in ("A", "P")
    if transpose:
        across, down = down, across
    if across[:1] not in ("A", "P"):
        return None
    by_feet = view not in _FROM_ABOVE_OR_BELOW and ("F" in down or "H" in down)
    flip_y = "H" in down if by_feet else side in down
    return Orientation(transpose, across[0] != ("P" if side == "R" else "A"), flip_y)
