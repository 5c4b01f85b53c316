"""Each target makes sound files in a folder, and returns them with the function that reads one."""

import base64
import json
import plistlib
import shutil
from pathlib import Path

import imagecodecs
import nibabel
import nrrd
import numpy as np
import openpyxl
import tifffile
from PIL import Image
from pydicom import dcmread, encaps, uid
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from mammoviewer import locations
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.exchange.columns import read_prompts
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from mammoviewer.project.store import Project

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
SHAPE = (64, 52)
FINDINGS = (
    Finding(
        Outline.polygon([(2, 20), (20, 20), (20, 40), (2, 40)], [[(8, 28), (12, 28), (12, 33)]]),
        Kind.MASS,
        Pathology.MALIGNANT,
        descriptors={"shape": "oval", "assessment": "4A"},
    ),
    Finding(Outline.point(5.5, 45), Kind.CALCIFICATION),
    Finding(Outline.ellipse(1, 8, 12, 18)),
)


def _dicom(path):
    dataset = phantom_dataset(draw_phantom(shape=SHAPE).image)
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def _png(path, shape=SHAPE, marked=slice(5, 9)):
    pixels = np.zeros(shape, np.uint8)
    pixels[marked, marked] = 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def _text(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def _export(path, folder, options):
    with Project(path) as project:
        export(project, folder, options)


def _project(folder):
    _dicom(folder / "film.dcm")
    with Project(folder / "own.mvproj", create=True) as project:
        record = project.images.add(ImageRecord.of_file(folder / "film.dcm"))
        reading = project.readings.get(record.id, project.readers.ensure("Ann", Role.PERSON))
        project.readings.apply(reading, Edit("Draw", FINDINGS, summary=Summary(density="b")))
        return project.path


def _importing(folder, source_of=lambda path: path):
    """What gets in must also be able to get out."""
    start = folder / "start.mvproj"
    import_source(folder / "film.dcm", start)

    def read(path):
        project = shutil.copyfile(start, folder / "work.mvproj")
        import_source(source_of(path), project)
        for format in ("csv", "coco"):
            _export(
                project, folder.with_name("out"), ExportOptions(format, notes=True, overwrite=True)
            )

    return read


def images(folder):
    dataset = _dicom(folder / "plain.dcm")
    pixels = dataset.pixel_array
    for name, syntax, data in (
        ("j2k", uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode(pixels, codecformat="j2k")),
        ("ls", uid.JPEGLSLossless, imagecodecs.jpegls_encode(pixels)),
        (
            "sv1",
            uid.JPEGLosslessSV1,
            imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12),
        ),
    ):
        dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encaps.encapsulate([data]), syntax
        dataset["PixelData"].VR = "OB"
        dataset.save_as(folder / f"{name}.dcm", enforce_file_format=True)
    dataset.compress(uid.RLELossless, pixels)
    dataset.save_as(folder / "rle.dcm", enforce_file_format=True)
    small = (pixels >> 4).astype(np.uint8)
    for name, array in (("16.png", pixels), ("8.jpg", small), ("8.pgm", small[:8, :8])):
        Image.fromarray(array).save(folder / name)
    tifffile.imwrite(folder / "strips.tif", pixels[::4, ::4])
    tifffile.imwrite(folder / "tiles.tif", pixels, tile=(32, 32), compression="lzw")
    _text(folder / "text.pgm", "P2\n# note\n3 2\n9\n1 2 3\n4 5 6\n")
    real = [path for path in DATA.glob("dicom/*/*.dcm") if path.stat().st_size < 120_000]
    for path in real:
        if path.parent.name != "objects" and not path.name.startswith("ge_rmlo"):
            shutil.copyfile(path, folder / path.name)

    def read(path):
        image = read_mammogram(path)
        render(image, longest=64)
        assert np.isfinite(image.overview).all() and image.mm_per_pixel > 0

    return sorted(folder.iterdir()), read


def tables(folder):
    project = _project(folder)
    rows = (
        "image,mask,patient_id,side,view,label,split,spacing_mm,frame,x0,y0,x1,y1,x,y,radius",
        "film.dcm,masks/a.png,P1,LEFT,CC,benign mass,train,0.1,0,1,2,30,40.5,,,",
        'film.dcm,,P1,L,CC,"calc, fine",train,0.1,0,,,,,5,6,3',
    )
    book = openpyxl.Workbook()
    for row in (rows[0], rows[1]):
        book.active.append([float(c) if c[:1].isdigit() else c for c in row.split(",")])
    book.save(folder / "table.xlsx")
    _export(project, folder / "ours", ExportOptions("csv"))
    seeds = [
        _text(folder / "table.csv", "\n".join(rows)),
        _text(folder / "german.csv", "Titel\n\nimage;x0;y0;x1;y1\nfilm.dcm;1,5;2;1.300;4"),
        folder / "table.xlsx",
        _png(folder / "masks" / "a.png"),
        *(folder / "ours" / name for name in ("findings.csv", "images.csv", "outlines.json")),
    ]
    whole = {"masks": folder / "table.csv", "ours": folder / "ours"}
    importing = _importing(folder, lambda path: whole.get(path.parent.name, path))

    def read(path):
        if path.parent == folder:
            read_prompts(path)
        importing(path)

    return seeds, read


