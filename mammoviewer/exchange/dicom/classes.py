"""A finding's class as DICOM codes and a colour, and back.

The category is from CID 7150. A class with no public code gets a local one, whose meaning is
its name.
"""

from dataclasses import replace

import highdicom as hd
from pydicom.sr.coding import Code

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelClass, folded
from mammoviewer.exchange.dicom import codes

ANATOMICAL = Code("91723000", "SCT", "Anatomical Structure")
CLASS = codes.local_code("Class")
"""Names the own class of a finding that is coded as a BI-RADS type."""
_TISSUE = "85756007"
"""3D Slicer's code for a segment that has been given none."""
_ANATOMY = {
    "pectoral muscle": Code("60005003", "SCT", "Pectoralis major muscle"),
    "nipple": Code("24142002", "SCT", "Nipple"),
    "lymph node": Code("59441001", "SCT", "Lymph Node"),
    "axillary lymph node": Code("68171009", "SCT", "Axillary lymph node"),
    "skin": Code("39937001", "SCT", "Skin"),
    "breast": codes.BREAST,
    "chest wall": Code("78904004", "SCT", "Chest wall"),
    "axilla": Code("91470000", "SCT", "Axilla"),
    "blood vessel": Code("59820001", "SCT", "Blood Vessel"),
}
_BY_NAME = {folded(name): code for name, code in _ANATOMY.items()}
_NAMES = {code.value: name for name, code in _ANATOMY.items()}


def category_code(finding: Finding) -> Code:
    return codes.ABNORMAL if finding.is_lesion else ANATOMICAL


def type_code(finding: Finding) -> Code:
    if not finding.is_lesion:
        return _BY_NAME.get(folded(finding.class_name)) or _own_code(finding)
    is_own = finding.label and finding.kind is Kind.OTHER
    return _own_code(finding) if is_own else codes.kind_code(finding.kind)


def modifier_code(finding: Finding) -> Code | None:
    """The own class, where `type_code` gives only the BI-RADS type that it counts as."""
    is_subclass = finding.label and finding.kind not in (Kind.OTHER, Kind.ANATOMY)
    return _own_code(finding) if is_subclass else None


def colour_of(own: LabelClass) -> hd.color.CIELabColor:
    return hd.color.CIELabColor.from_rgb(*bytes.fromhex(own.colour[1:]))


def classified(
    finding: Finding, category: Code, coded: Code, modifier: Code, label: str = ""
) -> Finding:
    """The finding in the class that these codes give. `label` is a segment's."""
    kind = codes.kind_of(coded)
    if kind is not Kind.OTHER:
        is_own = modifier.scheme_designator == codes.LOCAL_SCHEME
        return replace(finding, kind=kind, label=modifier.meaning if is_own else "")
    name = label if coded.value == _TISSUE else _NAMES.get(coded.value, coded.meaning)
    if not name or coded == codes.kind_code(Kind.OTHER):
        return replace(finding, kind=kind)
    if category.value == ANATOMICAL.value:
        return replace(finding, kind=Kind.ANATOMY, label=name)
    if category.value == codes.ABNORMAL.value and coded.scheme_designator == codes.LOCAL_SCHEME:
        return replace(finding, kind=kind, label=name)
    return replace(finding, kind=kind, descriptors={**finding.descriptors, GIVEN_TYPE: name})


def _own_code(finding: Finding) -> Code:
    return codes.local_code(finding.class_name, "class")
