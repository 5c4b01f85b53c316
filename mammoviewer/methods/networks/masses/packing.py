"""Weights as small integers, at a quarter of their size."""

from collections.abc import Mapping

import numpy as np

_STEP = ".step"
_SMALLEST_PACKED = 2048


def pack(weights: Mapping[str, np.ndarray], levels_per_sigma: float = 24) -> dict[str, np.ndarray]:
    """Round each row of each large matrix to int8, in steps of a share of the row's spread."""
    packed = {}
    for name, array in weights.items():
        if array.ndim < 2 or array.size < _SMALLEST_PACKED:
            packed[name] = array
            continue
        rows = array.reshape(len(array), -1)
        step = np.maximum(rows.std(axis=1) / levels_per_sigma, np.abs(rows).max(axis=1) / 127)
        step = np.maximum(step, 1e-12).astype(np.float32).reshape(-1, *[1] * (array.ndim - 1))
        packed[name] = np.ascontiguousarray(np.rint(array / step), np.int8)
        packed[name + _STEP] = step
    return packed


def unpack(packed: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: array * packed[name + _STEP] if name + _STEP in packed else array
        for name, array in packed.items()
        if not name.endswith(_STEP)
    }
