import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.imaging.greyscale import plain_greyscale
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.reading import preview
from mammoviewer.reading.preview import Scope, Settings

PHANTOM = draw_phantom(lesions=[Lesion("round", 0.5, 0.2, 11)], density=0.1)
TRUTH = Outline.polygon(PHANTOM.rings[0])
ROI = Outline.box(*TRUTH.bounds.grown(25).whole(PHANTOM.image.shape))


def test_tables_give_what_the_same_work_on_every_pixel_gives():
    scope, settings = Scope(PHANTOM.image, ROI), Settings("lh-con", threshold="otsu")
    ours = preview.full_region(scope, preview.fit(scope, settings), settings)
    values = PHANTOM.image.values(ROI.bounds).astype(float)
    enhanced = ((values - values.min()) / np.ptp(values)) ** 2
    above = ndimage.median_filter(enhanced, 3, mode="nearest") > threshold_otsu(
        enhanced, nbins=4096
    )
    labels, _ = ndimage.label(above, np.ones((3, 3)))
    expected = ndimage.binary_fill_holes(labels == np.bincount(labels[above]).argmax())
    assert np.sum(ours != expected) < 0.002 * expected.sum()


def test_the_accepted_outline_is_the_mass_and_can_be_edited():
    scope, settings = Scope(PHANTOM.image, ROI), Settings("lh-xww", threshold="otsu")
    outline = preview.outline(scope, preview.fit(scope, settings), settings)
    ours, truth = outline.mask(PHANTOM.image.shape), TRUTH.mask(PHANTOM.image.shape)
    assert 2 * np.sum(ours & truth) / (ours.sum() + truth.sum()) > 0.9
    assert len(outline.parts[0][0]) < 100


def test_air_takes_no_part_in_the_fit():
    assert Scope(PHANTOM.image).histogram.levels[0] > 0
    air = Scope(PHANTOM.image, Outline.box(780, 10, 820, 50))
    settings = Settings(threshold="otsu")
    with pytest.raises(UserError, match="Nothing lies above"):
        preview.outline(air, preview.fit(air, settings), settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "scope",
    [
        *(
            Scope(
                Mammogram(Header(40, 30), np.full((40, 30), value, np.uint16), plain_greyscale(255))
            )
            for value in (0, 90)
        ),
        Scope(PHANTOM.image, Outline.box(200, 600, 201, 601)),
        Scope(PHANTOM.image, Outline.box(-50, -50, -10, -10)),
    ],
)
def test_flat_tiny_and_empty_scopes_give_no_nan(scope):
    for name, enhancer in ENHANCERS.items():
        for threshold in THRESHOLDS:
            settings = Settings(name, enhancer.optimise(scope.histogram), threshold)
            fitted = preview.fit(scope, settings)
            assert np.isfinite(fitted.curve(np.linspace(0, 1, 9))).all()
            assert fitted.cut is None or np.isfinite(fitted.cut)
            assert preview.full_region(scope, fitted, settings).shape == scope.box.shape
