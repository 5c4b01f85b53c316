"""The Hanman transform classifier against a numpy loop over pairs, on 258 training images."""

from itertools import combinations

import numpy as np

from benchmarks.timing import duration, print_table, timed
from mammoviewer.imaging.mammogram import resampled
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.classify.hanman import HanmanClassifier

TRAIN, TEST, LOOPED = 258, 64, 4


def information_rows(count, side):
    """HanmanNet-1R rows of phantoms, with edge strength standing in for a backbone's map."""
    rows = []
    for seed in range(count):
        view = ("CC", "MLO")[seed // 2 % 2]
        phantom = draw_phantom(shape=(128, 128), view=view, density=seed % 7 / 7, seed=seed)
        image = phantom.image.values()
        x, edges = (resampled(a, (side, side)) for a in (image, np.hypot(*np.gradient(image))))
        rows.append(np.append(x * (edges / edges.max() + x), x))
    return np.array(rows)


def looped(train, labels, row):
    """Equations 24 to 27 as written."""
    (values, grey), test = np.hsplit(train, 2), np.hsplit(row, 2)[0]
    least = []
    for label in np.unique(labels):
        errors = np.abs(grey * (np.exp(-values) - np.exp(-test)))[labels == label]
        transforms = []
        for one, other in combinations(errors, 2):
            t_norm = np.log2(1 + (2**one - 1) * (2**other - 1))
            transforms.append((t_norm * np.exp(-t_norm * np.exp(-t_norm))).sum())
        least.append(min(transforms))
    return least


def compare(side):
    rows, labels = information_rows(TRAIN + TEST, side).astype(float), np.arange(TRAIN) % 3 == 0
    train, test = rows[:TRAIN], rows[TRAIN:]
    model = HanmanClassifier(error="exponential", paired=True).fit(train, labels)
    ours, (least, _) = timed(lambda: model.transforms(test))
    theirs, expected = timed(lambda: [looped(train, labels, row) for row in test[:LOOPED]], 2)
    ours, theirs = ours / TEST, theirs / LOOPED
    difference = np.abs(least[:LOOPED] / expected - 1).max()
    times = duration(ours), duration(theirs), f"{theirs / ours:.0f}"
    return f"{side} x {side}", *times, f"{difference:.0e}"


def main():
    print_table(
        ["Map", "Ours, an image", "Loop", "Times faster (target 20)", "Relative difference"],
        [compare(side) for side in (7, 28)],
    )


if __name__ == "__main__":
    main()
