"""How a picture was made (PS3.3 C.8.11.7.1.3, C.8.11.7.1.4 and C.8.21.6.1.1)."""

import re

from pydicom import uid
from pydicom.dataset import Dataset

from mammoviewer.imaging.dicom.dataset import functional_group, items, number, text
from mammoviewer.imaging.header import ImageKind

# Image Type value 3, less any _MINUS or _PLUS.
_BIOPSY = {
    "STEREO": "Stereotactic view",
    "STEREO_SCOUT": "Stereotactic scout",
    "TOMO_SCOUT": "Biopsy scout",
    "PREFIRE": "Biopsy, pre-fire",
    "POSTFIRE": "Biopsy, post-fire",
    "POSTBIOPSY": "Post-biopsy",
    "POSTMARKER": "Biopsy, after the marker",
}
_ANGLES = {"_MINUS": ", minus angle", "_PLUS": ", plus angle"}
_CONTRAST = {
    "SUBTRACTION": "Contrast subtraction",
    "ADDITION": "Contrast addition",
    "RECOMBINED": "Contrast, recombined",  # Not a defined term, but makers may add their own.
    "HIGH_ENERGY": "Contrast, high energy",
}
_RECONSTRUCTED = {"NONE", "MAXIMUM", "MEAN"}
_GENERATED_NAMES = re.compile(r"\b(C-?View|V-?Preview|(Insight|Intelligent) ?2D)\b", re.IGNORECASE)
_PARTS = ("superior", "inferior", "lateral", "medial", "central", "anterior", "posterior")


def kind_of(dataset: Dataset) -> tuple[ImageKind, tuple[str, ...]]:
    """The kind that keeps the image furthest from a standard view, and words for all that apply."""
    terms = image_type(dataset)
    sop_class = uid.UID(text(dataset, "SOPClassUID")).name
    found = [(ImageKind.STEREO, words) for term in sorted(terms) if (words := _biopsy(term))]
    found += [(ImageKind.CONTRAST, words) for term, words in _CONTRAST.items() if term in terms]
    if "POST_CONTRAST" in terms and terms.isdisjoint([*_CONTRAST, "LOW_ENERGY"]):
        found.append((ImageKind.CONTRAST, "After contrast"))
    if "TOMO_PROJ" in terms or "Breast Projection" in sop_class:
        found.append((ImageKind.PROJECTIONS, "Tomosynthesis projections"))
    if partial := _partial(dataset):
        found.append((ImageKind.PARTIAL, partial))
    single = number(dataset, "NumberOfFrames", 1) <= 1
    if "GENERATED_2D" not in terms and is_slice(dataset):
        found.append((ImageKind.SLICE, ""))
    elif "GENERATED_2D" in terms or (
        single and ("TOMOSYNTHESIS" in terms or _is_named_2d(dataset))
    ):
        found.append((ImageKind.GENERATED, "Generated 2-D image"))
    if "LOW_ENERGY" in terms:
        found.append((ImageKind.LOW_ENERGY, "Contrast, low energy"))
    kind = found[0][0] if found else ImageKind.CONVENTIONAL
    slabs = ("Slabs, not thin slices",) * _is_slab(dataset)
    return kind, tuple(words for _, words in found if words) + slabs


def is_secondary(dataset: Dataset, kind: ImageKind) -> bool:
    """Whether it is a slab, or a capture that says no more of how it was made."""
    capture = "Secondary Capture" in uid.UID(text(dataset, "SOPClassUID")).name
    capture |= "SECONDARY" in items(dataset, "ImageType")[1:2]
    return _is_slab(dataset) or (capture and kind is ImageKind.CONVENTIONAL)


def _is_slab(dataset: Dataset) -> bool:
    planes = number(dataset, "NumberOfFrames", 1) > 1 or is_slice(dataset)
    return planes and not image_type(dataset).isdisjoint(("MAXIMUM", "MEAN"))


def _is_named_2d(dataset: Dataset) -> bool:
    """Older machines tell a generated image only by their product's name for it."""
    derived = "DERIVED" in items(dataset, "ImageType")[:1]
    return derived and bool(_GENERATED_NAMES.search(text(dataset, "SeriesDescription")))


def image_type(dataset: Dataset) -> set[str]:
    """Values 3 to 5 of Image Type and of the first frame's Frame Type."""
    frame = functional_group(dataset, "XRay3DFrameTypeSequence")
    values = items(dataset, "ImageType")[2:] + items(frame, "FrameType")[2:]
    return {str(value).strip().upper() for value in values}


def is_slice(dataset: Dataset) -> bool:
    """Whether the header says that the file holds one reconstructed plane of a breast."""
    terms, sop_class = image_type(dataset), uid.UID(text(dataset, "SOPClassUID"))
    if number(dataset, "NumberOfFrames", 1) > 1 or terms & {"GENERATED_2D", "TOMO_PROJ"}:
        return False
    if sop_class == uid.BreastTomosynthesisImageStorage:
        return True
    if terms & {"TOMOSYNTHESIS", "VOLUME"}:
        placed = items(dataset, "ImagePositionPatient") or items(dataset, "SliceLocation")
        if placed or terms & _RECONSTRUCTED:
            return text(dataset, "Modality") == "MG" or "TOMOSYNTHESIS" in terms
    return sop_class == uid.CTImageStorage and text(dataset, "Modality") == "MG"


def _biopsy(term: str) -> str:
    ending = next((ending for ending in _ANGLES if term.endswith(ending)), "")
    words = _BIOPSY.get(term.removesuffix(ending), "")
    return words and words + _ANGLES.get(ending, "")


def _partial(dataset: Dataset) -> str:
    """Partial View Description is left out: free text may hold identity."""
    stated, codes = text(dataset, "PartialView").upper(), items(dataset, "PartialViewCodeSequence")
    if stated == "NO" or not (stated == "YES" or codes):
        return ""
    meanings = [text(item, "CodeMeaning").lower() for item in codes]
    part = ", ".join(meaning for meaning in meanings if meaning in _PARTS)
    return f"Partial view ({part}): not the whole breast".replace(" ()", "")
