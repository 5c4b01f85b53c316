"""Opening, filtering and editing a project of 100,000 images, beside one of 10,000.

A study has four images, and every fifth is a prior. The person has signed half of them.
A truth file gives every image two findings, and a person gives half of the images two more.
Every image has four own columns.
The images are records only, so "import" is what the store adds to the reading of each file.
"""

import argparse
import hashlib
import random
import statistics
import string
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.gui_harness import rest, scratch_home, window
from benchmarks.timing import duration, print_table
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import CellFilter, ColumnType, OwnCells, OwnColumn
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Summary
from mammoviewer.domain.report import Facts
from mammoviewer.domain.visibility import Visibility
from mammoviewer.gui.panels.cases.filters import Filters
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.imaging.header import Header
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.problems import Problem
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import StudyOrder, StudyShow, WorklistQuery
from mammoviewer.project.worklist import Listing, Order, Query, Show
from mammoviewer.reading.hanging import Hanging

TRUTH, PERSON = Reader("truth", "Truth", Role.TRUTH), Reader("person", "Reader A")
FACTS = Facts({}, "5", "", (), (), (), False, True, "")
SITE, DOSE = OwnColumn("site"), OwnColumn("dose", ColumnType.NUMBER)
ACCESSION = OwnColumn("accession")
PAGE = 50
STUDY_PAGE = 16
ROUNDS = 60
ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def finding(rng, x, like=None):
    return Finding(
        Outline.polygon((CIRCLE * rng.uniform(60, 90) + (x, 1500)).round(1)),
        like.kind if like else rng.choice([Kind.MASS, Kind.CALCIFICATION, Kind.ASYMMETRY]),
        like.pathology if like and rng.random() < 0.9 else rng.choice(list(Pathology)),
        descriptors={"margin": rng.choice(["circumscribed", "spiculated", "obscured"])},
    )


def study_header(number):
    prior = number % 5 == 4
    patient, rng = number - prior, random.Random(number - prior)
    year = rng.randint(2020, 2025) - 2 * prior
    return Header(
        4096,
        3328,
        patient_id=f"P{patient:06}",
        patient_name=" ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in "12"),
        patient_age=rng.randint(40, 75) - 2 * prior,
        study_uid=f"1.{number}",
        study_date=f"{year}-{rng.randint(1, 12):02}-15",
    )


def own_cells(number):
    rng = random.Random(number)
    return OwnCells(
        {
            "site": rng.choice(["Leeds", "York"]),
            "dose": f"{rng.uniform(0, 4):.4f}",
            "accession": f"A{number // 4:08}",
            "implant": rng.choice(["yes", "no"]),
        }
    )


