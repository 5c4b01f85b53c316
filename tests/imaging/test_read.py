import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps

from mammoviewer.imaging.errors import DicomObject, ImageError
from mammoviewer.imaging.pyramid import Pyramid
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from tests.imaging.files import write_dicom

RAMP = np.random.default_rng(0).integers(0, 4096, (40, 30), np.uint16)


@pytest.mark.parametrize(
    ("pattern", "plain", "count"),
    [("derived/crop_*", "derived/crop_explicit", 7), ("syntax/MR_small*", "syntax/MR_small", 6)],
)
def test_every_lossless_encoding_gives_the_same_values(data, pattern, plain, count):
    expected = pydicom.dcmread(data / f"dicom/{plain}.dcm").pixel_array
    paths = list((data / "dicom").glob(pattern))
    assert len(paths) == count
    for path in paths:
        image = read_mammogram(path)
        assert np.array_equal(image.greyscale.modality[image.pixels], expected), path.name


def test_jpeg_2000_agrees_with_pydicoms_own_decoder(data):
    path = data / "dicom/syntax/RG3_J2KR.dcm"
    assert np.array_equal(read_mammogram(path).pixels, pydicom.dcmread(path).pixel_array)


def test_every_sample_opens_or_is_named_as_an_object(data):
    objects = []
    for path in sorted((data / "dicom").glob("*/*.dcm")):
        try:
            image = read_mammogram(path)
        except DicomObject:
            objects.append(path.stem)
        else:
            assert image.pixels.shape == image.shape
            assert np.isfinite(image.overview).all()
            assert image.colour == ("RGB" in path.name)
    assert len(objects) == 6
    assert all(any(kind in name for kind in ("seg", "sr", "gsps")) for name in objects)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("pixels", [RAMP, RAMP * 16, (RAMP >> 4).astype(np.uint8)])
def test_plain_files_keep_their_bits_under_any_name(tmp_path, suffix, pixels):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), pixels)
    image = read_mammogram((tmp_path / f"a.{suffix}").rename(tmp_path / "no extension ü"))
    assert np.array_equal(image.pixels, pixels)
    assert np.abs(image.values() - RAMP / 4095).max() < 0.005


def test_other_spellings_of_grey(tmp_path):
    grey = (RAMP >> 4).astype(np.uint8)
    for mode in ("RGB", "RGBA", "P", "LA"):
        for suffix in ("png", "tif"):
            Image.fromarray(grey).convert(mode).save(tmp_path / f"{mode}.{suffix}")
    tifffile.imwrite(tmp_path / "white.tif", 255 - grey, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "float.tif", grey / np.float32(255))
    text = " ".join(map(str, grey.ravel()))
    (tmp_path / "text.pgm").write_text(f"P2\n# a comment\n30 40\n255\n{text}\n")
    for path in tmp_path.iterdir():
        image = read_mammogram(path)
        assert np.array_equal(render(image), grey), path.name
        assert not image.colour


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_jpegs_orientation_turns_the_view_and_not_the_pixels(tmp_path, turn):
    exif = Image.Exif()
    exif[0x0112] = turn
    Image.fromarray((RAMP >> 4).astype(np.uint8)).save(tmp_path / "a.jpg", exif=exif)
    image = read_mammogram(tmp_path / "a.jpg")
    assert image.shape == (40, 30)
    assert np.array_equal(render(image), ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")))


def png_claiming(side):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0")) + chunk(b"IEND", b"")
    )


def cut(suffix):
    data = cv2.imencode(suffix, (np.tile(RAMP, (4, 4)) >> 4).astype(np.uint8))[1].tobytes()
    return data[: len(data) * 2 // 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Dear colleague,\n" * 50, "is not a DICOM"),
        (b"P5 60000 60000 255\n\0\0", "too large"),
        (b"P5 8000 8000 65535\n\0\0", "cut off"),
        (png_claiming(60000), "too large"),
        (png_claiming(10000), "too large"),
        *((cut(suffix), "cut off") for suffix in (".png", ".jpg", ".pgm")),
        (cut(".tif"), "cut off"),
        (b"\0" * 128 + b"DICM", "is not a DICOM|cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, capfd, content, cause):
    (tmp_path / "bad.img").write_bytes(content)
    with pytest.raises(ImageError, match=rf"bad\.img: .*({cause})"):
        read_mammogram(tmp_path / "bad.img")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "claim",
    [{"Rows": 65535, "Columns": 65535}, {"Rows": 8000, "Columns": 8000}, {"NumberOfFrames": 10**6}],
)
def test_what_a_header_claims_is_not_allocated(tmp_path, claim):
    path = write_dicom(tmp_path / "a.dcm", RAMP, **claim)
    tracemalloc.start()
    with pytest.raises(ImageError, match=r"too large|cut off"):
        read_mammogram(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("name", ["explicit", "rle", "jpegls", "htj2k", "deflate", "no_preamble"])
@pytest.mark.parametrize("share", [0.002, 0.05, 0.5, 0.99])
def test_a_cut_off_dicom_is_never_shown_in_part(data, tmp_path, name, share):
    content = (data / f"dicom/derived/crop_{name}.dcm").read_bytes()
    (tmp_path / "a").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(ImageError, match="cut off"):
        read_mammogram(tmp_path / "a")


def test_shrinking_keeps_a_speck_wherever_it_lies():
    for x in range(40, 48):
        pixels = np.zeros((101, 99), np.uint16)
        pixels[x, x] = 6400
        level = Pyramid(pixels).level(3)
        assert (level[5, 5], level.sum()) == (100, 100)