def truth(folder):
    _export(_project(folder), folder / "ours", ExportOptions("coco"))
    for number, name in enumerate(
        ("12_p_MG_L_CC_ANON", "D_4000_1.LEFT_CC", "Mass-Test_P_00001_LEFT_CC/a/1")
    ):
        _png(folder / f"{name}.png", marked=slice(number + 1))
    _png(folder / "mdb001.png", (1024, 1024))
    mask = base64.b64encode(_png(folder / "Mass-Test_P_00001_LEFT_CC_1/b/1.png").read_bytes())
    rois = [
        {"Name": "Mass", "Type": 15, "Point_px": ["(1, 2)", "(9, 2.5)", "(9, 9)"][:n]}
        for n in (1, 2, 3)
    ]
    (folder / "12.xml").write_bytes(plistlib.dumps({"Images": [{"ImageIndex": 0, "ROIs": rois}]}))
    corners = [[1, 2], [30, 4], [20, 40]]
    shapes = [
        {"label": label, "shape_type": kind, "points": corners, "group_id": 1, "flags": {}}
        for label, kind in (("mass", "polygon"), ("mass", "circle"), ("_background_", "rectangle"))
    ] + [{"label": "m", "shape_type": "mask", "points": corners[:2], "mask": mask.decode()}]
    places = (
        {"segmentation": [[1, 2, 30, 4, 20, 40]], "attributes": {"pathology": "benign"}},
        {"segmentation": {"size": SHAPE, "counts": "U:4l100000gg2"}},
        {"bbox": [1, 2, 3, 4]},
        {"keypoints": [1, 2, 2]},
    )
    coco = {
        "images": [{"id": 1, "file_name": "film.dcm", "height": SHAPE[0], "width": SHAPE[1]}],
        "annotations": [{"image_id": 1, "category_id": 1} | place for place in places],
        "categories": [{"id": 1, "name": "mass"}],
    }
    case = "Mass-Test_P_00001_LEFT_CC"
    texts = {
        "Info.txt": "Title\nmdb001 G CIRC B 535 425 197\nmdb001 G CALC M *NOTE 3*\n",
        "INbreast.csv": "Laterality;View;Acquisition date;File Name;ACR;Bi-Rads\nR;CC;1;12;4;4a",
        "cbis.csv": "patient_id,pathology,image file path,cropped image file path,"
        "ROI mask file path\n"
        f"P_00001,BENIGN,{case}/1/2/0.dcm,{case}_1/1/3/0.dcm,{case}_1/1/3/1.dcm",
        "D-4000-1.ics": "ics_version 1.0\nDENSITY 3\n"
        "LEFT_CC LINES 64 PIXELS_PER_LINE 52 BITS_PER_PIXEL 12 RESOLUTION 43.5 OVERLAY\n",
        "D_4000_1.LEFT_CC.OVERLAY": "TOTAL_ABNORMALITIES 1\nABNORMALITY 1\nLESION_TYPE MASS SHAPE "
        "OVAL\nPATHOLOGY BENIGN\nTOTAL_OUTLINES 1\nBOUNDARY\n10 20 2 2 4 4 6 6 0 0 #\n",
        "labelme.json": json.dumps({"shapes": shapes, "imagePath": "film.dcm", "imageWidth": 52}),
        "coco.json": json.dumps(coco),
    }
    seeds = [_text(folder / name, text) for name, text in texts.items()]
    return [*seeds, folder / "12.xml", folder / "ours" / "annotations.json"], _importing(folder)