def build(path, count):
    """The person has read the first half, so the unread images all lie at the far end."""
    rng = random.Random(0)
    with Project(path, create=True) as project, project.transaction():
        for number in range(count):
            side, view = "RL"[number % 2], ("CC", "MLO")[number // 2 % 2]
            header = replace(study_header(number // 4), side=side, view=view)
            patient = header.patient_id
            digest = hashlib.sha256(str(number).encode()).hexdigest()
            file = Path(f"/scans/{patient}_{side}{view}.dcm")
            image = project.images.add(ImageRecord(digest, file, 1, 1, header))
            project.own_columns.put(image.id, own_cells(number))
            truths = (finding(rng, 500), finding(rng, 1500))
            project.readings.apply(Reading(image.id, TRUTH), Edit("Import", truths))
            if number < count / 2:
                marks = (finding(rng, 510, truths[0]), finding(rng, 1510, truths[1]))
                edit = Edit("Import", marks, summary=Summary(finished=True))
                project.readings.apply(Reading(image.id, PERSON), edit)
                if number % 4 == 3:
                    reports = Reports(
                        project, project.images.many(range(image.id - 3, image.id + 1)), PERSON
                    )
                    reports.enter({"assessment": rng.choice("01111122234")})
                    reports.finish(FACTS, PERSON.name)
            if number % 100 == 0:
                project.problems.add(Problem(image.id, "air", "Lies in air"))
            said = Prediction("model", "malignancy", rng.random())
            about = truths[0].id, truths[0].outline
            store_prediction(project, StoredPrediction(image.id, said, *about))


def first_page(project, query, blind=None):
    listing = Listing(project, query, blind and Visibility(blind, blind=True))
    return listing.rows(listing.ids[:PAGE].tolist()), listing.tally(query.reader)


def opening(project, rng):
    with Project(project.path) as fresh:
        first_page(fresh, Query())
        fresh.readings.get(1, PERSON)


def editing(project, rng):
    reading = project.readings.get(rng.randint(1, project.database.value(LAST)), PERSON)
    project.readings.apply(reading, Edit("Draw", (finding(rng, 2500),)))


def filtering(blind=None, **fields):
    return lambda project, rng: first_page(project, Query(**fields), blind)


def by_study(**fields):
    def work(project, rng):
        listing = StudyListing(project, WorklistQuery(PERSON, **fields))
        return listing.rows(listing.ids[:STUDY_PAGE].tolist()), listing.image_ids(), listing.tally()

    return work


def plain_sql(project, rng):
    """The peer: the same question as a query on the tables, counted and cut to a page."""
    where = (
        "FROM images WHERE id IN (SELECT image_id FROM readings JOIN findings ON reading_id ="
        " readings.id WHERE kind = 'mass' AND pathology = 'malignant')"
    )
    project.database.value(f"SELECT count(*) {where}")
    project.images.many(i for (i,) in project.database.run(f"SELECT id {where} LIMIT {PAGE}"))


def hanging(project, rng):
    Hanging.of(project, project.images.get(rng.randint(1, project.database.value(LAST))))


def all_studies(project, rng):
    project.studies.all()


LAST = "SELECT max(id) FROM images"
WORK = {
    "Open, and list the first page": opening,
    "Store an edit": editing,
    "Find an image's study and priors": hanging,
    "Load every study with its images": all_studies,
    "Filter: unread by one reader": filtering(reader=PERSON, show=Show.UNREAD),
    "Filter: malignant masses": filtering(kind=Kind.MASS, pathology=Pathology.MALIGNANT),
    "The same as plain SQL, for comparison": plain_sql,
    "The same, blind": filtering(PERSON, kind=Kind.MASS, pathology=Pathology.MALIGNANT),
    "Filter: audit flag": filtering(audited=True),
    "Filter: readers disagree, worst first": filtering(disagreeing=True, order=Order.DISAGREEMENT),
    "Filter: score from 0.9, highest first": filtering(
        model="model", least_score=0.9, order=Order.SCORE
    ),
    "Sort all by score": filtering(model="model", order=Order.SCORE),
    "Sort all by pathology": filtering(order=Order.PATHOLOGY),
    "Search: a hundred patients": filtering(text="P0012"),
    "Search: a word that half the images have": filtering(text="spiculated"),
    "Own column: a value that half the images have": filtering(
        cells=(CellFilter(SITE, "=", "York"),)
    ),
    "Own column: a range of numbers": filtering(
        cells=(CellFilter(DOSE, ">=", "1"), CellFilter(DOSE, "<=", "2"))
    ),
    "Own column: empty": filtering(cells=(CellFilter(SITE, "=", ""),)),
    "Own column: sort by a number": filtering(sort_column=DOSE),
    "Own column: sort by text": filtering(sort_column=ACCESSION),
    "Own column: search for a word that half the images have": filtering(text="Leeds"),
    "Studies: all, with priors folded": by_study(),
    "Studies: unread": by_study(show=StudyShow.UNREAD),
    "Studies: recalled in one year": by_study(
        show=StudyShow.RECALLED, since="2024-01-01", until="2024-12-31"
    ),
    "Studies: with a malignant mass": by_study(
        images=Query(kind=Kind.MASS, pathology=Pathology.MALIGNANT)
    ),
    "Studies: sort by an own column": by_study(sort_column=DOSE),
    "Studies: sort by patient": by_study(order=StudyOrder.PATIENT),
    "Studies: sort by date": by_study(order=StudyOrder.DATE),
    "Studies: sort by suspicion": by_study(order=StudyOrder.SUSPICION),
    "Studies: sort by score": by_study(images=Query(model="model"), order=StudyOrder.SCORE),
}


def switch_project(app, rng):
    app.opener.use(Project(app.session.project.path))
    app.window.sidebar.repaint()


def change_filter(app, rng):
    filters = app.window.findChild(Filters)
    filters.pathology.setCurrentIndex((filters.pathology.currentIndex() + 1) % 4)
    app.window.sidebar.repaint()


def change_order(app, rng):
    filters = app.window.findChild(Filters)
    box = filters.study_order if app.window.findChild(Worklist).by_study else filters.order
    box.setCurrentIndex((box.currentIndex() + 1) % box.count())
    app.window.sidebar.repaint()


def draw(app, rng):
    document = app.session.active
    gone = tuple(old.id for old in document.reading.findings)
    app.editor.apply(document, Edit("Draw", (finding(rng, 2500),), gone))
    app.window.findChild(Worklist).refresh()
    app.window.sidebar.repaint()


WINDOW_WORK = {
    "open the project": switch_project,
    "store an edit and update the list": draw,
    "change a filter": change_filter,
    "change the order": change_order,
}


def medians(work, subjects):
    """The subjects take turns, so that both meet the same load."""
    rng, times = random.Random(1), [[], []]
    for _ in range(3 if work in (plain_sql, all_studies) else ROUNDS):
        for subject, own in zip(subjects, times, strict=True):
            start = time.perf_counter()
            work(subject, rng)
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def rows(folder, sizes):
    paths = [folder / f"{size}.mvproj" for size in sizes]
    built = []
    for path, size in zip(paths, sizes, strict=True):
        if not path.exists():
            start = time.perf_counter()
            build(path, size)
            built.append((time.perf_counter() - start) / size)
    if len(built) == 2:
        yield "Import, for each image", *built
    with Project(paths[0]) as small, Project(paths[1]) as large:
        for name, work in WORK.items():
            yield name, *medians(work, (small, large))
    with scratch_home() as home, window(home / "small") as small, window(home / "large") as large:
        for app, path in zip((small, large), paths, strict=True):
            app.opener.open_project(path)
            rest(app)
        for rows_of in ("studies", "images"):
            for app in (small, large):
                app.window.findChild(Worklist).list_by_study(rows_of == "studies")
            for name, work in WINDOW_WORK.items():
                yield f"In the window, by {rows_of}: {name}", *medians(work, (small, large))
        for app in (small, large):
            app.opener.open_project(home / "empty.mvproj", create=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the projects for a rerun")
    args = parser.parse_args()
    sizes = (args.images // 10, args.images)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["", *(f"{size:,} images" for size in sizes), "Ratio"],
            (
                [name, duration(small), duration(large), f"{large / small:.2f}"]
                for name, small, large in rows(args.keep or Path(scratch), sizes)
            ),
        )


if __name__ == "__main__":
    main()
