"""The first stage of the methods that classify a region, and plots that later stages share."""

import numpy as np

from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.grey_clusters import grey_centres, grey_memberships
from mammoviewer.methods.segment.mass import enhance_roi
from mammoviewer.methods.segment.regions import boundary
from mammoviewer.teaching.plots import Chart, ImagePlot, Series, Slide, closed_line, rectangle
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs

MARGIN = Parameter("margin", 0.25, 0.0, 1.0, help="Background on each side, in finding widths.")


def locator(inputs: StageInputs) -> ImagePlot:
    breast = inputs.breast
    return ImagePlot("The breast", breast.values, [rectangle(*breast.around(inputs["margin"]))])


def region_in_words(inputs: StageInputs) -> str:
    if inputs.breast.guessed:
        return "This is the brightest blob. Select or draw a finding to use that instead."
    rows, columns = inputs.breast.around(inputs["margin"]).shape
    return f"The selected finding with its margin: {columns} × {rows} pixels."


def outlined(title: str, values: np.ndarray, mask: np.ndarray) -> ImagePlot:
    return ImagePlot(title, values, [closed_line(boundary(mask) + 0.5)])


def histogram_series(histogram: Histogram, height: float = 1.0) -> Series:
    counts, edges = np.histogram(histogram.levels, 48, weights=histogram.counts)
    tops = counts / max(counts.max(), 1) * height
    return Series("pixels", np.repeat(edges, 2)[1:-1], np.repeat(tops, 2), "grey", "fill")


def cluster_chart(histogram: Histogram, fuzziness: float) -> Chart:
    centres = grey_centres(histogram, 3, fuzziness)
    grey = np.linspace(histogram.levels[0], histogram.levels[-1], 200)
    curves = zip(
        ("dark", "middle", "bright"),
        grey_memberships(grey, centres, fuzziness),
        ("blue", "green", "orange"),
        strict=True,
    )
    series = [Series(name, grey, degree, colour) for name, degree, colour in curves]
    return Chart("Membership curves", "Grey level", [histogram_series(histogram, 0.6), *series])


def _region(inputs: StageInputs) -> Slide:
    values, tissue = inputs.breast.region(inputs["margin"])
    roi = enhance_roi(values, "none", tissue=tissue)
    scaled = roi.histogram.scaled
    pictures = (
        ImagePlot("The region", scaled(values)),
        ImagePlot("After the median", scaled(roi.grey)),
    )
    return Slide([locator(inputs), *pictures], region_in_words(inputs))


REGION = MethodStage(
    "Region",
    "g(x, y) = median of the 3 × 3 pixels round (x, y)",
    "The method sees only a box round the finding, at a fixed scale and with the chest wall on the "
    "left. A median removes single noisy pixels and keeps edges. The margin decides how much "
    "background the later stages must tell from the mass.",
    _region,
    (MARGIN,),
)
