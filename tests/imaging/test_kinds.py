"""Image Type, Partial View, implants, age and orientation, by the tables of PS3.3."""

from dataclasses import replace
from itertools import permutations

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import encaps, uid

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.imaging.header import ImageKind, Orientation
from mammoviewer.imaging.read import read_header, read_mammogram
from mammoviewer.imaging.render import render
from mammoviewer.imaging.stack import open_image
from tests.imaging.files import item, write_dicom, write_slices, write_stack


def rcc(tmp_path, terms="", name="a", **attributes):
    attributes = {"ImageLaterality": "R", "ViewPosition": "CC"} | attributes
    kind = f"DERIVED\\PRIMARY\\{terms}"
    return write_dicom(tmp_path / f"{name}.dcm", np.eye(8).tolist(), ImageType=kind, **attributes)


@pytest.mark.parametrize(
    ("terms", "kind"),
    [
        ("", ""),
        ("PRE_CONTRAST\\\\", ""),
        *((f"{stage}_{angle}", "stereo")
          for stage in ("STEREO", "PREFIRE", "POSTFIRE", "POSTBIOPSY", "POSTMARKER")
          for angle in ("MINUS", "PLUS")),
        ("STEREO_SCOUT", "stereo"),
        ("POSTBIOPSY", "stereo"),
        ("POSTMARKER", "stereo"),
        ("STEREO_PLUS\\\\HIGH_ENERGY", "stereo"),
        ("TOMO_SCOUT\\GENERATED_2D", "stereo"),
        ("POST_CONTRAST\\\\LOW_ENERGY", "low energy"),
        ("POST_CONTRAST\\\\HIGH_ENERGY", "contrast"),
        ("POST_CONTRAST\\ADDITION\\", "contrast"),
        ("TOMOSYNTHESIS\\SUBTRACTION\\", "contrast"),
        ("TOMOSYNTHESIS\\GENERATED_2D", "generated 2D"),
        ("TOMOSYNTHESIS\\GENERATED_2D\\LOW_ENERGY", "generated 2D"),
        ("TOMOSYNTHESIS\\NONE", "slice"),
        ("TOMO_PROJ", "projections"),
    ],
)  # fmt: skip
def test_image_type_gives_the_kind_and_the_title(tmp_path, terms, kind):
    header = read_header(rcc(tmp_path, terms))
    assert (header.kind, header.title) == (kind, f"RCC {kind}".strip())


def test_a_partial_view_names_its_part_but_never_its_free_text(tmp_path):
    codes = [item(CodeMeaning="Lateral"), item(CodeMeaning="Posterior")]
    stated = {"PartialViewCodeSequence": codes, "PartialViewDescription": "Mrs Smith"}
    header = read_header(rcc(tmp_path, PartialView="YES", BreastImplantPresent="YES", **stated))
    assert header.kind is ImageKind.PARTIAL and header.implant
    assert header.notices == ("Partial view (lateral, posterior): not the whole breast",)
    assert not read_header(rcc(tmp_path, PartialView="NO")).kind


@pytest.mark.parametrize(
    ("stated", "born", "age"),
    [
        ("057Y", "19000101", 57),
        ("600M", "", 50),
        ("000Y", "", None),
        ("", "19700616", 49),
        ("", "19700615", 50),
        ("", "00000000", None),
        ("", "20300101", None),
        ("", "18000101", None),
    ],
)
def test_age(tmp_path, stated, born, age):
    path = rcc(tmp_path, PatientAge=stated, PatientBirthDate=born, StudyDate="20200615")
    assert read_header(path).patient_age == age


def test_the_last_real_image_stands_whatever_the_order_of_the_files(tmp_path):
    best_first = [
        ("", "0905"),
        ("", "090000.5"),
        ("POST_CONTRAST\\\\LOW_ENERGY", "0910"),
        ("TOMOSYNTHESIS\\GENERATED_2D", "0915"),
        ("STEREO_SCOUT", "0920"),
    ]
    records = [
        replace(ImageRecord.of_file(rcc(tmp_path, terms, time, AcquisitionTime=time)), id=number)
        for number, (terms, time) in enumerate(best_first)
    ]
    for first in range(4):
        for order in permutations(records[first:]):
            assert Study(order).standard == (records[first],)
            assert Study(order).extras == Study(tuple(records[first:])).extras
    assert Study((records[4],)).view("RCC") is None


