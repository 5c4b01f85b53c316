"""Targets for images and DICOM objects."""

import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from pydicom import dcmread, encaps, uid
from pydicom.fileset import FileSet
from pydicom.sr.codedict import codes

from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from tests import dicom_objects as built
from tests.dicom_objects import DCM, add_overlay, cad_finding, dataset, saved
from tests.fuzz.seeds import importer, write_export, write_film, write_project, write_text
from tests.imaging.files import write_slices, write_stack

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
_RING = [(4, 5), (28, 5), (16, 39), (4, 5)]
_SHUTTER = {
    "ShutterShape": ["CIRCULAR", "RECTANGULAR", "POLYGONAL"],
    "ShutterLeftVerticalEdge": 2,
    "ShutterRightVerticalEdge": 50,
    "ShutterUpperHorizontalEdge": 3,
    "ShutterLowerHorizontalEdge": 60,
    "CenterOfCircularShutter": [30, 25],
    "RadiusOfCircularShutter": 30,
    "VerticesOfThePolygonalShutter": [1, 1, 1, 50, 60, 1],
    "ShutterPresentationValue": 0,
}


def images(folder):
    film = write_film(folder / "plain.dcm")
    pixels = film.pixel_array
    for name, syntax, data in (
        ("j2k", uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode(pixels, codecformat="j2k")),
        ("ls", uid.JPEGLSLossless, imagecodecs.jpegls_encode(pixels)),
        (
            "sv1",
            uid.JPEGLosslessSV1,
            imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12),
        ),
    ):
        film.PixelData, film.file_meta.TransferSyntaxUID = encaps.encapsulate([data]), syntax
        film["PixelData"].VR = "OB"
        film.save_as(folder / f"{name}.dcm", enforce_file_format=True)
    film.compress(uid.RLELossless, pixels)
    film.save_as(folder / "rle.dcm", enforce_file_format=True)
    small = (pixels >> 4).astype(np.uint8)
    for name, array in (("16.png", pixels), ("8.jpg", small), ("8.pgm", small[:8, :8])):
        Image.fromarray(array).save(folder / name)
    tifffile.imwrite(folder / "strips.tif", pixels[::4, ::4])
    tifffile.imwrite(folder / "tiles.tif", pixels, tile=(32, 32), compression="lzw")
    write_text(folder / "text.pgm", "P2\n# note\n3 2\n9\n1 2 3\n4 5 6\n")
    real = [path for path in DATA.glob("dicom/*/*.dcm") if path.stat().st_size < 120_000]
    for path in real:
        if path.parent.name != "objects" and not path.name.startswith("ge_rmlo"):
            shutil.copyfile(path, folder / path.name)

    def read(path):
        image = read_mammogram(path)
        render(image, longest=64)
        assert np.isfinite(image.overview).all() and image.mm_per_pixel > 0
        return image.shape

    return sorted(folder.iterdir()), read


def objects(folder):
    project = write_project(folder)
    for kind in ("seg", "sr", "gsps"):
        write_export(project, folder / "objects", ExportOptions(f"dicom-{kind}"))
    seeds = sorted(folder.glob("objects/*.dcm"))
    for path in list(seeds):  # As another program would have written them.
        made = dcmread(path)
        made.remove_private_tags()
        seeds.append(path.with_name(f"foreign-{path.name}"))
        made.save_as(seeds[-1])
    source = built.image_item("SELECTED FROM", film := dcmread(folder / "film.dcm"))
    region = built.scoord("CONTAINS", DCM.ImageRegion, "POLYLINE", _RING, source)
    axis = built.scoord(
        "INFERRED FROM", None, "CIRCLE", _RING[:2], built.link("SELECTED FROM", 1, 1, 1)
    )
    length = built.num("CONTAINS", codes.SCT.Length, 12.5, "mm", axis)
    groups = (
        built.item("CONTAINS", "CONTAINER", DCM.MeasurementGroup, x) for x in (region, length)
    )
    library = built.item(
        "CONTAINS", "CONTAINER", DCM.ImageLibrary, built.image_item("CONTAINS", film)
    )
    body = built.item("CONTAINS", "CONTAINER", DCM.ImagingMeasurements, *groups)
    title = DCM.ImagingMeasurementReport
    made = built.report([film], uid.ComprehensiveSRStorage, title, library, body)
    return [*seeds, saved(made, folder / "measured.dcm")], importer(folder)


