import subprocess

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread, dcmwrite, uid

from mammoviewer.curation.packs import write_pack
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reader
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from mammoviewer.project.store import Project
from tests.archive import tool, write_study
from tests.dicom_objects import (
    Imported,
    add_overlay,
    as_stack,
    dataset,
    presentation_state,
    reference,
    saved,
)

RECTANGLE = {
    "ShutterShape": "RECTANGULAR",
    "ShutterLeftVerticalEdge": 11,
    "ShutterRightVerticalEdge": 200,
    "ShutterUpperHorizontalEdge": 31,
    "ShutterLowerHorizontalEdge": 300,
    "ShutterPresentationValue": 0xFFFF,
}
CIRCLE = RECTANGLE | {
    "ShutterShape": "CIRCULAR",
    "CenterOfCircularShutter": [151, 201],
    "RadiusOfCircularShutter": 60,
}
POLYGON = RECTANGLE | {
    "ShutterShape": "POLYGONAL",
    "VerticesOfThePolygonalShutter": [11, 21, 11, 121, 111, 21],
}
WINDOW = {"WindowCenter": 1500, "WindowWidth": 900}


@pytest.fixture
def path(tmp_path):
    return write_study(tmp_path / "study")[0]


def changed(path, **attributes):
    image = dcmread(path)
    image.update(attributes)
    return saved(image, path)


def table(outputs, first=0, bits=16):
    item = dataset()
    item.add_new("LUTDescriptor", "US", [len(outputs), first, bits])
    item.add_new("LUTData", "OW", np.rint(outputs).astype("<u2").tobytes())
    return [item]


def with_state(path, *vois, name="state.dcm", **attributes):
    state = saved(presentation_state([dcmread(path)], *vois, **attributes), path.with_name(name))
    return Imported(path.parents[1] / "p.mvproj", state).records[path.name]


@pytest.mark.parametrize(
    ("shutter", "shown", "hidden"),
    [
        (RECTANGLE, [(30, 10), (299, 199)], [(29, 10), (30, 9), (300, 199), (299, 200)]),
        (CIRCLE, [(150, 260), (90, 200)], [(150, 261), (89, 200), (105, 155)]),
        (POLYGON, [(10, 20), (10, 120), (110, 20)], [(9, 20), (10, 19), (70, 80)]),
        (
            CIRCLE | {"ShutterShape": ["CIRCULAR", "RECTANGULAR"]},
            [(150, 199)],
            [(150, 200), (40, 20)],
        ),
    ],
)
def test_a_shutter_covers_the_display_and_not_what_methods_see(shutter, shown, hidden, path):
    before = read_mammogram(path)
    image = read_mammogram(changed(path, **shutter))
    greys, plain = render(image), render(before)
    assert all(greys[at] == plain[at] < 255 for at in shown)
    assert all(greys[at] == 255 > plain[at] for at in hidden)
    assert render(image, longest=90)[-1, 0] == 255
    assert image.notices[-1].startswith("Display shutter (")
    assert (image.values() == before.values()).all()


def test_a_bitmap_shutter_is_no_overlay(path):
    plain = render(read_mammogram(path))
    saved(add_overlay(dcmread(path), np.ones((20, 30)), origin=(181, 271)), path)
    image = read_mammogram(changed(path, ShutterShape="BITMAP", ShutterOverlayGroup=0x6000))
    assert plain[180:200, 270:300].all()
    plain[180:200, 270:300] = 0
    assert (render(image) == plain).all()
    assert (image.overlays, image.notices) == ((), ("Display shutter (bitmap)",))


@pytest.mark.parametrize(
    ("fault", "notices"),
    [
        ({"ShutterLeftVerticalEdge": None}, ("Display shutter is damaged: not applied",)),
        ({"ShutterRightVerticalEdge": 0}, ("Display shutter would cover everything: not applied",)),
        (
            {"ShutterShape": "POLYGONAL", "VerticesOfThePolygonalShutter": [0, 0, 0, 999, 999, 0]},
            (),
        ),
    ],
)
def test_an_unusable_or_idle_shutter_hides_nothing(fault, notices, path):
    image = read_mammogram(changed(path, **RECTANGLE | fault))
    assert (image.shutter, image.notices) == (None, notices)


@pytest.mark.parametrize("little", [True, False])
def test_an_overlay_plane_lies_at_its_origin(little, path):
    mask = np.random.default_rng(1).random((13, 11)) < 0.7
    image = add_overlay(dcmread(path), mask, origin=(-1, 306))
    assert (image.overlay_array(0x6000) == mask).all()
    if not little:
        for tag in (0x60003000, 0x7FE00010):
            image[tag].value = np.frombuffer(image[tag].value, "<u2").byteswap().tobytes()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    dcmwrite(path, image, implicit_vr=False, little_endian=little, force_encoding=True)
    read = read_mammogram(path)
    (plane,) = read.overlays
    assert plane.box == (305, 0, 312, 11) and (plane.mask == mask[2:, :7]).all()
    assert read.notices == ("Overlay plane 6000",)


