"""Agreement beyond chance, with intervals from resampling patients."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from mammoviewer.imaging.arrays import Floats

RESAMPLES = 2000


@dataclass(frozen=True)
class Kappa:
    """A kappa over `n` items, with its interval."""

    n: int
    value: float | None
    """None where everyone gave one and the same answer throughout."""
    low: float | None = None
    high: float | None = None
    """The 95 % interval. None where resampling cannot give one, as with perfect agreement."""

    def words(self) -> str:
        if self.value is None:
            return f"undefined (n = {self.n})" if self.n else "-"
        interval = "" if self.low is None else f"{self.low:.2f} to {self.high:.2f}; "
        return f"{self.value:.2f} ({interval}n = {self.n})"


def cohen(
    ratings: Sequence[tuple[int, int]],
    categories: int,
    *,
    weighted: bool = False,
    power: int = 2,
    patients: Sequence[Hashable] | None = None,
) -> Kappa:
    """Cohen's kappa of two readers. `weighted` counts a difference by this `power` of it."""
    steps = np.subtract.outer(np.arange(categories), np.arange(categories))
    cost = (np.abs(steps) ** power if weighted else steps != 0).astype(float)

    def statistic(sums: Floats) -> Floats:
        table = sums.reshape(-1, categories, categories)
        by_chance = np.einsum("bi,ij,bj->b", table.sum(axis=2), cost, table.sum(axis=1))
        return 1 - (table * cost).sum(axis=(1, 2)) * table.sum(axis=(1, 2)) / by_chance

    cells = [first * categories + second for first, second in ratings]
    return _estimate(np.eye(categories**2)[cells], statistic, patients)


def fleiss(
    ratings: Sequence[Sequence[int]], categories: int, *, patients: Sequence[Hashable] | None = None
) -> Kappa:
    """Fleiss's kappa. Each item has two ratings or more, not necessarily the same number."""
    counts = np.array([np.bincount(item, minlength=categories) for item in ratings], float)
    counts = counts.reshape(-1, categories)
    raters = counts.sum(axis=1, keepdims=True)
    agreeing = (counts * (counts - 1) / (raters * (raters - 1))).sum(axis=1)

    def statistic(sums: Floats) -> Floats:
        items = sums[:, 1:].sum(axis=1)
        by_chance = ((sums[:, 1:] / items[:, None]) ** 2).sum(axis=1)
        return np.where(by_chance < 1, (sums[:, 0] / items - by_chance) / (1 - by_chance), np.nan)

    return _estimate(np.column_stack([agreeing, counts / raters]), statistic, patients)


def _estimate(
    items: Floats, statistic: Callable[[Floats], Floats], patients: Sequence[Hashable] | None
) -> Kappa:
    """`statistic` takes rows of summed items. A patient's items are resampled together."""
    if not len(items):
        return Kappa(0, None)
    numbers: dict[Hashable, int] = {}
    owners = [numbers.setdefault(p, len(numbers)) for p in patients or range(len(items))]
    sums = np.zeros((len(numbers), items.shape[1]))
    np.add.at(sums, owners, items)
    # Patients with equal sums are one kind, so the cost does not grow with the project.
    kinds, counts = np.unique(sums, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(sums), counts / len(sums), RESAMPLES)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(sums.sum(axis=0, keepdims=True))[0])
        resampled = statistic(draws @ kinds)
    if not np.isfinite(value):
        return Kappa(len(items), None)
    low, high = np.percentile(resampled[np.isfinite(resampled)], (2.5, 97.5)).tolist()
    return Kappa(len(items), value) if high - low < 1e-9 else Kappa(len(items), value, low, high)
