from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.greyscale import plain_greyscale
from mammoviewer.imaging.header import Header, Orientation, Spacing, SpacingBasis
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.crop import breast_box, crop, sampled


@pytest.mark.parametrize("shape", [(9, 13), (40, 50), (300, 200)])
def test_a_ramp_is_sampled_at_the_exact_places(shape):
    y, x = np.mgrid[:400, :400]
    image = Mammogram(
        Header(400, 400), (100 * x + 30 * y).astype(np.uint16), plain_greyscale(65535)
    )
    box = Box(100.3, 120.7, 260.1, 290.2)
    y, x = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))
    expected = 100 * (box.x0 + x * box.width - 0.5) + 30 * (box.y0 + y * box.height - 0.5)
    assert sampled(image, box, shape) * 65535 == pytest.approx(expected, abs=25)


@pytest.mark.parametrize("turn", [Orientation(*each) for each in product((False, True), repeat=3)])
def test_however_an_image_is_stored_a_model_sees_the_same_and_points_back_right(unseen, turn):
    def stored(array):
        array = replace(turn, transpose=False).apply(array)
        return np.ascontiguousarray(array.T if turn.transpose else array)

    pixels, mass = stored(unseen.image.pixels), Outline.polygon(unseen.rings[0])
    header = replace(
        unseen.image.header, rows=pixels.shape[0], columns=pixels.shape[1], orientation=turn
    )
    image = replace(unseen.image, header=header, pixels=pixels)
    upright, turned = (crop(each, breast_box(each), 1.0) for each in (unseen.image, image))
    assert np.abs(turned.values - upright.values).mean() < 0.005
    truth = stored(mass.mask(unseen.image.shape))
    traced = turned.traced(upright.mask(mass))
    assert (traced.mask(image.shape) & truth).sum() > 0.93 * truth.sum()
    assert (turned.mask(traced) != upright.mask(mass)).sum() < 0.1 * upright.mask(mass).sum()
    centre = np.argwhere(upright.mask(mass)).mean(0)[None, ::-1] + 0.5
    assert turned.points(centre)[0] == pytest.approx(
        np.argwhere(truth).mean(0)[::-1] + 0.5, abs=1.5
    )


def test_oblong_pixels_become_square(unseen):
    header = replace(unseen.image.header, spacing=Spacing(0.2, 0.4, SpacingBasis.STATED))
    assert crop(replace(unseen.image, header=header), Box(0, 0, 100, 100), 0.4).values.shape == (
        50,
        100,
    )