def annotations(folder):
    project = _project(folder)
    seeds = []
    for format in ("yolo-polygons", "labelme", "geojson", "nrrd"):
        _export(project, folder / format, ExportOptions(format))
        seeds += [*folder.glob(f"{format}/annotations/*"), *folder.glob(f"{format}/labels/*/*")]
    seeds += [folder / "yolo-polygons" / name for name in ("data.yaml", "images.csv")]
    ring = ImagejRoi.frompoints([[1.5, 2], [30, 4], [20, 40]], name="mass")
    ring.tofile(folder / "film.roi")
    roiwrite(folder / "film.zip", [ring, ImagejRoi(roitype=ROI_TYPE.OVAL, right=9, bottom=9)])
    mask = np.asarray(Image.open(_png(folder / "masks" / "film.png"))).T
    for name in ("film.nii", "film.nii.gz"):
        nibabel.save(nibabel.Nifti1Image(mask, np.diag([-1, -1, 1, 1])), folder / name)
    nrrd.write(str(folder / "film.nrrd"), mask, {"encoding": "raw", "space directions": np.eye(2)})
    shape = {"name": "polyline", "all_points_x": [1, 9, 9], "all_points_y": [1, 1, 9]}
    regions = [{"shape_attributes": shape, "region_attributes": {"type": {"mass": True}}}]
    corners = "<xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax>"
    texts = {
        "film.txt": "0 0.35 0.5 0.3 0.2 0.9\n1 0.1 0.1 0.5 0.1 0.3 0.5\n",
        "film.xml": "<annotation><size><width>52</width><height>64</height></size>"
        f"<object><name>mass</name><bndbox>{corners}</bndbox></object></annotation>",
        "cvat.xml": '<annotations><image id="0" name="film.dcm" width="52" height="64">'
        '<box label="mass" xtl="1" ytl="2" xbr="9" ybr="8" rotation="30"/>'
        '<mask label="clip" rle="1, 3, 2" left="6" top="1" width="3" height="2"/>'
        '<polyline label="wire" points="1,1;9,1;9,9"/></image></annotations>',
        "via.json": json.dumps({"a": {"filename": "film.dcm", "regions": regions}}),
        "via.csv": "filename,region_shape_attributes,region_attributes\n"
        'film.dcm,"{""name"":""circle"",""cx"":9,""cy"":9,""r"":3}",{}',
        "boxes.csv": "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax\nfilm,mass,1,.1,.5,.2,.6",
        "_annotations.csv": "film.dcm,1,2,30,40,mass\nfilm.dcm,,,,,",
    }
    seeds += [_text(folder / name, text) for name, text in texts.items()]
    seeds += [folder / f"film.{suffix}" for suffix in ("roi", "zip", "nii", "nii.gz", "nrrd")]
    return seeds, _importing(folder, lambda p: p.parent if p.name == "images.csv" else p)


def objects(folder):
    project = _project(folder)
    for kind in ("seg", "sr", "gsps"):
        _export(project, folder / "objects", ExportOptions(f"dicom-{kind}"))
    seeds = sorted(folder.glob("objects/*.dcm"))
    for path in list(seeds):  # As another program would have written them.
        dataset = dcmread(path)
        dataset.remove_private_tags()
        seeds.append(path.with_name(f"foreign-{path.name}"))
        dataset.save_as(seeds[-1])
    return seeds, _importing(folder)


def recipes(folder):
    from mammoviewer.models.recipe import read_recipe

    shipped = sorted((locations.resources() / "recipes").glob("*.toml"))
    return [Path(shutil.copy(path, folder)) for path in shipped], read_recipe


def models(folder):
    from mammoviewer.models.predict import load_model, predict
    from mammoviewer.models.run import Run

    phantom = draw_phantom(shape=(256, 208), lesions=(Lesion("round", 0.5, 0.2, 11),))
    shipped = locations.resources() / "models"
    names = ("fuzzy-masses", "fourier-svm", "rank-r")
    seeds = [Path(shutil.copy(shipped / f"{name}.mvmodel", folder)) for name in names]

    def read(path):
        result = predict(
            load_model(path, Run()), phantom.image, Outline.polygon(phantom.rings[0]), Run()
        )
        assert result.score is None or 0 <= result.score <= 1

    return seeds, read


def packs(folder):
    from mammoviewer.curation.merging import merge
    from mammoviewer.curation.packs import pack_reader, write_pack

    own = _project(folder)
    with Project(own) as project:
        pack = write_pack(project, [1], "Bo", folder / "pack").file
    with Project(pack) as project:
        reading = project.readings.get(project.images.all()[0].id, pack_reader(project))
        project.readings.apply(reading, Edit("Draw", FINDINGS, summary=Summary(finished=True)))

    def read(path):
        work = shutil.copyfile(own, folder / "work.mvproj")
        with Project(work) as project:
            merge(project, path)
        _export(work, folder.with_name("out"), ExportOptions("csv", reader="Bo", overwrite=True))

    return [pack], read


TARGETS = {
    each.__name__: each
    for each in (images, tables, truth, annotations, objects, recipes, models, packs)
}
