"""The rows of the public data sets' manifests, with each image's side, view and spacing."""

import csv
from dataclasses import replace

from mammoviewer.imaging.header import Spacing, SpacingBasis
from mammoviewer.imaging.stack import read_frame

FOLDERS = {"CBIS-DDSM": "cbis-ddsm", "CDD-CESM": "cdd-cesm", "INbreast": "inbreast", "RSNA": "rsna"}


def manifest(name, data):
    """The manifest's own columns, and `path`, `patient`, `study` and a one-letter `side`."""
    folder = data / FOLDERS[name]
    with (folder / "manifest.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        patient = row.get("patient") or row["patient_id"]
        row.update(path=folder / row["image"], patient=patient, side=row["side"][0])
        row["study"] = f"{patient}/{row.get('date', '')}"
    return rows


def image_of(row):
    image, mm = read_frame(row["path"]), float(row.get("mm_per_px", 0))
    spacing = Spacing(mm, mm, SpacingBasis.MANIFEST) if mm else None
    header = replace(image.header, side=row["side"], view=row["view"], spacing=spacing)
    return replace(image, header=header)
