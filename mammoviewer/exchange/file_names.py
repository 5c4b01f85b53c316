"""What the name of a file or a folder says about it."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

IMAGE_SUFFIXES = frozenset((".dcm", ".dicom", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm"))
MASK_FOLDERS = frozenset(
    ("mask", "masks", "label", "labels", "gt", "ground_truth", "groundtruth", "segmentations")
) | {"label-maps", "labelstr", "labelsts"}
MIAS_FILM = re.compile(r"mdb\d{3}", re.IGNORECASE | re.ASCII)
MASK_ENDING = re.compile(r"(^|[-_. ])(mask|seg|segmentation|gt)([-_. ]?\d+)?$")
_CONTENT_FOLDERS = MASK_FOLDERS | {
    *("image", "images", "img", "imgs", "pictures", "scans", "mammograms", "data", "dataset"),
    *("dicom", "dicoms", "dcm", "alldicoms", "png", "pngs", "jpg", "jpeg", "jpegimages", "tiff"),
    *("annotations", "csv", "json", "xml", "allxml", "splits", "tables", "truth"),
    *("geojson", "rois", "nifti", "nrrd", "imagestr", "imagests"),
}
SPLIT_NAMES = frozenset(("train", "training", "val", "valid", "validation", "test", "testing"))
_COUNTED = re.compile(r"(im|mg)[-_]?\d{1,8}([-_]\d+)*|[a-z]*[-_]?0{3}\d+|\d{1,2}([-_.]\d{1,3})?")
_PLAIN_WORDS = re.compile(
    r"[lr]?(cc|mlo|ml|lm)[lr]?|[lr]|left|right|breast|view|mammo(gram|graphy)?|mg|image|img|im|bild"
    r"|scan|film|dicom|picture|photo|export|full|processed|raw|original|file"
)
_COUNTER = re.compile(r"\d+|(?<=[a-z])[A-Z]$|(?<=[-_ ])[A-Za-z]$")


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def stem_of(name: str) -> str:
    """A file's name without letter case or an image suffix. Other dots stay, as in a UID."""
    name = folded(name)
    stem, dot, suffix = name.rpartition(".")
    return stem.rstrip() if dot + suffix in IMAGE_SUFFIXES else name


def is_mask(path: Path) -> bool:
    """Whether the file's name, its folder or the one above (`masks/train`) says mask."""
    folders = [part.casefold() for part in path.parts[-3:-1]]
    if folders and folders[-1] in ("image", "images"):
        folders = []
    return not MASK_FOLDERS.isdisjoint(folders) or bool(MASK_ENDING.search(stem_of(path.name)))


def is_picture(path: Path) -> bool:
    """Whether the file is named as an image is, and not as a mask."""
    return path.suffix.lower() in (*IMAGE_SUFFIXES, "") and not is_mask(path)


def parts_of(given: str) -> tuple[str, ...]:
    """The parts of a path from any system, without `.` and `..`."""
    return tuple(p for p in given.replace("\\", "/").split("/") if p not in ("", ".", ".."))[-60:]


def is_plain(stem: str) -> bool:
    """Whether no word of it could name a patient, as in `image12` or `left breast`."""
    words, numbers = re.findall(r"[^\W\d_]+", stem), re.findall(r"\d+", stem)
    return all(map(_PLAIN_WORDS.fullmatch, words)) and all(int(n[:9]) < 20 for n in numbers)


def is_generic(stem: str) -> bool:
    """Whether the name recurs from case to case, such as IM0001, 1-1 or LCC."""
    return bool(_COUNTED.fullmatch(stem)) or (is_plain(stem) and not re.search(r"\d", stem))


def is_unique(stem: str) -> bool:
    """Whether the name is a UID, a hash or a long serial number."""
    return not is_generic(stem) and sum(map(str.isdecimal, stem)) >= 8


def case_folders(folders: Iterable[str]) -> list[str]:
    """The folders, less those that only name a kind of file, such as `images`."""
    return [folder for folder in folders if folded(folder) not in _CONTENT_FOLDERS]


def of_one_series(a: str, b: str) -> bool:
    """Whether two names pair as case01 and case02, patientA and patientB, or train and test."""
    patterns = {folded(_COUNTER.sub("#", name)) for name in (a, b)}
    return len(patterns) == 1 or {folded(a), folded(b)} <= SPLIT_NAMES