def test_a_cut_overlay_plane_is_named_and_the_image_opens(path):
    image = add_overlay(dcmread(path), np.ones((16, 16)))
    image[0x60003000].value = b"\xff\xff"
    read = read_mammogram(saved(image, path))
    assert (read.overlays, read.notices) == ((), ("Overlay plane 6000 is damaged: not shown",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "voi", "attributes"),
    [
        ({}, WINDOW, {}),
        ({}, WINDOW, {"PresentationLUTShape": "INVERSE"}),
        ({"PhotometricInterpretation": "MONOCHROME1"}, WINDOW, {"PresentationLUTShape": "INVERSE"}),
        ({}, WINDOW, {"RescaleSlope": 2, "RescaleIntercept": -1000, "RescaleType": "US"}),
        ({}, {"VOILUTSequence": table(65535 * np.linspace(0, 1, 2000) ** 2, 500)}, {}),
        ({}, WINDOW, RECTANGLE),
    ],
)
def test_a_saved_window_looks_as_dcmtk_renders_it(own, voi, attributes, path, tmp_path):
    before = read_mammogram(changed(path, **own))
    image = with_state(path, dataset(**voi), **attributes).load()
    command = [tool("dcmp2pgm"), "-p", path.with_name("state.dcm"), path, tmp_path / "x.pgm"]
    subprocess.run(command, check=True)
    expected = np.array(Image.open(tmp_path / "x.pgm"), int)
    if "ShutterShape" in attributes:  # This program draws no shutters.
        expected = np.pad(expected[30:300, 10:200], ((30, 84), (10, 112)), constant_values=255)
    tissue = ~image.greyscale.padding[image.pixels]
    assert np.abs(expected - render(image))[tissue].max() <= 1
    assert np.abs(expected - render(before))[tissue].max() > 20
    assert (image.values() == before.values()).all()


def test_modality_and_presentation_tables_are_followed(path):
    lut = {"ModalityLUTSequence": table(np.arange(4096) * 2)}
    lut["PresentationLUTSequence"] = table(4095 * np.linspace(0, 1, 256) ** 2, bits=12)
    record = with_state(path, dataset(WindowCenter=2000.5, WindowWidth=2001), **lut)
    brightness = record.load().greyscale.brightness(Look())
    assert brightness[[400, 1000, 1250, 1600]] == pytest.approx([0, 0.25, 0.5625, 1], abs=0.002)


def test_a_window_is_for_its_own_frames_and_the_latest_comes_first(path):
    stack = as_stack(path, range(3))
    own = [reference(stack, ReferencedFrameNumber=[1, 3])]
    newer = dataset(**WINDOW, ReferencedImageSequence=own)
    with_state(path, newer, PresentationCreationDate="20260401")
    record = with_state(path, dataset(WindowCenter=700, WindowWidth=300), name="older.dcm")
    windows = [record.load(frame).greyscale.window(Look()) for frame in range(3)]
    assert windows == [(1500, 900), (700, 300), (1500, 900)]


@pytest.mark.slow
@pytest.mark.parametrize("function", ["LINEAR", "SIGMOID"])
def test_our_own_states_add_no_preset_and_no_name_leaves(function, path, tmp_path):
    changed(path, VOILUTFunction=function)
    with_state(path, dataset(**WINDOW), name="first.dcm")
    record = with_state(path, dataset(**WINDOW))
    for turn in range(2):
        with Project(tmp_path / "p.mvproj") as project:
            reading = project.readings.get(record.id, Reader("ann", "Ann"))
            project.readings.apply(reading, Edit("Draw", (Finding(Outline.point(290, 190)),)))
            export(project, tmp_path / f"out/{turn}", ExportOptions("dicom-gsps"))
        record = Imported(tmp_path / "p.mvproj", tmp_path / f"out/{turn}").records[path.name]
    greyscale = record.load().greyscale
    assert len(greyscale.offered) == len(greyscale.presets) + 1
    assert greyscale.window(Look()) == (1500, 900) and len(record.header.saved_windows) == 1
    with Project(tmp_path / "p.mvproj") as project:
        write_pack(project, [record.id], "Bea", tmp_path / "out/pack")
        export(project, tmp_path / "out/coco", ExportOptions("coco"))
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not [file for file in files if b"Garnet" in file.read_bytes()]
