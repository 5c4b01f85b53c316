"""The Hanman classifier's search over pairs of training cases: exact, and in bounded memory.

With z = (P^e - 1)(P^e' - 1) / (P - 1), the Frank t-norm is E = log_P(1 + z), and each term of
the transform, E exp(-E exp(-E)), lies just above a polynomial in z. As z is a product, that
polynomial summed over the features is a few matrix products for all pairs at once. Only the pairs
that this lower bound cannot rule out need the logarithms and exponentials.
"""

import math
from functools import cache
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor


@torch.inference_mode()
def least_transforms(
    train: np.ndarray,
    weights: np.ndarray,
    test: np.ndarray,
    *,
    base: float = 2.0,
    device: str = "cpu",
    elements: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each test row, the least transform and its two training rows.

    Errors are |weights (train - test)|. No array grows much past `elements`, or past the size of
    `train`. A lone training row is paired with itself.
    """
    if len(train) == 1:
        train, weights = train.repeat(2, axis=0), weights.repeat(2, axis=0)
        return least_transforms(train, weights, test, base=base)[0], np.zeros((len(test), 2), int)
    elements = elements or (1 << 19 if device == "cpu" else 1 << 26)
    known, weight, unknown = (
        torch.tensor(array, dtype=torch.float32, device=device) for array in (train, weights, test)
    )
    log_base, step = math.log(base), max(elements // (len(train) * max(train.shape)), 1)
    results = []
    for start in range(0, len(test), step):
        errors = (known - unknown[start : start + step, None]).mul_(weight).abs_()
        lifted = errors.mul_(log_base).expm1_().div_(math.sqrt(base - 1))
        results.append(_least(lifted, log_base, elements))
    least, pairs = (torch.cat(part).cpu().numpy() for part in zip(*results, strict=True))
    return least, np.column_stack(np.divmod(pairs, len(train)))


@cache
def lower_polynomial(log_base: float, highest: float) -> list[float]:
    """The coefficients of z, z², ... of a lower bound on the transform's term up to `highest`."""
    if highest > 100:  # No polynomial is close over such a range.
        return [0.0]
    z = np.linspace(1e-9, 1, 4096) * highest
    t_norm = np.log1p(z) / log_base
    ratio = t_norm * np.exp(-t_norm * np.exp(-t_norm)) / z
    fit = np.polynomial.Polynomial.fit(z, ratio, 3)
    room = 1e-3 * ratio[0]  # For rounding, and for the curve between the points.
    return (fit - (fit(z) - ratio).max() - room).convert().coef.tolist()


def _least(lifted: Tensor, log_base: float, elements: int) -> tuple[Tensor, Tensor]:
    """`lifted` is test x training row x feature. A pair is numbered first * rows + second."""
    tests, rows, features = lifted.shape
    reach = math.ceil(4 * math.log2(max(float(lifted.max()), 1e-3)))
    polynomial = lower_polynomial(log_base, 2 ** (reach / 2))
    powers = list(accumulate([lifted] * len(polynomial), torch.mul))
    number = torch.arange(rows, device=lifted.device)
    every_test = torch.arange(tests, device=lifted.device)
    least = torch.full((tests,), torch.inf, device=lifted.device)
    pairs = torch.zeros_like(every_test)

    def consider(test: Tensor, first: Tensor, second: Tensor) -> None:
        t_norm = (lifted[test, first] * lifted[test, second]).log1p_().div_(log_base)
        transform = (t_norm * torch.exp(-t_norm * torch.exp(-t_norm))).sum(1)
        least.scatter_reduce_(0, test, transform, "amin")
        winners = transform == least[test]
        test, pair = test[winners], (first * rows + second)[winners]
        # They come in order, so a test's first is its least. `mps` has no `amin` for int64.
        leading = test != torch.cat([test.new_full((1,), -1), test])[:-1]
        pairs[test[leading]] = pair[leading]

    block = max(elements // (tests * rows), 1)
    for top in range(0, rows - 1, block):
        firsts = slice(top, min(top + block, rows - 1))
        bound = torch.where(number[firsts, None] < number[top:], 0.0, torch.inf).repeat(tests, 1, 1)
        for power, coefficient in zip(powers, polynomial, strict=True):
            bound.baddbmm_(power[:, firsts], power[:, top:].mT, alpha=coefficient)
        likeliest = bound.flatten(1).argmin(1)
        consider(every_test, top + likeliest // (rows - top), top + likeliest % (rows - top))
        open_pairs = (bound < least[:, None, None]).nonzero()
        for chunk in open_pairs.split(max(elements // features, 1)):
            consider(chunk[:, 0], top + chunk[:, 1], top + chunk[:, 2])
    return least, pairs