def cad_reports(folder):
    film = write_film(folder / "film.dcm")
    speck = cad_finding(codes.cid6014.IndividualCalcification, 1, (9, 20))
    composite = built.code_item(
        "CONTAINS",
        DCM.CompositeFeature,
        codes.cid6017.FocalAsymmetricBreastTissue,
        built.intent(built.REQUIRED),
        built.num("HAS PROPERTIES", DCM.CertaintyOfFeature, 70, "%"),
        *built.inferred(cad_finding(built.DENSITY, 1, (11, 12))),
    )
    mass = cad_finding(
        built.DENSITY, 1, (16, 20), outline=_RING, shown=built.OPTIONAL, point=2, sure=85
    )
    reports = {
        "mass": built.cad_report([film], mass),
        "cluster": built.cad_report([film], cad_finding(built.CLUSTER, 1, (10, 20), speck)),
        "composite": built.cad_report([film], composite),
        "failed": built.cad_report([film], failed=(1,)),
    }
    spacing = built.num("HAS ACQ CONTEXT", DCM.HorizontalPixelSpacing, 100, "um")
    reports["mass"].ContentSequence[1].ContentSequence[0].ContentSequence = [spacing]
    return [saved(made, folder / f"{name}.dcm") for name, made in reports.items()], importer(folder)


def _table():
    made = dataset()
    made.add_new("LUTDescriptor", "US", [256, 0, 16])
    made.add_new("LUTData", "OW", np.arange(0, 65536, 256, "<u2").tobytes())
    return [made]


def presentation(folder):
    """Presentation states, and the overlays, shutters and tables that an image itself has."""
    film, plane = write_film(folder / "film.dcm"), np.tri(16, 24)
    window = dataset(WindowCenter=1500, WindowWidth=900, VOILUTFunction="SIGMOID")
    bitmap = {"ShutterShape": "BITMAP", "ShutterOverlayGroup": 0x6000}
    tables = dataset(VOILUTSequence=_table())
    state = built.presentation_state([film], tables, PresentationLUTSequence=_table(), **bitmap)
    shuttered = dcmread(folder / "film.dcm")
    shuttered.update(_SHUTTER | {"VOILUTSequence": _table(), "ModalityLUTSequence": _table()})
    stack = dcmread(write_stack(folder / "stack.dcm", range(3)))
    made = {
        "window": built.presentation_state([film], window, ImageRotation=90, **_SHUTTER),
        "tables": add_overlay(state, plane),
        "shuttered": add_overlay(shuttered, plane),
        "roi": add_overlay(dcmread(folder / "film.dcm"), plane, "R", origin=(3, 4)),
        "stack": add_overlay(stack, np.stack([plane] * 2), "R", first_frame=2),
    }
    seeds = [saved(each, folder / f"{name}.dcm") for name, each in made.items()]
    return seeds, importer(folder)


def discs(folder):
    """A DICOMDIR, and a stack whose slices are files."""
    write_film(folder / "film.dcm")
    required = {"StudyDate": "20200101", "StudyTime": "0900", "StudyID": "1", "SeriesNumber": 1}
    slices, files = write_slices(folder / "slices", range(3), **required), FileSet()
    for file in slices:
        files.add(file)
    files.write(folder / "disc")
    seeds = [folder / "disc" / "DICOMDIR", slices[1]]
    return seeds, importer(folder, lambda path: path if path in seeds[:1] else path.parent)
