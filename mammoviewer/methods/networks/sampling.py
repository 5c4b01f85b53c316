"""The Rank-R paper's training samples: patches of tissue, and windows round pixels in them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter, resolve

PARAMETERS = (
    Parameter("window", 35, 5, 95, help="TWS: the side of the tensor round a pixel; odd."),
    Parameter("per_class", 40, 1, 5000, help="SPC: samples of each class from a patch."),
    Parameter("patch", 64, 32, 512, help="SPS: the side of a patch."),
    Parameter("step", 1, 1, 32, help="TSS: the spacing of the pixels that can be sampled."),
    Parameter("patches", 2, 1, 100, help="Patches from an image, on its findings if it has any."),
    Parameter("clear_patches", 0, 0, 100, help="Further patches away from the findings."),
)


@dataclass(frozen=True, eq=False)
class Samples:
    """Windows round sampled pixels, with their classes and places."""

    windows: np.ndarray
    """Sample x channel x row x column."""
    labels: np.ndarray
    centres: np.ndarray
    """Column and row."""
    patches: np.ndarray
    """The left and top of each patch."""


def sample_windows(
    channels: np.ndarray, labels: np.ndarray, tissue: np.ndarray, seed: int = 0, **values: int
) -> Samples:
    """Sample windows of each class from patches of an image.

    `labels` holds each pixel's class: 0 where unmarked, and below 0 where it is to be skipped.
    Only patches that are over 90 % tissue count, so an image may give no samples.
    """
    chosen = {name: int(value) for name, value in resolve(PARAMETERS, values).items()}
    window, side, step = chosen["window"], chosen["patch"], chosen["step"]
    if window % 2 == 0:
        raise UserError(f"window is {window}, but must be odd")
    random = np.random.default_rng(seed)
    marked, clear = (random.permutation(each) for each in _patches(labels, tissue, side))
    from_clear = chosen["clear_patches"] + (0 if (labels > 0).any() else chosen["patches"])
    patches = np.vstack([marked[: chosen["patches"]], clear[:from_clear]])
    picked = [np.zeros((0, 2), int)]
    for left, top in patches:
        area = np.s_[top : top + side : step, left : left + side : step]
        usable = np.where(tissue[area], labels[area].astype(int), -1)
        for label in np.unique(usable[usable >= 0]):
            places = random.permutation(np.argwhere(usable == label))[: chosen["per_class"]]
            picked.append(places[:, ::-1] * step + (left, top))
    centres = np.unique(np.vstack(picked), axis=0)
    classes = labels[centres[:, 1], centres[:, 0]].astype(int)
    return Samples(windows_at(channels, centres, window), classes, centres, patches)


def padded(channels: np.ndarray, window: int) -> np.ndarray:
    """With the edge repeated, so that every pixel has a whole window."""
    return np.pad(channels, [(0, 0), *[(window // 2, window // 2)] * 2], mode="edge")


def windows_at(channels: np.ndarray, centres: np.ndarray, window: int) -> np.ndarray:
    """Sample x channel x row x column round each column and row of `centres`."""
    views = sliding_window_view(padded(channels, window), (window, window), axis=(1, 2))
    return np.moveaxis(views, 0, 2)[centres[:, 1], centres[:, 0]]


def _patches(labels: np.ndarray, tissue: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the tissue patches that hold part of a finding, and of those that do not."""
    if min(labels.shape) < side:
        return np.zeros((0, 2), int), np.zeros((0, 2), int)
    stride = side // 2
    tissue_share, finding_share = (
        sliding_window_view(mask, (side, side))[::stride, ::stride].mean((2, 3))
        for mask in (tissue, labels > 0)
    )
    marked, clear = (
        np.argwhere((tissue_share > 0.9) & wanted)[:, ::-1] * stride
        for wanted in (finding_share > 0, finding_share == 0)
    )
    return marked, clear
