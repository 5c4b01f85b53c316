"""Three-cluster fuzzy c-means on an image against scikit-fuzzy, membership maps included."""

import numpy as np
import skfuzzy

from benchmarks.timing import duration, print_table, timed
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.segment.grey_clusters import fuzzy_segment


def compare(image):
    ours, (maps, _) = timed(lambda: fuzzy_segment(image), 20)
    theirs, (centres, memberships, *_) = timed(
        lambda: skfuzzy.cmeans(image.reshape(1, -1), 3, 2, 0.005, 1000, seed=0), 1
    )
    difference = np.abs(memberships[np.argsort(centres[:, 0])] - maps.reshape(3, -1)).max()
    times = duration(ours), duration(theirs), f"{theirs / ours:.0f}"
    return "{} x {}, 12 bits".format(*image.shape), *times, f"{difference:.0e}"


def main():
    print_table(
        ["Image", "Ours", "scikit-fuzzy", "Times faster (target 100)", "Largest difference"],
        [compare(draw_phantom(shape=(side, side)).image.values()) for side in (512, 1024)],
    )


if __name__ == "__main__":
    main()
