"""From a review key to the next painted case among 10,000, with and without decoding ahead."""

import hashlib
import random
from dataclasses import replace
from statistics import median

from benchmarks import gui_harness as gui
from benchmarks.next_study import until_all_painted
from benchmarks.timing import duration, print_table, timed
from mammoviewer.curation.review.queue import queue_of
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.store import Project

IMAGES, ROUNDS = 10_000, 6
KEYS = ("review.accept", "review.reject", "review.skip")
FILES = 2 * ROUNDS * len(KEYS) + 5


def build(folder):
    """Only the least certain images have files, of 3328 x 4096 pixels."""
    rng, image = random.Random(0), gui.large_phantom().image
    with Project(folder / "benchmark.mvproj", create=True) as project, project.transaction():
        for number in range(IMAGES):
            if number < FILES:
                record = ImageRecord.of_file(
                    gui.save(image, folder / f"{number}.dcm", f"P{number}")
                )
            else:
                header = replace(record.header, patient_id=f"P{number}", study_uid=f"1.{number}")
                header = replace(header, instance_uid=f"2.{number}")
                digest = hashlib.sha256(str(number).encode()).hexdigest()
                record = ImageRecord(digest, folder / f"{number}.dcm", 1, 1, header)
            normal = rng.uniform(0.5, 0.6) if number < FILES else rng.uniform(0.6, 1)
            chances = {"normal": normal, "abnormal": 1 - normal}
            said = Prediction("model", "abnormality", 1 - normal, "normal", chances)
            store_prediction(project, StoredPrediction(project.images.add(record).id, said))


def review(app, command, ahead):
    for _ in range(ROUNDS):
        gui.rest(app, 0.8)
        if not ahead:
            app.session.loader.clear()
        yield until_all_painted(app, command)


def measure():
    with gui.scratch_home() as folder:
        build(folder)
        with gui.window(folder) as app:
            yield (
                "Read the whole queue",
                duration(timed(lambda: queue_of(app.session.project), 1)[0]),
                "",
            )
            app.commands["review.start"].trigger()
            for command in KEYS:
                times = (median(review(app, command, ahead)) for ahead in (True, False))
                yield app.commands[command].text(), *map(duration, times)


if __name__ == "__main__":
    print_table(["Step", "Time", "Without decoding ahead"], measure())
