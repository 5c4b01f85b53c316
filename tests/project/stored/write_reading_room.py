"""Write a project of phantoms with an earlier release, and what that release reads back from it.

    git archive ce660cb mammoviewer resources | tar -x -C OLD
    cd OLD && PYTHONPATH=. python .../write_reading_room.py .../format-1-reading-room

Commit 5a2d772 wrote format 2. The imports are those of these two commits.
"""

# isort: skip_file

import json
import lzma
import os
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from mammoviewer.findings.consensus import Rule
from mammoviewer.findings.finding import Finding, Kind, Pathology
from mammoviewer.findings.outline import Outline
from mammoviewer.findings.prediction import Prediction
from mammoviewer.findings.reading import Edit, Reader, Summary
from mammoviewer.project.predictions import StoredPrediction, predictions_of, store_prediction
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query
from mammoviewer.workflows import quiz
from mammoviewer.workflows.curation.settling import accept_all, propose_all
from mammoviewer.workflows.demo import add_demo
from mammoviewer.workflows.hanging import case_of
from mammoviewer.workflows.report.facts import gather
from mammoviewer.workflows.report.model import Reports

ANN, BOB = Reader("ann", "Ann"), Reader("bob", "Bob")
RENAMED = {5: str.upper, 6: str.upper, 7: str.upper, 8: str.upper, 9: str.lower, 10: str.lower}
"""Patient 1's earlier study, and half of patient 2's study, which these releases split in two."""


def read(project, image_id, reader, *findings, **summary):
    summary = Summary(clear=not findings, finished=True, **summary)
    project.readings.apply(
        project.readings.get(image_id, reader), Edit("Read", findings, summary=summary)
    )


def reports_on(project, image_id, reader):
    return Reports(project, case_of(project, project.images.get(image_id)).current, reader)


def sign(project, image_id, reader):
    reports = reports_on(project, image_id, reader)
    reports.enter({"assessment": "4B", "impression": f"Größer, image {image_id}"})
    study = [(record, project.readings.get(record.id, reader)) for record in reports.images]
    reports.finish(gather(project.path, study), f"Dr {reader.name}")


def fill(project):
    for image_id, spelled in RENAMED.items():
        record = project.images.get(image_id)
        header = replace(record.header, patient_name=spelled(record.header.patient_name))
        project.images.update(replace(record, header=header))
    mass = Finding(Outline.polygon([(40, 40), (70.5, 42), (60, 75)]), Kind.MASS, id="mass")
    read(project, 1, ANN, mass)
    mass = replace(mass, pathology=Pathology.MALIGNANT, descriptors={"shape": "irregular"})
    read(project, 1, ANN, mass, density="b", assessment="4B")
    read(project, 1, BOB, Finding(Outline.ellipse(40, 40, 70, 75), Kind.MASS))
    for reader in (ANN, BOB):
        read(project, 2, reader)
    accept_all(project.path, propose_all(project.path, Rule.MAJORITY, disputed=True), "Cem")
    on_mass = Prediction("net", "malignancy", 0.8125)
    store_prediction(project, StoredPrediction(1, on_mass, mass.id, mass.outline))
    store_prediction(project, StoredPrediction(3, Prediction("net", "abnormality", 0.25)))
    sign(project, 1, ANN)
    reports_on(project, 1, ANN).add_addendum("Bob", "Biopsy: carcinoma.", "6")
    reports_on(project, 9, ANN).enter({"indication": "A draft on the other half"})
    sign(project, 11, ANN)
    attempt = quiz.start(project, "Lea", project.readers.named("Phantom truth"), 2, seed=1)
    for image_id in attempt.cases[0]:
        read(project, image_id, attempt.learner, assessment="2")


def read_back(project):
    listing = Listing(project, Query(model="net"))
    readings = [r for image in project.images.all() for r in project.readings.of_image(image.id)]
    return {
        "readings": [
            [r.image_id, r.reader.name, asdict(r.summary), [f.to_json() for f in r.findings]]
            for r in readings
        ],
        "history": [
            [[v.time, v.author, v.action] for v in project.history.of(r)] for r in readings
        ],
        "scores": [row.score for row in listing.rows(listing.ids.tolist())],
        "results": [[s.prediction.score for s in predictions_of(project, i)] for i in (1, 3)],
        "reports": [asdict(reports_on(project, i, ANN).get()) for i in (1, 11)],
        "quizzes": [quiz.result(project, each).figures() for each in quiz.attempts(project)],
    }


with tempfile.TemporaryDirectory() as folder:
    os.environ["MAMMOVIEWER_HOME"] = folder
    path = Path(folder, "room.mvproj")
    add_demo(path, shape=(160, 130))
    with Project(path) as project:
        fill(project)
        expected = json.dumps(read_back(project)).encode()
    Path(sys.argv[1] + ".sqlite.xz").write_bytes(lzma.compress(path.read_bytes()))
    Path(sys.argv[1] + ".json.xz").write_bytes(lzma.compress(expected))
