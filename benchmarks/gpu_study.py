"""The result of a study of four 13 MP views on a GPU, beside the CPU of the same machine.

Every breast has a size of its own and each study is timed once, as in a reading session: a repeat
would find the GPU's plans for that size ready. Times run from decoded pixels to the result.
"""

import argparse
import statistics
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.study_speed import phantom_images
from benchmarks.timing import duration, print_table, timed
from mammoviewer.models.device_check import difference, study_work
from mammoviewer.models.devices import Device
from mammoviewer.models.run import Run

WARM_UP = 2


def rescaled(image, factor):
    old = image.header.spacing
    spacing = replace(old, row=old.row * factor, column=old.column * factor)
    return replace(image, header=replace(image.header, spacing=spacing))


def studies(count):
    images, random = phantom_images(), np.random.default_rng(0)
    sizes = random.uniform(0.8, 1.2, (count, 1)) * random.uniform(0.96, 1.04, (count, 4))
    return [study_work(list(map(rescaled, images, factors))) for factors in sizes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--studies", type=int, default=15)
    options = parser.parse_args()
    works, rows, results = studies(WARM_UP + options.studies), [], []
    for name in (options.device, "cpu"):
        run = Run(device=Device(name))
        seconds, found = zip(*(timed(partial(work, run), 1) for work in works), strict=True)
        assert run.device.used == name, run.notes
        results.append([prediction for study in found for prediction in study])
        figures = seconds[0], statistics.median(seconds[WARM_UP:]), max(seconds[WARM_UP:])
        rows.append((name, *map(duration, figures)))
    print_table(("Device", "First study, with loading", "Median", "Slowest"), rows)
    print(f"Largest difference: {max(map(difference, *results)):.0e}")


if __name__ == "__main__":
    main()
