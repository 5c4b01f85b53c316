"""How import and export grow with the data set, beside a script that only reads and hashes."""

import argparse
import csv
import hashlib
import json
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np

from benchmarks.timing import duration, print_table, timed
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.project.database import Database
from mammoviewer.project.store import Project

FINDINGS = 3


def draw(folder, count):
    """Tiny images, so that the time is the import's own and not the disk's."""
    (folder / "images").mkdir(parents=True)
    pixels = np.zeros((16, 16), np.uint8)
    with (folder / "manifest.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("image", "patient_id", "pathology", "x0", "y0", "x1", "y1"))
        for number in range(count):
            pixels[0, :4] = list(number.to_bytes(4))
            name = f"images/{number}.png"
            (folder / name).write_bytes(imagecodecs.png_encode(pixels))
            table.writerows((name, number // 4, "benign", x, 1, x + 4, 9) for x in range(FINDINGS))
    return folder / "manifest.csv"


def bare(manifest):
    with manifest.open(newline="") as file:
        rows = list(csv.DictReader(file))
    names = {row["image"] for row in rows}
    digests = {n: hashlib.sha256((manifest.parent / n).read_bytes()).hexdigest() for n in names}
    manifest.with_name("bare.json").write_text(json.dumps([rows, digests]))


@contextmanager
def write_locks():
    """Collects for how many seconds each transaction holds the project's write lock."""
    run, times = Database.run, []

    def timing(database, sql, values=()):
        rows = run(database, sql, values)
        if sql == "BEGIN IMMEDIATE":
            times.append(time.perf_counter())
        elif sql in ("COMMIT", "ROLLBACK"):
            times[-1] = time.perf_counter() - times[-1]
        return rows

    Database.run = timing
    try:
        yield times
    finally:
        Database.run = run


def measure(count):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        manifest, project = draw(root / "set", count), root / "set.mvproj"
        with write_locks() as locks:
            first, (_, outcome) = timed(lambda: import_source(manifest, project), 1)
            again, (_, repeat) = timed(lambda: import_source(manifest, project), 1)
        assert (outcome.new_findings, repeat.new_findings) == (FINDINGS * count, 0)
        with Project(project) as opened:
            out, _ = timed(lambda: export(opened, root / "out", ExportOptions("csv")), 1)
        floor, _ = timed(lambda: bare(manifest), 1)
    each = (duration(seconds / count) for seconds in (first, again, out, floor))
    return f"{count:,}", f"{FINDINGS * count:,}", duration(first), duration(max(locks)), *each


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2000, 20_000])
    sizes = parser.parse_args().sizes
    measure(10)  # Loads the libraries.
    each = ("Import", "Importing again", "Export as csv", "Only reading and hashing")
    head = (
        "Images",
        "Findings",
        "Import",
        "Longest write lock",
        *(f"{name}, per image" for name in each),
    )
    print_table(head, map(measure, sizes))


if __name__ == "__main__":
    main()
