"""What the audit finds in mini-MIAS and CBIS-DDSM as they are, and of copies planted in them."""

import random
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from mammoviewer.curation.audit.disputes import dispute
from mammoviewer.curation.audit.run import audit
from mammoviewer.domain.image import ImageRecord
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.incoming.staged import ImportOptions
from mammoviewer.project.store import Project

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SOURCES = {"mini-MIAS": DATA / "mini-mias", "CBIS-DDSM": DATA / "cbis-ddsm" / "manifest.csv"}
COPIES = 40


def plant_copies(project, rng):
    """Smaller, with another gamma, as JPEG; every second one mirrored."""
    planted = {}
    for number, image in enumerate(rng.sample(project.images.all(), COPIES)):
        values = image.load().values()[:, :: -1 if number % 2 else 1]
        smaller = cv2.resize(values, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
        file = project.path.with_name(f"copy-{number}.jpg")
        greys = (255 * smaller**0.8).astype(np.uint8)
        cv2.imwrite(str(file), greys, [cv2.IMWRITE_JPEG_QUALITY, 70])
        copy = project.images.add(ImageRecord.of_file(file))
        planted[copy.id] = ("mirrored" if number % 2 else "duplicate", image.id)
    return planted


def measure(name, source):
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder, "p.mvproj"), random.Random(0)
        import_source(source, path, ImportOptions())
        with Project(path) as project:
            planted = plant_copies(project, rng)
            audit(project)
            notes = dispute(project)
            problems = project.problems.all()
            own = [problem for problem in problems if problem.image_id not in planted]
            for rule, count in Counter(problem.rule for problem in own).items():
                images = project.images.many(p.image_id for p in own if p.rule == rule)
                yield name, rule, count, ", ".join(i.path.stem for i in images[:5])
            yield name, "the models", "", " ".join(notes)
            found = sum(planted.get(p.image_id) == (p.rule, p.other_id) for p in problems)
            yield name, "planted copies", f"{found} of {COPIES}", ""


if __name__ == "__main__":
    rows = (row for name, source in SOURCES.items() for row in measure(name, source))
    print_table(["Set", "Rule", "Found", "Notes"], rows)
