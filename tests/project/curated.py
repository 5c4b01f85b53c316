"""A small project that holds every kind of record, the work that fills it, and how it reads."""

import json
from dataclasses import replace

import numpy as np
from pydicom import dcmread

import mammoviewer as mv
from mammoviewer.curation.review.answers import ReviewAnswer, edit_for, store_verdict
from mammoviewer.curation.review.queue import queue_of
from mammoviewer.curation.review.suggestions import reviewed_reading
from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.prediction import Mark
from mammoviewer.project.landmarks import corrections_of, store_correction
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.remarks import Remark
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import ReviewVerdict
from mammoviewer.project.worklist import Listing, Query, Show
from mammoviewer.reporting.decisions import OpenDraft
from mammoviewer.reporting.facts import drawn_facts
from mammoviewer.reporting.impressions import default_templates
from mammoviewer.reporting.lesions import state_of
from mammoviewer.reporting.signing import sign, take_back
from tests.dicom_objects import DENSITY, cad_finding, cad_report, saved
from tests.imaging.files import write_dicom
from tests.project.own_labels import SCHEME, own, rename
from tests.project.samples import ANN, BOB, box, read
from tests.suggested import detect

STUDIES = (("P1", "20260312"), ("P1", "20240305"), ("P2", "20260402"), ("P3", "20260519"))


def write_images(folder):
    """Each study has the RCC, LCC, RMLO and LMLO, in that order. A breast is a half disc."""
    folder.mkdir(parents=True)
    y, x = np.mgrid[-40:40, :64]
    views = [(*study, side, view) for study in STUDIES for view in ("CC", "MLO") for side in "RL"]
    for number, (patient, date, side, view) in enumerate(views):
        breast = (np.hypot(x, y) < 36) * (1000 + 100 * number)
        yield write_dicom(
            folder / f"{patient}-{date}-{side}{view}.dcm",
            (breast if side == "L" else breast[:, ::-1]).astype(np.uint16),
            PatientID=patient,
            PatientName=f"Garnet^{patient}",
            StudyDate=date,
            StudyInstanceUID=f"1.2.{date}",
            SeriesInstanceUID=f"1.2.{date}.{number}",
            ImageLaterality=side,
            ViewPosition=view,
            ImagerPixelSpacing=[2, 2],
        )


def signed(project, image_id, *recalled):
    """Ann signs the image's study, as normal unless she recalls a side."""
    study = project.readings.of_study(project.studies.of(project.images.get(image_id)), ANN)
    report = Reports(project, study.study.images, ANN).get()
    draft = OpenDraft(study, report, {}, "", default_templates())
    decision = draft.recall(recalled) if recalled else draft.normal()
    return sign(project, decision, drawn_facts(study, {}, {}), "Dr Ann")


def answering(project, verdict):
    """Ann answers the first suggestion. It pauses after each transaction that the window makes."""
    asked = queue_of(project).suggestions()[0]
    answer = ReviewAnswer(asked, verdict, asked.label, asked.mark and asked.mark.ring(1))
    reading = reviewed_reading(project.readings.truth(asked.image_id))
    reading = reading or project.readings.get(asked.image_id, ANN)
    if edit := edit_for(project, answer, reading):
        project.readings.apply(reading, edit, ANN.name)
        yield
    store_verdict(project, answer, ANN.id, ANN.name)
    yield


def make_curated(folder):
    """Study 1 is recalled, 3 was signed and taken back, and 4 is under review."""
    path, files = folder / "curated.mvproj", list(write_images(folder / "images"))
    for file in files:
        mv.import_data(file, path)
    marked = cad_finding(DENSITY, 1, (50, 40), sure=85)
    mv.import_data(saved(cad_report([*map(dcmread, files[:4])], marked), folder / "cad.dcm"), path)
    with Project(path) as project:
        project.labels.put(SCHEME)
        for image_id in (1, 3):
            read(project, image_id, ANN, box(44, 30, 12, lesion="linked"), finished=False)
        cyst = own("cyst", 4, 30, 10, descriptors={"grade": "high"}, note="größer", id="cyst")
        read(project, 6, BOB, cyst, own("nipple", 32, 38, 4))
        rename(project, "cyst", "simple cyst")
        project.remarks.put(6, Remark(BOB, True, "Look again"))
        store_correction(project, 1, ANN.id, Correction(nipple=(29, 41)))
        for record in project.images.all():
            cells = OwnCells({"site": record.header.patient_id, "age": str(50 + record.id // 5)})
            if record.id == 6:
                cells = replace(cells, findings={"cyst": {"depth": "4.5"}})
            project.own_columns.put(record.id, cells)
        signed(project, 1, "R")
        take_back(signed(project, 9))
        for image_id, x in ((13, 50), (14, 14), (15, 50), (16, 14)):
            detect(project, image_id, Mark(x, 40, image_id / 50, radius=6))
        for verdict in (ReviewVerdict.REJECTED, *[ReviewVerdict.ACCEPTED] * 2):
            list(answering(project, verdict))
    return path


def read_back(path):
    """All that a user can see of a project, as JSON, without times, paths and random ids."""
    with Project(path) as project:
        ids = [record.id for record in project.images.all()]
        readings = [reading for i in ids for reading in project.readings.of_image(i)]
        queries = (Query(show=Show.FINDINGS), Query("P2"), Query("größer"), Query("Leeds"))
        found = {
            "readings": [_reading(project, reading) for reading in readings],
            "reports": [_report(project, study) for study in project.studies.all()],
            "classes": [[c.name, c.kind, c.other_names] for c in project.labels.scheme().classes],
            "columns": [[column.name, column.type] for column in project.own_columns.all()],
            "cells": [project.own_columns.of(i).by_column() for i in ids],
            "remarks": [[r.flagged, r.comment] for i in ids for r in project.remarks.of_image(i)],
            "nipples": [c.correction.nipple for i in ids for c in corrections_of(project, i)],
            "marks": [
                [i, stored.prediction.model, mark.x, mark.y, mark.score]
                for i in ids
                for stored in predictions_of(project, i)
                for mark in stored.prediction.marks
            ],
            "queue": [[each.image_id, each.subject] for each in queue_of(project).suggestions()],
            "listed": [Listing(project, query).ids.tolist() for query in queries],
        }
    return json.loads(json.dumps(found))


def _reading(project, reading):
    summary, actions = reading.summary, [each.action for each in project.history.of(reading)]
    findings = [
        [f.class_name, f.outline and f.outline.bounds, f.descriptors, f.note, f.lesion, f.origin]
        for f in reading.findings
    ]
    said = [summary.clear, summary.finished, summary.assessment, summary.saw_model]
    return [reading.image_id, reading.reader.name, reading.round, said, findings, actions]


def _report(project, study):
    report = Reports(project, study.images, ANN).get()
    readings = project.readings.of_study(study, ANN)
    return {
        "images": study.image_ids,
        "status": readings.status(report),
        "entries": report.entries,
        "withdrawn": [each.entries for each in report.withdrawn],
        "fits_readings": report.facts and report.facts.state == state_of(readings),
    }
