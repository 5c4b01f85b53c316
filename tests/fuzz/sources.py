"""Targets for other people's tables, data sets and annotations."""

import base64
import json
import plistlib
import re
import shutil

import nibabel
import nrrd
import numpy as np
import openpyxl
from PIL import Image
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from mammoviewer.exchange.columns import read_prompts
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from tests.dicom_objects import as_stack
from tests.fuzz.seeds import (
    SHAPE,
    importer,
    write_export,
    write_film,
    write_png,
    write_project,
    write_text,
)

_LABELS = {
    "images.tsv": "image\tdensity\tbirads\tsite\tage\tseen\nfilm.dcm\tb\t4a\tLeeds\t51\t2024-01-31",
    "patients.csv": "patient_id,side,pathology,smoker\nP1,L,malignant,yes\nP1,R,benign,no",
    "studies.csv": "patient_id,date,density,birads\nP1,2026-03-12,c,2",
    "readers.csv": "image,reader,type,x,y,width,height,shape,size\n"
    "film.dcm,Ann,mass,1,2,9,9,oval,4\nfilm.dcm,Bo,wire,3,4,9,9,,5",
    "polygons.csv": 'image,polygon,lesion\nfilm.dcm,"[[1, 2], [30, 4], [20, 40]]",a',
}
_VINDR = "study_id,series_id,image_id,laterality,view_position,height,width,breast_birads"
_DUKE = "PatientID,StudyUID,View"
_PUBLIC = {
    "vindr/breast-level_annotations.csv": f"{_VINDR},breast_density,split\n"
    "s1,r,film,L,CC,640,520,BI-RADS 5,DENSITY C,training",
    "vindr/finding_annotations.csv": f"{_VINDR},finding_categories,finding_birads,xmin,ymin,xmax,"
    "ymax\ns1,r,film,L,CC,640,520,BI-RADS 5,\"['Mass', 'Asymmetry']\",BI-RADS 5,100,200,300,400",
    "vindr/metadata.csv": "SOP Instance UID,Series Instance UID,SOP Instance UID,"
    "Window Center & Width Explanation,Manufacturer\nfilm,r,film,,SIEMENS",
    "rsna/train.csv": "site_id,patient_id,image_id,laterality,view,age,cancer,BIRADS,density\n"
    "1,71,film,L,CC,70.0,1,0.0,B",
    "cmmd/CMMD.xlsx": "ID1,LeftRight,Age,abnormality,classification\nP1,L,44,both,Malignant",
    "embed/metadata.csv": "empi_anon,acc_anon,anon_dicom_path,ImageLateralityFinal,ViewPosition,"
    "Rows,Columns,study_date_anon,ROI_coords\n9,100,/mnt/film.dcm,L,CC,64,52,2020-01-02,"
    '"((8, 20, 32, 50),)"',
    "embed/clinical.csv": "empi_anon,acc_anon,tissueden,asses,side,bside,path_severity\n"
    "9,100,3.0,S,L,L,0.0\n9,100,3.0,N,R,,",
    "duke/file-paths-train.csv": f"{_DUKE},descriptive_path\nP1,S1,rcc,film.dcm",
    "duke/labels-train.csv": f"{_DUKE},Normal,Actionable,Benign,Cancer\nP1,S1,rcc,0,0,0,1",
    "duke/boxes-train.csv": f"{_DUKE},Slice,X,Y,Width,Height,Class,AD,VolumeSlices\n"
    "P1,S1,rcc,1,5,10,20,15,cancer,0,3",
    "cesm/annotations.xlsx": "Image_name,Patient_ID,Side,Breast density (ACR),BIRADS,"
    "Pathology Classification/ Follow up\nfilm,1,L,C,5$2,Malignant",
    "cesm/segmentations.csv": "#filename,region_shape_attributes,region_attributes\n"
    'film.dcm,"{""name"":""ellipse"",""cx"":30,""cy"":40,""rx"":8,""ry"":5,""theta"":1}",{}',
}


def _workbook(path, text):
    book = openpyxl.Workbook()
    for row in text.splitlines():
        book.active.append([float(c) if re.fullmatch(r"[\d.]+", c) else c for c in row.split(",")])
    book.save(path)
    return path


