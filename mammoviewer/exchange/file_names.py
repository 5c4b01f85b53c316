"""What the name of a file or a folder says about it."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

IMAGE_SUFFIXES = frozenset((".dcm", ".dicom", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm"))
MASK_FOLDERS = frozenset(
    ("mask", "masks", "label", "labels", "gt", "ground_truth", "groundtruth", "segmentations")
)
MASK_ENDING = re.compile(r"(^|[-_. ])(mask|seg|segmentation|gt)([-_. ]?\d+)?$")
_CONTENT_FOLDERS = MASK_FOLDERS | {
    *("image", "images", "img", "imgs", "pictures", "scans", "mammograms", "data", "dataset"),
    *("dicom", "dicoms", "dcm", "alldicoms", "png", "pngs", "jpg", "jpeg", "jpegimages", "tiff"),
    *("annotations", "csv", "json", "xml", "allxml", "splits", "tables", "truth"),
}
_SPLITS = frozenset(("train", "training", "val", "valid", "validation", "test", "testing"))
_GENERIC = re.compile(
    r"(im|mg)[-_]?\d{1,8}([-_]\d+)*|(img|image|i)[-_]?0{3}\d+|0{3}\d+|\d{1,2}([-_.]\d{1,3})?"
    r"|(l|r|left|right)?[-_ ]?(cc|mlo|ml|lm)([-_ ]?(l|r|left|right|\d))?"
    r"|image|img|scan|mammo|mammogram|film|dicom|left|right"
)
_COUNTER = re.compile(r"\d+|(?<=[a-z])[A-Z]$|(?<=[-_ ])[A-Za-z]$")


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def stem_of(name: str) -> str:
    """A file's name without letter case or an image suffix. Other dots stay, as in a UID."""
    name = folded(name)
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES else name


def is_mask(path: Path) -> bool:
    """By its name, its folder, or the folder above, as in `masks/train`."""
    folders = [part.casefold() for part in path.parts[-3:-1]]
    if folders and folders[-1] in ("image", "images"):
        folders = []
    return not MASK_FOLDERS.isdisjoint(folders) or bool(MASK_ENDING.search(stem_of(path.name)))


def is_picture(path: Path) -> bool:
    """It is named as an image is, and not as a mask."""
    return path.suffix.lower() in (*IMAGE_SUFFIXES, "") and not is_mask(path)


def is_generic(stem: str) -> bool:
    """A name that scanners and people give in every case anew, such as IM0001, 1-1 or LCC."""
    return _GENERIC.fullmatch(stem) is not None


def is_unique(stem: str) -> bool:
    """A UID, a hash or a long serial number."""
    return not is_generic(stem) and sum(map(str.isdecimal, stem)) >= 8


def case_folders(folders: Iterable[str]) -> list[str]:
    """Without those that only say what kind of file they hold, such as `images`."""
    return [folder for folder in folders if folded(folder) not in _CONTENT_FOLDERS]


def of_one_series(a: str, b: str) -> bool:
    """Names such as case01 and case02, patientA and patientB, or train and test."""
    patterns = {folded(_COUNTER.sub("#", name)) for name in (a, b)}
    return len(patterns) == 1 or {folded(a), folded(b)} <= _SPLITS
