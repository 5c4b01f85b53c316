"""Rank-R over a whole image against window by window, and its memory on 13 megapixels."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.timing import duration, print_table, timed
from mammoviewer.imaging.mammogram import resampled
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.methods.networks.channels import ten_channels
from mammoviewer.methods.networks.pixel_classifiers import RankRClassifier
from mammoviewer.methods.networks.sampling import padded, sample_windows

LARGE = (4096, 3328)


def phantom_case():
    """An image, and training samples of three classes from it."""
    lesions = Lesion("calcifications", offset=-0.3), Lesion("spiculated", offset=0.3)
    phantom = draw_phantom(lesions=lesions, shape=(1024, 1024))
    image, labels = phantom.image.values(), np.zeros((1024, 1024), np.uint8)
    for label, ring in enumerate(phantom.rings, 1):
        cv2.fillPoly(labels, [ring.round().astype(np.int32)], label)
    channels = ten_channels(image, phantom.breast)
    return image, sample_windows(channels, labels, phantom.breast, patches=30, clear_patches=30)


@torch.inference_mode()
def window_by_window(model, channels):
    """The network's own forward pass, in batches of one image row."""
    network, side = model.network(), model.window_
    standard = (padded(channels, side) - model.mean_[:, None, None]) / model.deviation_[
        :, None, None
    ]
    views = np.moveaxis(sliding_window_view(standard, (side, side), axis=(1, 2)), 0, 2)
    buffer = np.empty(views.shape[1:], np.float32)
    rows = []
    for row in views:
        buffer[:] = row
        rows.append(network(torch.from_numpy(buffer)).softmax(1).T)
    return torch.stack(rows, 1).numpy()


def large_map(model, image):
    """Run in a fresh process, so that its peak memory is this job's, with Python and torch."""
    image = resampled(image, LARGE)
    filtering, channels = timed(lambda: ten_channels(image), 1)
    mapping, _ = timed(lambda: model.class_map(channels), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return filtering, mapping, peak * (1 if sys.platform == "darwin" else 1024)


def main():
    # Started first: a child inherits its parent's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(int).result()
        image, samples = phantom_case()
        model = RankRClassifier(epochs=3).fit(samples.windows, samples.labels)
        filtering, mapping, peak = pool.submit(large_map, model, image).result()
    channels = ten_channels(image)
    ours, result = timed(lambda: model.class_map(channels))
    theirs, expected = timed(lambda: window_by_window(model, channels), 1)
    times = duration(ours), duration(theirs), f"{theirs / ours:.0f}"
    print_table(
        ["Image", "Ours", "Window by window", "Times faster (target 50)", "Largest difference"],
        [["1024 x 1024", *times, f"{np.abs(result - expected).max():.0e}"]],
    )
    print()
    print_table(
        ["Image", "Ten channels", "Map of every pixel", "Peak memory (target 2 GB)"],
        [["3328 x 4096", duration(filtering), duration(mapping), f"{peak / 1e9:.2f} GB"]],
    )


if __name__ == "__main__":
    main()
