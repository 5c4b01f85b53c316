import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram
from tests.imaging.files import write_dicom
from tests.imaging.lettering import burned, film, ink

FILM = film(shape=(512, 416))
TWELVE_BITS = draw_phantom(shape=(512, 416)).image.pixels


def read(path, pixels):
    Image.fromarray(pixels).save(path)
    return read_mammogram(path)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize(
    ("pixels", "top"), [(FILM, 255), (TWELVE_BITS, 4095), (TWELVE_BITS, 65535)]
)
def test_a_negative_gives_the_values_of_its_positive(tmp_path, suffix, pixels, top):
    positive = read(tmp_path / f"a.{suffix}", pixels)
    negative = read(tmp_path / f"b.{suffix}", top - pixels)
    assert np.array_equal(negative.values(), positive.values())
    assert not positive.notices and "negative" in negative.notices[0]


def test_a_negative_is_recognised_as_a_jpeg_with_a_name_and_a_black_border(tmp_path):
    pixels = np.pad(255 - burned(FILM, ink(FILM.shape, 270, 20)), 30)
    values = read(tmp_path / "a.jpg", pixels).values()[30:-30, 30:-30]
    assert np.abs(values - FILM / 255).mean() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_a_stated_polarity_is_overruled_only_when_it_is_wrong(tmp_path, photometric):
    for pixels, air_is_low in ((TWELVE_BITS, True), (4095 - TWELVE_BITS, False)):
        image = read_mammogram(write_dicom(tmp_path / "a.dcm", pixels, photometric))
        assert image.negative == (air_is_low == (photometric == "MONOCHROME1"))
        assert image.values() == pytest.approx(TWELVE_BITS / 4095, abs=1e-3)


@pytest.mark.slow
def test_a_tiff_that_wrongly_says_that_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", FILM, photometric="miniswhite")
    assert read_mammogram(tmp_path / "a.tif").values() == pytest.approx(FILM / 255)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_masks_pages_and_white_margins_are_not_negatives(tmp_path, suffix):
    mask = (FILM > 0) * np.uint8(255)
    pictures = {
        "mask": mask,
        "mask of the air": 255 - mask,
        "soft mask": cv2.GaussianBlur(255 - mask, (0, 0), 4),
        "grey label": 255 - mask // 2,
        "white": np.full_like(mask, 255),
        "page": 255 - burned(0 * mask, sum(ink(mask.shape, 9, y) for y in range(9, 480, 20))),
        "white margins": np.pad(FILM, 200, constant_values=255),
        "overexposed": (FILM * 3.0).clip(0, 255).astype(np.uint8),
    }
    for name, pixels in pictures.items():
        assert not read(tmp_path / f"a.{suffix}", pixels).negative, name


@pytest.mark.slow
def test_real_images_are_upright_and_their_negatives_are_recognised(data, tmp_path):
    for pattern in ("mini-mias/*.png", "cbis-ddsm/images/*", "inbreast/*.png", "rsna/*.jpg"):
        for file in sorted(data.glob(pattern))[1:7:2]:
            image = read_mammogram(file)
            negative = read(tmp_path / "a.tif", 255 - image.pixels.astype(np.uint8))
            assert not image.negative and np.array_equal(negative.pixels, image.pixels), file
