"""Which format a file or a folder is in."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from mammoviewer.errors import UserError
from mammoviewer.exchange.scheme_file import is_scheme_file
from mammoviewer.imaging.errors import DicomObject, ImageError
from mammoviewer.imaging.read import read_header

_START = 65536
_TABLES = (".csv", ".tsv")
_TEXTS = ("", *_TABLES, ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".xml", ".md")


@dataclass(frozen=True)
class Importer:
    """A format that can be imported.

    Its module has `claims(path, start) -> bool`, where `start` is the file's first bytes, and
    `read(files, context)`.
    """

    name: str
    title: str
    reader: str = ""
    """A published data set has its own reader. Any other format gets the general one."""
    suffixes: tuple[str, ...] = _TEXTS
    """Only such files are shown to its module, whose libraries may be slow to load."""

    @property
    def module(self) -> ModuleType:
        name = self.name.replace("-", "_")
        return importlib.import_module(f"mammoviewer.exchange.formats.{name}")


# In a folder that holds several, the earliest is imported.
IMPORTERS = {
    importer.name: importer
    for importer in (
        Importer("mias", "mini-MIAS", "mini-MIAS"),
        Importer("cbis", "CBIS-DDSM", "CBIS-DDSM"),
        Importer("inbreast", "INbreast", "INbreast"),
        Importer("ddsm", "DDSM", "DDSM", (".overlay", ".ics")),
        Importer("public", "Public data set", "Public data set"),
        Importer("coco", "COCO", suffixes=(".json",)),
        Importer("cvat", "CVAT", suffixes=(".xml",)),
        Importer("via", "VIA", suffixes=(".json", *_TABLES)),
        Importer("geojson", "GeoJSON", suffixes=(".geojson", ".json")),
        Importer("labelme", "labelme", suffixes=(".json",)),
        Importer("voc", "Pascal VOC", suffixes=(".xml",)),
        Importer("yolo", "YOLO", suffixes=(".txt", ".yaml", ".yml")),
        Importer("open-images", "Open Images", suffixes=_TABLES),
        Importer("roboflow", "Roboflow CSV", suffixes=(".csv",)),
        Importer("imagej", "ImageJ ROI", suffixes=(".roi", ".zip")),
        Importer("nrrd", "NRRD", suffixes=(".nrrd",)),
        Importer("nifti", "NIfTI", suffixes=(".nii", ".nii.gz")),
        Importer("manifest", "Table"),
        Importer("masks", "Masks"),
    )
}


def importer_of(path: Path) -> Importer | None:
    """The format that claims this file, if any."""
    if IMPORTERS["masks"].module.claims(path, b""):
        return None if is_dicom_object(path) else IMPORTERS["masks"]
    suffix = "".join(path.suffixes[-2:] if path.suffix.lower() == ".gz" else path.suffix).lower()
    possible = [each for each in IMPORTERS.values() if suffix in each.suffixes]
    if not possible or not path.is_file() or is_scheme_file(path):
        return None
    try:
        with path.open("rb") as file:
            start = file.read(_START)
        if start[128:132] == b"DICM":
            return None
        return next((each for each in possible if each.module.claims(path, start)), None)
    except (OSError, UserError):
        return None


def is_dicom_object(path: Path) -> bool:
    """Whether the file is a segmentation, a report or a presentation state."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        try:
            read_header(path)
        except ImageError as error:
            return isinstance(error, DicomObject)
    return False


def truth_files(files: Sequence[Path]) -> dict[Importer, list[Path]]:
    """The files that some format claims, in the order of `IMPORTERS`."""
    found: dict[Importer, list[Path]] = {importer: [] for importer in IMPORTERS.values()}
    for file in files:
        if importer := importer_of(file):
            found[importer].append(file)
    return {importer: claimed for importer, claimed in found.items() if claimed}
