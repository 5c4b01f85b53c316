"""`detect` and `predict` on Dask workers, beside the plain run, on copies of INbreast's studies.

The time for an image is taken after the first results, so that starting up is counted apart.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import mammoviewer as mv
from benchmarks.timing import duration, print_table
from mammoviewer.jobs.priority import sleep_while_waiting
from scripts.manifests import manifest

_WARM_ROWS = 16


def write_table(path, rows, count):
    """Each repeat has its box moved, so that no two rows are equal."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "patient", "side", "view", "spacing_mm", "x0", "y0", "x1", "y1"])
        for number in range(count):
            row, repeat = rows[number % len(rows)], number // len(rows)
            cells = (row[name] for name in ("side", "view", "mm_per_px"))
            box = [float(x) + repeat / 10 for x in row["mass_boxes"].split(";")[0].split()]
            writer.writerow([row["path"].resolve(), row["study"], *cells, *box])


def measure(model, table, workers):
    """Seconds until the first answer, seconds for each later one, and this process's share."""
    start, times = time.perf_counter(), []
    for answer in model.predict_all(table, workers=workers):
        assert answer.prediction, answer.reason
        times.append((time.perf_counter(), time.process_time()))
    later = len(times) - _WARM_ROWS
    wall, own = ((b - a) / later for a, b in zip(times[_WARM_ROWS - 1], times[-1], strict=True))
    return (
        duration(times[0][0] - start),
        duration(wall),
        duration(own),
        f"{wall * 1e6 / 3600:.3g} h",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    sleep_while_waiting()
    rows = manifest("INbreast", options.data)
    work = {"fourier-svm": ([r for r in rows if r["mass_boxes"]], 200), "mass-detector": (rows, 40)}

    def lines(table):
        for name, (own, count) in work.items():
            write_table(table, own, count)
            model = mv.load_model(name)
            for workers in (0, 1, options.workers):
                yield f"`{name}`", workers or "None", *measure(model, table, workers)

    header = "First answer", "An image", "Client's processor time an image", "A million images"
    with tempfile.TemporaryDirectory() as folder:
        print_table(("Model", "Workers", *header), lines(Path(folder, "cases.csv")))


if __name__ == "__main__":
    main()