@pytest.mark.parametrize(
    ("side", "view", "cosines", "turn"),
    [
        ("R", "CC", [0, 1, 0, 1, 0, 0], Orientation()),
        ("L", "CC", [0, -1, 0, -1, 0, 0], Orientation()),
        ("L", "CC", [0, 1, 0, 1, 0, 0], Orientation(False, True, True)),
        ("R", "MLO", [0, 1, 0, 0.7, 0, -0.714], Orientation()),
        ("L", "MLO", [0, -1, 0, 0.8, 0, 0.6], Orientation(False, False, True)),
        ("R", "CC", [1, 0, 0, 0, -1, 0], Orientation(True, True, False)),
    ],
)
def test_the_plane_alone_turns_an_image(tmp_path, side, view, cosines, turn):
    shared = [item(PlaneOrientationSequence=[item(ImageOrientationPatient=cosines)])]
    stated = {"ImageLaterality": side, "ViewPosition": view}
    header = read_header(rcc(tmp_path, SharedFunctionalGroupsSequence=shared, **stated))
    assert (header.orientation, header.oriented) == (turn, True)


@pytest.mark.parametrize(
    ("top", "window"), [(65535, 65536), (65535, 4096), (65535, 0), (4095, 4096), (4095, 0)]
)
@pytest.mark.parametrize("photometric", ["MONOCHROME2", "MONOCHROME1"])
def test_jpeg_2000_of_more_bits_than_stated_shows_its_greys(tmp_path, top, window, photometric):
    pixels = np.tile(np.rint(np.array([0, 0.25, 0.5, 1]) * top).astype(np.uint16), (40, 10))
    voi = {"WindowCenter": window / 2, "WindowWidth": window} if window else {}
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a.dcm", pixels >> 4, photometric, **voi))
    stream = imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", bitspersample=16, level=0)
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.add_new("PixelData", "OB", encaps.encapsulate([bytes(stream)]))
    dataset.save_as(tmp_path / "a.dcm")
    greys = np.array([0, 64, 128, 255])
    expected = greys if photometric == "MONOCHROME2" else 255 - greys
    assert render(read_mammogram(tmp_path / "a.dcm"))[0, :4] == pytest.approx(expected, abs=1)


def test_a_later_capture_slab_or_named_2d_image_displaces_nothing(tmp_path):
    def standing(*paths):
        records = [replace(ImageRecord.of_file(p), id=n) for n, p in enumerate(paths)]
        return Study(tuple(records)).view("RCC").path

    early = {"AcquisitionTime": "0900", "ViewPosition": "CC"}
    late, mg = (
        early | {"AcquisitionTime": "0910"},
        uid.DigitalMammographyXRayImageStorageForPresentation,
    )
    real = rcc(tmp_path, SOPClassUID=mg, **early)
    capture = rcc(tmp_path, name="b", SOPClassUID=uid.SecondaryCaptureImageStorage, **late)
    named = rcc(tmp_path, name="c", SOPClassUID=mg, SeriesDescription="R CC C-View", **late)
    thin = write_stack(tmp_path / "d", [0, 1], ImageType="DERIVED\\PRIMARY\\VOLUME\\NONE", **early)
    slab = write_stack(tmp_path / "e", [0, 5], ImageType="DERIVED\\PRIMARY\\VOLUME\\MEAN", **late)
    assert standing(real, capture, named) == real and standing(capture) == capture
    assert standing(thin, slab) == thin and read_header(slab).notices == ("Slabs, not thin slices",)


@pytest.mark.parametrize(
    ("depths", "after"), [([0, 1, 5, 6], "2"), ([6, 0, 2], "2"), ([0, 2, 4], ""), ([0, 9], "")]
)
def test_missing_slices_are_named(tmp_path, depths, after):
    expected = (f"SLICES ARE MISSING after frame {after}",) * bool(after)
    assert read_header(write_stack(tmp_path / "a", depths)).notices == expected
    assert open_image(write_slices(tmp_path / "s", depths)[0]).frame().notices == expected
