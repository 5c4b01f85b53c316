"""A finding's kind, side, pathology and descriptors as DICOM codes, and back."""

import hashlib
from collections.abc import Iterator

from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code, snomed_mapping

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.lexicon import Coded, Descriptor, birads
from mammoviewer.domain.scheme import descriptors_of
from mammoviewer.exchange.dicom.source import short_text
from mammoviewer.imaging.dicom.dataset import items, text

LOCAL_SCHEME = "99MAMMOVIEWER"
BREAST = Code("76752008", "SCT", "Breast")
ABNORMAL = Code("49755003", "SCT", "Morphologically Abnormal Structure")
NORMAL = Code("290084006", "SCT", "Breast normal")
WHOLE_IMAGE = Code("WHOLE-IMAGE", LOCAL_SCHEME, "Whole image")
SIDES = {"L": Code("7771000", "SCT", "Left"), "R": Code("24028007", "SCT", "Right")}
PATHOLOGY = Code("111042", "DCM", "Pathology")
PATHOLOGIES = {
    Pathology.BENIGN: Code("30807003", "SCT", "Benign"),
    Pathology.MALIGNANT: Code("21594007", "SCT", "Malignant"),
}
_OTHER_KINDS = {
    "4147007": Kind.MASS,
    "129788004": Kind.MASS,
    "129793001": Kind.MASS,
    "111459": Kind.MASS,
    "111462": Kind.MASS,
    "129769006": Kind.CALCIFICATION,
    "129770007": Kind.CALCIFICATION,
    "44771000": Kind.CALCIFICATION,
    "129789007": Kind.ASYMMETRY,
    "129790003": Kind.ASYMMETRY,
    "129792006": Kind.DISTORTION,
}


def kind_code(kind: Kind) -> Code:
    return _code(birads().kinds[kind])


def name_code(descriptor: Descriptor) -> Code:
    return _code(descriptor.code) if descriptor.code else local_code(descriptor.title)


def term_code(descriptor: Descriptor, value: str) -> Code:
    term = descriptor.term(value)
    if term and term.code:
        return _code(term.code)
    return local_code(term.name if term else value, descriptor.name)


def local_code(meaning: str, context: str = "") -> Code:
    value = hashlib.sha256(f"{context}/{meaning}".encode()).hexdigest()[:12].upper()
    return Code(value, LOCAL_SCHEME, short_text(meaning) or "-")


def local_scheme() -> Dataset:
    """The item that declares our own codes in a structured report."""
    scheme = Dataset()
    scheme.CodingSchemeDesignator = LOCAL_SCHEME
    scheme.CodingSchemeName = "Terms that have no public code; the meaning is the term"
    return scheme


def evaluations(finding: Finding) -> Iterator[tuple[Code, Code]]:
    """The coded name and value of each descriptor that is no number, and of the pathology."""
    for name, value in descriptors_of(finding).items():
        descriptor = birads().descriptors.get(name)
        if descriptor is None:
            yield local_code(name), local_code(value, name)
        elif not descriptor.unit:
            for part in descriptor.split(value):
                yield name_code(descriptor), term_code(descriptor, part)
    if finding.pathology in PATHOLOGIES:
        yield PATHOLOGY, PATHOLOGIES[finding.pathology]


def tracking_uid(*parts: str) -> str:
    return uid.generate_uid(entropy_srcs=["MammoViewer finding", *parts])


def code_in(dataset: Dataset, keyword: str) -> Code:
    """A code sequence's code, with the older SNOMED schemes made SCT; blank if there is none."""
    item = next(iter(items(dataset, keyword)), Dataset())
    value = text(item, "CodeValue") or text(item, "LongCodeValue")
    scheme = text(item, "CodingSchemeDesignator")
    if scheme in ("SRT", "SNM3") and value in snomed_mapping["SRT"]:
        value, scheme = snomed_mapping["SRT"][value], "SCT"
    return Code(value, scheme, text(item, "CodeMeaning"))


def kind_of(code: Code) -> Kind:
    kinds = _OTHER_KINDS | {coded[1]: kind for kind, coded in birads().kinds.items()}
    return kinds.get(code.value, Kind.OTHER if code.value else Kind.UNSPECIFIED)


def descriptor_of(name: Code) -> Descriptor | None:
    for descriptor in birads().descriptors.values():
        if name == name_code(descriptor) or name.meaning.lower() == descriptor.title.lower():
            return descriptor
    return None


def term_of(descriptor: Descriptor | None, value: Code) -> str:
    """The lexicon's term, or else the code's own words."""
    for term in descriptor.terms if descriptor else ():
        if term.code and _code(term.code) == value:
            return term.name
    return value.meaning


def _code(coded: Coded) -> Code:
    return Code(coded[1], coded[0], coded[2])
