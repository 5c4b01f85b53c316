"""Write a project of phantoms with release 0.3.0, and the studies that it reads back from it.

git archive ae8e812 mammoviewer resources | tar -x -C OLD
cd OLD && PYTHONPATH=. python .../write_worklist.py .../format-3-worklist

format-4-worklist is written in the same way by commit 9b94341.
"""

import json
import lzma
import os
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit, Reader, Summary
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.reporting.facts import gather
from mammoviewer.teaching.demo import add_demo

ANN, BOB = Reader("ann", "Ann"), Reader("bob", "Bob")
RENAMED = {1: "Doe Ann M", 5: "DOE ANN"}
"""Patient 1's two studies, which this release takes for two patients'."""


def study_of(project, image_id):
    return project.studies.of(project.images.get(image_id))


def reports_on(project, image_id, reader):
    return Reports(project, study_of(project, image_id).images, reader)


def sign(project, image_id, reader, assessment):
    reports = reports_on(project, image_id, reader)
    reports.enter({"assessment": assessment})
    readings = project.readings.of_study(study_of(project, image_id), reader)
    reports.finish(gather(project, readings), f"Dr {reader.name}")


def fill(project):
    for image_id, name in RENAMED.items():
        for record in study_of(project, image_id).images:
            project.images.update(replace(record, header=replace(record.header, patient_name=name)))
    mass = Finding(Outline.polygon([(40, 40), (70.5, 42), (60, 75)]), Kind.MASS)
    project.readings.apply(project.readings.get(1, ANN), Edit("Draw", (mass,)))
    project.readings.apply(project.readings.get(17, BOB), Edit("Clear", summary=Summary(True)))
    sign(project, 1, ANN, "0")
    reports_on(project, 1, ANN).add_addendum("Ann", "Spot views: it persists.", "4B")
    reports_on(project, 5, ANN).enter({"indication": "A draft on the prior"})
    sign(project, 9, ANN, "1")
    sign(project, 9, BOB, "3")
    reports_on(project, 13, ANN).enter({"assessment": "5"})
    store_prediction(project, StoredPrediction(14, Prediction("net", "abnormality", 0.75)))


def read_back(project):
    def said(study, reader):
        report = Reports(project, study.images, reader).get()
        return [project.readings.of_study(study, reader).status(report), asdict(report)]

    return [
        {"images": study.image_ids, "priors": len(project.studies.priors(study))}
        | {reader.id: said(study, reader) for reader in (ANN, BOB)}
        for study in project.studies.all()
    ]


with tempfile.TemporaryDirectory() as folder:
    os.environ["MAMMOVIEWER_HOME"] = folder
    path = Path(folder, "room.mvproj")
    add_demo(path, shape=(160, 130))
    with Project(path) as project:
        fill(project)
        expected = json.dumps(read_back(project)).encode()
    Path(sys.argv[1] + ".sqlite.xz").write_bytes(lzma.compress(path.read_bytes()))
    Path(sys.argv[1] + ".json.xz").write_bytes(lzma.compress(expected))
