from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.read import read_mammogram
from tests.imaging.files import write_dicom
from tests.imaging.lettering import burned, film, ink

FILM = film()


@pytest.fixture
def read(tmp_path):
    def saved_and_read(pixels, name="a.png"):
        Image.fromarray(pixels).save(tmp_path / name)
        return read_mammogram(tmp_path / name)

    return saved_and_read


@pytest.mark.parametrize(
    ("x", "y", "level", "style"),
    [
        pytest.param(400, 500, 255, {}, id="across the skin"),
        pytest.param(150, 560, 255, {}, id="on the breast"),
        pytest.param(5, 60, 255, {"size": 12}, id="small, on the muscle"),
        pytest.param(150, 560, 0, {"font": "opencv"}, id="dark"),
        pytest.param(200, 420, 255, {"turns": 1}, id="turned"),
        pytest.param(150, 560, 255, {"mirrored": True, "text": "Okafor, Ada"}, id="mirrored"),
        pytest.param(40, 560, 255, {"size": 80}, id="large"),
    ],
)
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_text_is_blanked_wherever_it_lies_and_the_rest_stays(read, name, x, y, level, style):
    letters = ink(FILM.shape, x, y, **style)
    kept = read(burned(FILM, letters, level), name).text_free()
    assert not kept[letters].any()
    assert kept[FILM > 60].mean() > 0.75


def test_text_on_a_plate_goes_from_a_picture_with_no_air(read):
    crop = FILM[450:750, :300].copy()
    assert read(crop).text_free().all()
    crop[95:125, 40:220] = 255
    letters = ink(crop.shape, 50, 102)
    assert not read(burned(crop, letters, 0)).text_free()[letters].any()


@pytest.mark.slow
def test_text_too_fine_for_the_overview_goes_from_monochrome1(tmp_path):
    pixels = draw_phantom(shape=(3072, 2048)).image.pixels
    letters = ink(pixels.shape, 500, 1700, size=13)
    file = write_dicom(tmp_path / "a.dcm", 4095 - burned(pixels, letters, 4095), "MONOCHROME1")
    assert not read_mammogram(file).text_free()[letters].any()


@pytest.mark.slow
def test_text_that_only_another_window_shows_goes(tmp_path):
    pixels, letters = draw_phantom().image.pixels, ink(FILM.shape, 150, 560)
    marked = burned(pixels, letters, 4095)
    image = read_mammogram(
        write_dicom(tmp_path / "a.dcm", marked, WindowCenter=400, WindowWidth=800)
    )
    assert image.values()[555:580, 145:300].min() == 1
    assert not image.text_free()[letters].any()


@pytest.mark.slow
def test_calcifications_masses_and_clips_are_no_text():
    lesions = [Lesion("calcifications"), Lesion("spiculated", 0.4, 0.4), Lesion("round", 0.4, -0.4)]
    phantom = draw_phantom(lesions=lesions)
    pixels = phantom.image.pixels.copy()
    pixels[500:503, 60:78] = pixels[520:536, 90:93] = 4095
    assert replace(phantom.image, pixels=pixels).text_free()[phantom.breast].mean() > 0.999


def test_noise_is_no_text(read):
    assert read(np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)).text_free().all()


@pytest.mark.slow
@pytest.mark.parametrize("shrunk", [1, 2])
def test_both_breasts_of_a_pair_are_kept(read, shrunk):
    other = np.zeros_like(FILM)
    small = film(side="R", seed=1)[::shrunk, ::shrunk]
    other[: len(small), -small.shape[1] :] = small
    pair = np.hstack([FILM, other])
    letters = ink(pair.shape, 760, 900)
    kept = read(burned(pair, letters)).text_free()
    assert kept[pair > 30].all() and not kept[letters].any()


@pytest.mark.slow
def test_real_tissue_is_kept_and_a_real_label_on_the_breast_goes(data):
    for name in ("dicom/mg/ge_essential_rmlo.dcm", "inbreast/20587054.png", "mini-mias/mdb209.png"):
        assert not read_mammogram(data / name).blanking.lettering.any(), name
    kept = read_mammogram(data / "mini-mias/mdb274.png").text_free()
    assert not kept[220:258, 585:650].any() and kept[300:600, 100:600].all()
    assert not kept[:, 800:].any()


def test_a_date_stamp_is_no_second_breast(data):
    image = read_mammogram(data / "cbis-ddsm/images/P_00126_RIGHT_CC.jpg")
    kept = image.text_free_mask.view(np.uint8)
    assert cv2.connectedComponents(kept)[0] == 2 and not image.blanking.lettering.any()
