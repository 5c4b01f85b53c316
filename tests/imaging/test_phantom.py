import cv2
import numpy as np
import pytest

from mammoviewer.imaging.phantom import FIELD_MM, Lesion, draw_phantom

KINDS = ("round", "spiculated", "calcifications")


def pattern(phantom):
    """The tissue's structure of 2 to 10 mm, in a square that every breast covers."""
    values = phantom.image.values(shape=(240, 195))
    band = cv2.GaussianBlur(values, (0, 0), 1) - cv2.GaussianBlur(values, (0, 0), 4)
    return band[90:150, 30:90].ravel()


def test_the_glands_have_the_power_spectrum_of_a_mammogram():
    """Burgess, Jacobson and Judy, Medical Physics 28:419 (2001), measured an exponent near 3."""
    size, rows, power = 256, 1536, 0
    for seed in range(3):
        image = draw_phantom(view="CC", shape=(rows, 832), density=0.6, seed=seed).image
        part = image.values()[640 : 640 + size, 280 : 280 + size]
        window = np.outer(np.hanning(size), np.hanning(size))
        power += np.abs(np.fft.fft2((part - part.mean()) * window)) ** 2
    per_mm = np.fft.fftfreq(size, FIELD_MM / rows)
    frequency = np.hypot(per_mm, per_mm[:, None])
    band = (frequency > 0.1) & (frequency < 1)
    assert -3.5 < np.polyfit(np.log(frequency[band]), np.log(power[band]), 1)[0] < -2.5


def test_a_seed_gives_the_same_breast_at_any_size_and_another_seed_another():
    small, large, other = (
        pattern(draw_phantom(view="CC", shape=shape, seed=seed))
        for shape, seed in (((240, 195), 1), ((1200, 975), 1), ((240, 195), 2))
    )
    assert np.corrcoef(small, large)[0, 1] > 0.95
    assert abs(np.corrcoef(small, other)[0, 1]) < 0.3


@pytest.mark.parametrize("kind", KINDS)
def test_a_lesion_brightens_its_outline_and_nothing_far_from_it(kind):
    plain = draw_phantom(side="R", shape=(480, 390))
    drawn = draw_phantom(side="R", shape=(480, 390), lesions=[Lesion(kind, 0.5, 0.2, 8)])
    added = drawn.image.values() - plain.image.values()
    inside = cv2.fillPoly(np.zeros((480, 390), "u1"), [drawn.rings[0].astype(np.int32)], 1) > 0
    assert added[inside].max() > 0.2 and added[inside].mean() > 0.03
    y, x = np.nonzero(added)
    assert np.hypot(*(np.column_stack([x, y]) - drawn.rings[0].mean(axis=0)).T).max() < 4 * 16


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (60, 50), (301, 90), (2200, 40)])
@pytest.mark.parametrize("view", ["CC", "MLO"])
def test_any_shape_is_drawn_with_air_as_padding(view, shape):
    phantom = draw_phantom(view=view, shape=shape, lesions=[Lesion(kind) for kind in KINDS])
    assert phantom.image.pixels.shape == phantom.breast.shape == shape
    assert phantom.breast.any() and not phantom.image.pixels[~phantom.breast].any()
