"""The 78 Haralick features against mahotas's 13 in four directions, on the same grey levels."""

import mahotas
import numpy as np

from benchmarks.timing import duration, print_table, timed
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.features.cooccurrence import quantise
from mammoviewer.methods.features.haralick import haralick_features

THEIRS = np.ix_([0, 3, 2, 1], [0, 2, 1, 8, 4, 5, 6, 7, 9, 10, 11, 12])
"""Their directions and columns in our order. They have no difference average."""


def compare(image, levels):
    codes = quantise(image, levels)
    ours, row = timed(lambda: haralick_features(image, levels=levels), 30)
    theirs, table = timed(lambda: mahotas.features.haralick(codes, use_x_minus_y_variance=True), 30)
    difference = np.abs(np.delete(row.reshape(6, 13)[:4], 8, axis=1) - table[THEIRS]).max()
    times = duration(ours), duration(theirs), f"{theirs / ours:.1f}"
    return "{} x {}".format(*image.shape), levels, *times, f"{difference:.0e}"


def main():
    image = draw_phantom(shape=(1024, 1024)).image.values()
    images = image[500:596, 200:296].copy(), image
    print_table(
        ["Image", "Levels", "Ours", "mahotas", "Times faster (target 2)", "Largest difference"],
        [compare(each, levels) for each in images for levels in (32, 256)],
    )


if __name__ == "__main__":
    main()
