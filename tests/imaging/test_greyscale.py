import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from PIL import Image

from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from tests.imaging.files import item, write_dicom
from tests.needs import lacking

FULL = {"WindowCenter": 2048, "WindowWidth": 4096}


def shown(image, **look):
    look = Look(**look)
    return image.greyscale.to_screen(image.greyscale.brightness(look), look.inverted)[image.pixels]


@pytest.fixture
def dcmtk(tmp_path):
    if not shutil.which("dcmj2pnm"):
        lacking("tools", "DCMTK is not installed")

    def rendered(path, *options):
        tool = "dcml2pnm" if "jpegls" in path.name else "dcmj2pnm"
        subprocess.run([tool, "-q", *options, path, tmp_path / "dcmtk.pgm"], check=True)
        return np.asarray(Image.open(tmp_path / "dcmtk.pgm")).astype(int)

    return rendered


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "preset", "options"),
    [
        ("mg/ge_essential_rmlo", 0, ["+Wl", "1"]),
        ("derived/crop_jpegls", 2, ["+Wl", "3"]),
        ("derived/crop_bigendian", 1, ["+Wl", "2"]),
        ("derived/crop_rle", 4, ["+Wi", "2"]),
        ("mg/wg04_MG1_JPLY", 0, ["+Wi", "1"]),
        ("mg/clunie_spacing_calibrated", 0, ["+Wi", "1"]),
        ("syntax/MR_small", 0, ["+Wi", "1"]),
        ("syntax/JPEG-LL", 0, ["+Wm"]),
        ("syntax/JPGExtended", 0, ["+Wm"]),
        ("syntax/image_dfl", 0, []),
    ],
)
def test_real_files_look_as_dcmtk_renders_them(data, dcmtk, name, preset, options):
    path = data / "dicom" / f"{name}.dcm"
    assert np.abs(shown(read_mammogram(path), preset=preset) - dcmtk(path, *options)).max() <= 1


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("function", ["LINEAR", "SIGMOID"])
def test_rescale_window_and_polarity_agree_with_dcmtk(tmp_path, dcmtk, photometric, function):
    pixels = np.arange(-2048, 2048, dtype=np.int16).reshape(64, 64)
    window = {"WindowCenter": -300, "WindowWidth": 1500, "VOILUTFunction": function}
    path = write_dicom(
        tmp_path / "a", pixels, photometric, RescaleSlope=2, RescaleIntercept=-100, **window
    )
    assert np.abs(shown(read_mammogram(path)) - dcmtk(path, "+Wi", "1")).max() <= 1


def test_monochrome1_with_inverse_shape_is_inverted_once(tmp_path):
    path = write_dicom(
        tmp_path / "a", [[0, 4095]], "MONOCHROME1", PresentationLUTShape="INVERSE", **FULL
    )
    assert render(read_mammogram(path)).tolist() == [[255, 0]]


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"WindowCenter": 100, "WindowWidth": 1}, [0, 0, 255, 255]),
        (
            {"WindowCenter": 100, "WindowWidth": 4, "VOILUTFunction": "LINEAR_EXACT"},
            [0, 64, 128, 191],
        ),
        ({"WindowCenter": 100, "WindowWidth": 4}, [0, 85, 170, 255]),
    ],
)
def test_narrow_windows(tmp_path, window, expected):
    path = write_dicom(tmp_path / "a", [[98, 99, 100, 101]], **window)
    assert render(read_mammogram(path)).tolist() == [expected]


@pytest.mark.parametrize("as_words", [True, False])
def test_a_table_clamps_its_input_and_scales_by_its_bits(tmp_path, as_words):
    table = item()
    table.add_new("LUTDescriptor", "US", [3, 10, 10])
    values = [0, 341, 1023]
    table.add_new(
        "LUTData", *(("OW", np.array(values, "<u2").tobytes()) if as_words else ("US", values))
    )
    path = write_dicom(tmp_path / "a", [[0, 10, 11, 12, 4000, 11]], VOILUTSequence=[table])
    assert render(read_mammogram(path)).tolist() == [[0, 0, 85, 255, 255, 85]]


@pytest.mark.parametrize(
    ("photometric", "limits", "pixels"),
    [
        ("MONOCHROME2", (0, 30), [0, 30, 31, 2000]),
        ("MONOCHROME1", (4095, 4065), [4095, 4065, 4064, 2000]),
    ],
)
def test_padding_stays_black_through_window_and_inversion(tmp_path, photometric, limits, pixels):
    padding = {"PixelPaddingValue": limits[0], "PixelPaddingRangeLimit": limits[1]}
    image = read_mammogram(write_dicom(tmp_path / "a", [pixels], photometric, **padding, **FULL))
    assert shown(image, inverted=True)[0, :3].tolist() == [0, 0, 253]
    assert shown(image, shift=-2)[0].tolist() == [0, 0, 255, 255]


@pytest.mark.parametrize("preset", [0, 3])
def test_contrast_moves_smoothly_from_a_stored_curve_and_keeps_its_form(data, preset):
    image = read_mammogram(data / "dicom/derived/crop_explicit.dcm")
    stored = shown(image, preset=preset).astype(int)
    assert 0 < np.abs(shown(image, preset=preset, stretch=0.02) - stored).max() <= 2
    centre, width = 2653, 1800
    sigmoid = 255 / (1 + np.exp(-4 * (image.pixels - float(centre)) / width))
    assert np.abs(shown(image, preset=preset, stretch=1) - sigmoid).max() <= 1.5


def test_detector_data_is_legible_and_flagged(tmp_path):
    phantom = draw_phantom(shape=(256, 208))
    counts = (16000 * np.exp(-4.5 * phantom.image.values() - 1.2 * phantom.breast)).astype(
        np.uint16
    )
    path = write_dicom(
        tmp_path / "a", counts, "MONOCHROME1", 14, PresentationIntentType="FOR PROCESSING"
    )
    image = read_mammogram(path)
    greys = render(image)
    assert image.header.for_processing
    assert greys[~phantom.breast].max() == 0
    assert np.ptp(np.percentile(greys[phantom.breast], (5, 95))) > 140
    assert np.corrcoef(greys[phantom.breast], phantom.image.pixels[phantom.breast])[0, 1] > 0.98


def test_bits_above_the_stored_ones_are_ignored(tmp_path):
    path = write_dicom(tmp_path / "a", [[1, 2]], **FULL)
    dataset = pydicom.dcmread(path)
    dataset.PixelData = np.array([0x8001, 0xF002], "<u2").tobytes()
    dataset.save_as(path)
    assert read_mammogram(path).pixels.tolist() == [[1, 2]]
