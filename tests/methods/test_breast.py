import cv2
import numpy as np
import pytest

from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.segment.breast import breast_mask, spacing_from_size


@pytest.fixture(scope="module")
def phantom():
    return draw_phantom(shape=(512, 416))


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.mark.parametrize("fog", [0, 0.03, 0.2])
def test_labels_tape_and_scanner_edges_are_left_out(phantom, fog):
    film = fog + (1 - fog) * phantom.image.values()
    film += np.random.default_rng(0).normal(0, fog / 30, film.shape).astype(np.float32)
    film[30:80, 330:390] = film[:, -6:] = 1
    film[250:258, 200:] += 0.3
    mask = breast_mask(film.clip(0, 1))
    assert dice(mask, phantom.breast) > 0.97
    assert not mask[:, 290:].any()


def test_fat_that_a_narrow_window_darkens_is_kept(phantom):
    assert dice(breast_mask(phantom.image.values() ** 3), phantom.breast) > 0.95


def test_an_image_without_air_is_all_breast(phantom):
    assert breast_mask(phantom.image.values()[200:340, 30:170]).all()
    assert breast_mask(np.full((64, 64), 0.5, np.float32)).all()
    assert breast_mask(np.eye(3, dtype=np.float32)).all()


def test_spacing_is_guessed_from_the_breast(phantom):
    assert spacing_from_size(phantom.breast) == pytest.approx(240 / 512, rel=0.15)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("mdb006", (0.66, 0.05)),
        ("mdb042", (0.7, 0.1)),
        ("mdb104", (0.72, 0.1)),
        ("mdb132", (0.65, 0.05)),
    ],
)
def test_real_film_labels_are_left_out(data, name, label):
    image = read_mammogram(data / f"mini-mias/{name}.png")
    x, y = (round(512 * share) for share in label)
    around = np.s_[y - 12 : y + 12, x - 12 : x + 12]
    shining = image.overview[around] > 0.7
    assert shining.any()
    assert not image.breast[around][shining].any()


@pytest.mark.slow
def test_real_masses_lie_inside(data):
    for path in sorted((data / "cbis-ddsm/images").iterdir())[::40]:
        image = read_mammogram(path)
        mass = cv2.imread(str(data / f"cbis-ddsm/masks/{path.stem}.png"), 0) > 0
        assert image.tissue()[mass].mean() > 0.8, path.name
        assert image.breast.mean() < 0.9, path.name
