"""HanmanNets' information sets (doi:10.4236/jmp.2024.157045, equations 6, 7 and 10).

x is the image shrunk to the size of a network's feature maps, and F those maps merged into one.
"""

from collections.abc import Callable

import cv2
import numpy as np

KINDS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "resnet-m": lambda x, merged: merged + x,
    "1r": lambda x, merged: x * (merged + x),
    "1s": lambda x, merged: 1 / (1 + np.exp(-x * (merged + x))),
    "type-2": lambda x, merged: x * merged,
}


def merged_map(maps: np.ndarray) -> np.ndarray:
    """The membership F: the channels' mean, scaled to [0, 1]. It stands in for the paper's."""
    mean = maps.mean(0)
    return (mean - mean.min()) / max(float(np.ptp(mean)), 1e-12)


def shrunk_image(image: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The grey values x: the image at the size of the feature maps."""
    size = (maps.shape[2], maps.shape[1])
    return cv2.resize(np.asarray(image, np.float32), size, interpolation=cv2.INTER_AREA)


def information_map(image: np.ndarray, maps: np.ndarray, kind: str) -> np.ndarray:
    """The information values H, by one of the KINDS."""
    return KINDS[kind](shrunk_image(image, maps), merged_map(maps))


def information_row(image: np.ndarray, maps: np.ndarray, kind: str) -> np.ndarray:
    """The information values, then x: a row for the Hanman classifier with `paired` set."""
    return np.append(information_map(image, maps, kind), shrunk_image(image, maps))
