"""Thresholds found on a histogram. The foreground is every value at or above the result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.parameters import Parameter, resolve
from mammoviewer.methods.segment.grey_clusters import grey_centres


@dataclass(frozen=True)
class Threshold:
    """A thresholding method and its parameters."""

    name: str
    title: str
    formula: str
    rule: Callable[..., float]
    parameters: tuple[Parameter, ...] = ()
    automatic: bool = True

    def find(self, histogram: Histogram, **values: float) -> float:
        """The threshold level. For a flat histogram it is 0, which keeps everything."""
        checked = resolve(self.parameters, values)
        if self.automatic and histogram.is_flat:
            return 0.0
        return float(self.rule(histogram, **checked))


def class_means(histogram: Histogram) -> tuple[np.ndarray, np.ndarray]:
    """The mean below and the mean above each gap between neighbouring levels."""
    counts, masses = histogram.counts, histogram.counts * histogram.levels
    below = np.cumsum(masses[:-1]) / np.cumsum(counts[:-1])
    above = np.cumsum(masses[:0:-1]) / np.cumsum(counts[:0:-1])
    return below, above[::-1]


def gaps(histogram: Histogram) -> np.ndarray:
    """The midpoints between neighbouring levels, where rounding cannot move a pixel across."""
    return (histogram.levels[:-1] + histogram.levels[1:]) / 2


def global_steps(histogram: Histogram, tolerance: float = 0.0001) -> list[float]:
    """Iterate T <- (mean below T + mean from T up) / 2 from mid-range, and return every T."""
    levels = histogram.levels
    below, above = class_means(histogram)
    steps = [float(levels[0] + levels[-1]) / 2]
    for _ in range(1000):
        gap = min(max(int(levels.searchsorted(steps[-1])) - 1, 0), len(below) - 1)
        steps.append(float(below[gap] + above[gap]) / 2)
        if abs(steps[-1] - steps[-2]) <= tolerance:
            break
    return steps


def between_class_variance(histogram: Histogram) -> np.ndarray:
    """Otsu's criterion at each of the `gaps`."""
    below, above = class_means(histogram)
    share = np.cumsum(histogram.shares[:-1])
    return share * (1 - share) * (above - below) ** 2


def ultrafuzziness(histogram: Histogram, alpha: float = 2.0, beta: float = 2.0) -> np.ndarray:
    """Tizhoosh's ultrafuzziness, mean(mu^0.25 - mu^4), with mu's peak T at each level.

    mu is ((g - gmin) / (T - gmin))^alpha up to T and ((gmax - g) / (gmax - T))^beta above. Its
    powers factor into a part in g and a part in T, so running sums give every T in one pass.
    """
    x, shares = histogram.scaled(histogram.levels), histogram.shares

    def flank(distance: np.ndarray, weights: np.ndarray, exponent: float) -> np.ndarray:
        upper = distance ** (exponent / 4)
        lower = np.square(np.square(np.square(np.square(upper))))
        upper_sum, lower_sum = (
            np.cumsum(weights * power) / np.maximum(power, 1e-300) for power in (upper, lower)
        )
        return upper_sum - lower_sum

    # The level at T has mu = 1 and adds nothing, so both flanks may hold it.
    return flank(x, shares, alpha) + flank(1 - x[::-1], shares[::-1], beta)[::-1]


def _type_2(histogram: Histogram, alpha: float, beta: float) -> float:
    criterion = ultrafuzziness(histogram, alpha, beta)
    return gaps(histogram)[criterion[1:].argmax()]


def _brightest_cluster(histogram: Histogram, fuzziness: float) -> float:
    return grey_centres(histogram.coarse(256), 3, fuzziness, tolerance=1e-5)[1:].mean()


THRESHOLDS: dict[str, Threshold] = {
    threshold.name: threshold
    for threshold in (
        Threshold(
            "global",
            "Global",
            "T ← (mean below T + mean above T) / 2, until it moves by less than λ",
            lambda histogram, tolerance: global_steps(histogram, tolerance)[-1],
            (Parameter("tolerance", 0.0001, 0.0, 0.05, help="Stops at a move this small."),),
        ),
        Threshold(
            "otsu",
            "Best split (Otsu)",
            "T maximises w₀ w₁ (m₁ − m₀)², the variance between the two classes",
            lambda histogram: gaps(histogram)[between_class_variance(histogram).argmax()],
        ),
        Threshold(
            "type-2",
            "Type-2 fuzzy",
            "T maximises the ultrafuzziness, mean(μ^¼ − μ⁴), where μ peaks at T",
            _type_2,
            (
                Parameter("alpha", 2.0, 0.5, 4.0, help="How steeply membership rises to T."),
                Parameter("beta", 2.0, 0.5, 4.0, help="How steeply membership falls after T."),
            ),
        ),
        Threshold(
            "fcm",
            "Fuzzy c-means",
            "Three fuzzy clusters of grey level; T lies midway between the two brightest centres",
            _brightest_cluster,
            (Parameter("fuzziness", 2.0, 1.2, 4.0, help="Higher lets clusters overlap more."),),
        ),
        Threshold(
            "manual",
            "Manual",
            "T is the level that you set",
            lambda histogram, level: level,
            (Parameter("level", 0.5, 0.0, 1.0, help="The darkest value that is kept."),),
            automatic=False,
        ),
    )
}
