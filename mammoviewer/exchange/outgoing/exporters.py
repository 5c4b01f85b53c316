"""The formats that can be exported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Exporter:
    """An export format."""

    name: str
    title: str
    module: str
    """Under `exchange`. Its `write` takes the Export, an empty folder and a Progress."""
    holds: str
    """Its files, in a sentence for the dialog and the data sheet."""
    dicom: bool = False
    """Its objects go back to the archive, and so keep their patient and all their text."""
    of_models: bool = False
    """It holds what models have said, also of unread images, and no reading."""
    of_studies: bool = False
    """It depends on no reading, so readers who disagree do not hold it up."""
    by_split: tuple[str, ...] = ()
    """Its folders that have a folder for each split."""
    has_classes: bool = False
    """It gives each finding one class, which may be its pathology."""


EXPORTERS = {
    exporter.name: exporter
    for exporter in (
        Exporter(
            "csv",
            "Tables (CSV)",
            "formats.tables",
            "findings.csv has a row a finding, images.csv a row an image, and outlines.json the "
            "exact outlines.",
        ),
        Exporter(
            "coco",
            "COCO",
            "formats.coco",
            "annotations.json has polygons, and run lengths for points and outlines with holes.",
            has_classes=True,
        ),
        Exporter(
            "masks",
            "Masks",
            "formats.masks",
            "masks/ has a full-size PNG for each image, 255 inside any lesion; the tables hold "
            "the labels.",
        ),
        Exporter(
            "yolo",
            "YOLO",
            "formats.yolo",
            "labels/ has a file of boxes for each image, and data.yaml names the classes.",
            by_split=("images", "labels"),
            has_classes=True,
        ),
        Exporter(
            "yolo-polygons",
            "YOLO polygons",
            "formats.yolo",
            "labels/ has a file of polygons for each image, and data.yaml names the classes.",
            by_split=("images", "labels"),
            has_classes=True,
        ),
        Exporter(
            "label-maps",
            "Label maps",
            "formats.label_maps",
            "label-maps/ has a full-size PNG for each image, with a value for each class, which "
            "label-values.txt names; the tables hold the labels.",
            has_classes=True,
        ),
        Exporter(
            "labelme",
            "labelme",
            "formats.labelme",
            "annotations/ has a JSON file of shapes for each image.",
            has_classes=True,
        ),
        Exporter(
            "geojson",
            "GeoJSON (QuPath)",
            "formats.geojson",
            "annotations/ has a GeoJSON file for each image, in pixels, with classes and colours.",
            has_classes=True,
        ),
        Exporter(
            "nrrd",
            "NRRD (3D Slicer)",
            "formats.nrrd",
            "annotations/ has a .seg.nrrd file for each image, with a segment for each finding.",
            has_classes=True,
        ),
        Exporter(
            "crops",
            "ROI crops",
            "formats.crops",
            "crops/ has a picture of each finding with a margin, crop-masks/ its mask, and "
            "crops.csv its labels.",
            by_split=("crops", "crop-masks"),
        ),
        Exporter(
            "dicom-seg",
            "DICOM segmentation (SEG)",
            "dicom.exporting",
            "A binary segmentation for each image, with a segment for each finding.",
            dicom=True,
        ),
        Exporter(
            "dicom-sr",
            "DICOM structured report (SR)",
            "dicom.exporting",
            "A TID 1500 report for each image, with outlines, coded descriptors and measurements.",
            dicom=True,
        ),
        Exporter(
            "dicom-gsps",
            "DICOM presentation state (GSPS)",
            "dicom.exporting",
            "A presentation state for each image, with labelled outlines.",
            dicom=True,
        ),
        Exporter(
            "dicom-maps",
            "DICOM fractional segmentation (model maps)",
            "dicom.exporting",
            "A fractional segmentation for each model result that has a membership or heat map.",
            dicom=True,
            of_models=True,
        ),
        Exporter(
            "dicom-cad",
            "DICOM Mammography CAD SR (the study's result)",
            "dicom.exporting",
            "A TID 4000 report for each study that has been assessed, with the shown marks, and "
            "each breast's composition and suspicion.",
            dicom=True,
            of_models=True,
            of_studies=True,
        ),
    )
}
