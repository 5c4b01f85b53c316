"""What a CAD report's Image Library says of an image (PS3.16 TID 4020)."""

from mammoviewer.domain.cad_report import CadImage
from mammoviewer.exchange.dicom.sr_tree import ContentItem
from mammoviewer.imaging.dicom.anatomy import VIEW_CODES
from mammoviewer.imaging.dicom.dataset import text

_LATERALITY, _VIEW = "111027", "111031"
_ORIENTATION, _SPACING, _SHAPE = ("111044", "111043"), ("111026", "111066"), ("110910", "110911")
_SIDES = {"80248007": "L", "7771000": "L", "73056007": "R", "24028007": "R"}
_MILLIMETRES = {"um": 0.001, "mm": 1.0}


def describe(image: CadImage, entry: ContentItem) -> None:
    image.side = _SIDES.get(entry.child(_LATERALITY).code.value)
    view = entry.child(_VIEW).code.value
    image.view = next((name for name, values in VIEW_CODES.items() if view in values), None)
    directions = (text(entry.child(way).dataset, "TextValue") for way in _ORIENTATION)
    image.orientation = tuple(filter(None, directions))
    lengths = (entry.child(way).measured or (0, "") for way in _SPACING)
    across, down = (amount * _MILLIMETRES.get(unit, 0) for amount, unit in lengths)
    image.spacing = (across, down) if min(across, down) > 0 else None
    rows, columns = (int((entry.child(way).measured or (0, ""))[0]) for way in _SHAPE)
    image.shape = (rows, columns) if min(rows, columns) > 0 else None
