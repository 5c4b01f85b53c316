"""The first stage of the methods that judge a region, and parts that their later stages share."""

import numpy as np

from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.grey_clusters import grey_centres, grey_memberships
from mammoviewer.methods.segment.mass import enhance_roi
from mammoviewer.methods.segment.regions import boundary
from mammoviewer.teaching.walkthroughs.exhibits import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Chart,
    Picture,
    Scene,
    Series,
    frame,
    ring,
)
from mammoviewer.teaching.walkthroughs.stage import Sitting, Stage

MARGIN = Parameter("margin", 0.25, 0.0, 1.0, help="Background on each side, in finding widths.")


def locator(sitting: Sitting) -> Picture:
    subject = sitting.subject
    return Picture("The breast", subject.values, [frame(*subject.around(sitting["margin"]))])


def region_in_words(sitting: Sitting) -> str:
    if sitting.subject.guessed:
        return "This is the brightest blob. Select or draw a finding to use that instead."
    rows, columns = sitting.subject.around(sitting["margin"]).shape
    return f"The selected finding with its margin: {columns} × {rows} pixels."


def outlined(title: str, values: np.ndarray, mask: np.ndarray) -> Picture:
    return Picture(title, values, [ring(boundary(mask) + 0.5)])


def histogram_series(histogram: Histogram, height: float = 1.0) -> Series:
    counts, edges = np.histogram(histogram.levels, 48, weights=histogram.counts)
    tops = counts / max(counts.max(), 1) * height
    return Series("pixels", np.repeat(edges, 2)[1:-1], np.repeat(tops, 2), GREY, "fill")


def cluster_chart(histogram: Histogram, fuzziness: float) -> Chart:
    centres = grey_centres(histogram, 3, fuzziness)
    grey = np.linspace(histogram.levels[0], histogram.levels[-1], 200)
    curves = zip(
        ("dark", "middle", "bright"),
        grey_memberships(grey, centres, fuzziness),
        (BLUE, GREEN, ORANGE),
        strict=True,
    )
    series = [Series(name, grey, degree, colour) for name, degree, colour in curves]
    return Chart("Membership curves", "Grey level", [histogram_series(histogram, 0.6), *series])


def _region(sitting: Sitting) -> Scene:
    values, tissue = sitting.subject.region(sitting["margin"])
    roi = enhance_roi(values, "none", tissue=tissue)
    scaled = roi.histogram.scaled
    pictures = Picture("The region", scaled(values)), Picture("After the median", scaled(roi.grey))
    return Scene([locator(sitting), *pictures], region_in_words(sitting))


REGION = Stage(
    "Region",
    "g(x, y) = median of the 3 × 3 pixels round (x, y)",
    "The method sees only a box round the finding, at a fixed scale and with the chest wall on the "
    "left. A median removes single noisy pixels and keeps edges. The margin decides how much "
    "background the later stages must tell from the mass.",
    _region,
    (MARGIN,),
)