def tables(folder):
    project = write_project(folder)
    rows = (
        "image,mask,patient_id,side,view,label,split,spacing_mm,frame,x0,y0,x1,y1,x,y,radius",
        "film.dcm,masks/a.png,P1,LEFT,CC,benign mass,train,0.1,0,1,2,30,40.5,,,",
        'film.dcm,,P1,L,CC,"calc, fine",train,0.1,0,,,,,5,6,3',
    )
    _workbook(folder / "table.xlsx", "\n".join(rows[:2]))
    write_export(project, folder / "ours", ExportOptions("csv"))
    seeds = [
        write_text(folder / "table.csv", "\n".join(rows)),
        write_text(folder / "german.csv", "Titel\n\nimage;x0;y0;x1;y1\nfilm.dcm;1,5;2;1.300;4"),
        *(write_text(folder / name, text) for name, text in _LABELS.items()),
        folder / "table.xlsx",
        write_png(folder / "masks" / "a.png"),
        *(folder / "ours" / name for name in ("findings.csv", "images.csv", "outlines.json")),
    ]
    whole = {"masks": folder / "table.csv", "ours": folder / "ours"}
    importing = importer(folder, lambda path: whole.get(path.parent.name, path))

    def read(path):
        if path.parent == folder and path.name not in _LABELS:
            read_prompts(path)
        return importing(path)

    return seeds, read


def truth(folder):
    write_export(write_project(folder), folder / "ours", ExportOptions("coco"))
    for number, name in enumerate(
        ("12_p_MG_L_CC_ANON", "D_4000_1.LEFT_CC", "Mass-Test_P_00001_LEFT_CC/a/1")
    ):
        write_png(folder / f"{name}.png", marked=slice(number + 1))
    write_png(folder / "mdb001.png", (1024, 1024))
    mask = base64.b64encode(write_png(folder / "Mass-Test_P_00001_LEFT_CC_1/b/1.png").read_bytes())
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
    seeds = [write_text(folder / name, text) for name, text in texts.items()]
    return [*seeds, folder / "12.xml", folder / "ours" / "annotations.json"], importer(folder)


def annotations(folder):
    project = write_project(folder)
    seeds = []
    for format in ("yolo-polygons", "labelme", "geojson", "nrrd"):
        write_export(project, folder / format, ExportOptions(format))
        seeds += [*folder.glob(f"{format}/annotations/*"), *folder.glob(f"{format}/labels/*/*")]
    seeds += [folder / "yolo-polygons" / name for name in ("data.yaml", "images.csv")]
    ring = ImagejRoi.frompoints([[1.5, 2], [30, 4], [20, 40]], name="mass")
    ring.tofile(folder / "film.roi")
    roiwrite(folder / "film.zip", [ring, ImagejRoi(roitype=ROI_TYPE.OVAL, right=9, bottom=9)])
    mask = np.asarray(Image.open(write_png(folder / "masks" / "film.png"))).T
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
    seeds += [write_text(folder / name, text) for name, text in texts.items()]
    seeds += [folder / f"film.{suffix}" for suffix in ("roi", "zip", "nii", "nii.gz", "nrrd")]
    return seeds, importer(folder, lambda p: p.parent if p.name == "images.csv" else p)


def public_sets(folder):
    write_film(folder / "film.dcm")
    seeds = [folder / name for name in _PUBLIC]
    for path, text in zip(seeds, _PUBLIC.values(), strict=True):
        path.parent.mkdir(exist_ok=True)
        shutil.copy(folder / "film.dcm", path.parent)
        (_workbook if path.suffix == ".xlsx" else write_text)(path, text)
    as_stack(folder / "duke" / "film.dcm", range(3))
    return seeds, importer(folder, lambda path: path.parent)


def folders(folder):
    """Sources of several files, one of which is damaged."""
    project, seeds = write_project(folder), []
    for format in ("label-maps", "masks", "crops", "yolo"):
        write_export(project, folder / format, ExportOptions(format))
        files = sorted(folder.glob(f"{format}/**/*.*"))
        seeds += [path for path in files if path.suffix != ".md"]
    texts = {
        "roboflow/train/_classes.csv": "Pixel Value, Class\n0, background\n255, mass",
        "nnunet/dataset.json": '{"labels": {"background": 0, "mass": 255, "both": [1, 2]}}',
        "darknet/obj.names": "mass\nclip\n",
        "darknet/train.txt": "data/film.dcm\n",
        "darknet/film.txt": "1 0.35 0.5 0.3 0.2\n",
    }
    seeds += [write_text(folder / name, text) for name, text in texts.items()]
    for name in ("roboflow/train/film.dcm", "nnunet/imagesTr/film_0000.dcm", "darknet/film.dcm"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(folder / "film.dcm", folder / name)
    seeds += map(
        write_png, (folder / "roboflow/train/film_mask.png", folder / "nnunet/labelsTr/film.png")
    )
    return seeds, importer(folder, lambda path: folder / path.relative_to(folder).parts[0])
