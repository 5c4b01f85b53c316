"""What the worklist knows of each study, brought up to date as each transaction commits.

Every image holds its study's entries, so they line up with the columns of `index.py`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mammoviewer.domain.assessment import main_category
from mammoviewer.domain.patient import unaccented
from mammoviewer.domain.reading import Reader, Reading
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study, StudyReading, StudyStatus
from mammoviewer.project import schema
from mammoviewer.project.columns import Columns
from mammoviewer.project.database import Database
from mammoviewer.project.readings import Readings
from mammoviewer.project.stored_reports import brief_reports, precedence
from mammoviewer.project.studies import Studies
from mammoviewer.project.study_index import SAME_ID

# The names, types and codes below are stored in projects: never change one.
FACTS, STANDING = "facts", "standing:"
FACT_TYPE = np.dtype(
    [
        ("study", "<u4"),
        ("under", "<u4"),  # The latest study, into which the patient's priors are folded.
        ("date", "<u4"),  # Such as 20240131, or 0.
        ("age", "u1"),  # Years plus one, or 0.
        ("priors", "u1"),
        ("latest", "?"),
        ("renamed", "?"),  # A prior under another name than the latest study's.
        ("visit", "?"),  # Dated, or several DICOM images: more than loose pictures.
    ]
)
STANDING_TYPE = "u1"
STATUSES = (StudyStatus.UNREAD, StudyStatus.DRAFT, StudyStatus.SIGNED)
ASSESSMENTS = ("", "1", "2", "3", "0", "4", "4A", "4B", "4C", "5", "6")
"""From the least urgent to the most. A standing is 16 times a status's place plus one of these."""
_BATCH = 2000
_LATEST = "SELECT min(id) FROM studies WHERE latest AND date != '' AND patient"
_PLACES_IN_TIME = f"""
SELECT id, latest, priors, iif(date = '', id, ifnull(named, any_name)), date != '' AND named IS NULL
FROM (
    SELECT *, ({_LATEST} = this.patient) AS named,
        ({_LATEST} IN {SAME_ID.format(patient="this.patient")}) AS any_name
    FROM studies AS this WHERE id IN (SELECT value FROM json_each(?))
)
"""


def day_number(date: str) -> int:
    """An ISO date as a column's entry."""
    return int(date.replace("-", "")) if re.fullmatch(r"\d{4}-\d\d-\d\d", date, re.ASCII) else 0


class StudyColumns:
    """Keeps the studies' packed columns and their order by name in step with the other tables.

    A file of an earlier format lacks them, so it gets temporary ones when they are needed.
    """

    def __init__(self, database: Database, studies: Studies, readings: Readings) -> None:
        self._db, self._studies, self._readings = database, studies, readings
        self._columns = Columns(database, "study_columns")
        self._temporary_version: int | None = None

    def prepared(self) -> Columns:
        """The columns, up to date. Read them within the same snapshot."""
        if not self._are_stored() and self._temporary_version != self._db.version():
            self.build("temp")
            # A rollback would take them back too.
            self._temporary_version = None if self._db.writing else self._db.version()
        return self._columns

    def by_name(self) -> str:
        """The studies' ids in the order of their patients' names, with commas between them."""
        ids = self._db.value(
            "SELECT group_concat(id) FROM (SELECT id FROM study_names ORDER BY key)"
        )
        return ids or ""

    def build(self, where: str = "main") -> None:
        """Make the tables and fill them."""
        self._drop_temporary()
        self._db.run_script(schema.WORKLIST_TABLES.format(where=where))
        ids = [image_id for (image_id,) in self._db.run("SELECT id FROM images")]
        for start in range(0, len(ids), _BATCH):
            self._derive(ids[start : start + _BATCH])

    def refresh(self, image_ids: Sequence[int]) -> None:
        """Derive the entries of these images' studies again."""
        if self._are_stored():
            self._derive(image_ids)
        else:
            self._drop_temporary()

    def _are_stored(self) -> bool:
        """Whether the file has the tables. Another window may upgrade it or restore a backup."""
        stored = self._db.format() >= schema.FIRST_WITH_WORKLIST
        if stored:
            self._drop_temporary()
        return stored

    def _drop_temporary(self) -> None:
        self._temporary_version = None
        for table in ("study_columns", "study_names"):
            self._db.run(f"DROP TABLE IF EXISTS temp.{table}")

    def _derive(self, image_ids: Sequence[int]) -> None:
        studies = {study.image_ids[0]: study for study in self._studies.of_images(image_ids)}
        members = [image_id for study in studies.values() for image_id in study.image_ids]
        ids = [*{*image_ids, *members}]
        readings, reports = self._readings.in_brief(members), brief_reports(self._db, members)
        facts: dict[int, Any] = dict.fromkeys(ids, np.zeros((), FACT_TYPE).item())
        standings: dict[str, dict[int, int]] = defaultdict(dict)
        for study_id, latest, priors, under, renamed in self._db.run(
            _PLACES_IN_TIME, (json.dumps(list(studies)),)
        ):
            study = studies[study_id]
            own, date = study.image_ids, day_number(study.date)
            age = 0 if study.age is None else min(max(study.age, 0), 254) + 1
            visit = bool(date) or sum(record.header.dicom for record in study.images) > 1
            entry = study_id, under, date, age, min(priors, 255), latest, renamed, visit
            facts |= dict.fromkeys(own, entry)
            said = [reading for image_id in own for reading in readings[image_id]]
            written = [report for image_id in own for report in reports[image_id]]
            for reader_id, standing in _standings(study, said, written):
                standings[reader_id] |= dict.fromkeys(own, standing)

        self._columns.write(FACTS, FACT_TYPE, facts)
        for reader_id in {*standings, *self._columns.names(STANDING)}:
            entries = dict.fromkeys(ids, 0) | standings[reader_id]
            self._columns.write(STANDING + reader_id, STANDING_TYPE, entries)
        gone = ((image_id,) for image_id in ids if image_id not in studies)
        self._db.run_many("DELETE FROM study_names WHERE id = ?", gone)
        self._db.run_many(
            "INSERT INTO study_names VALUES (?, ?) ON CONFLICT (id) DO UPDATE"
            " SET key = excluded.key WHERE key != excluded.key",
            ((study_id, _name_key(study)) for study_id, study in studies.items()),
        )


def _standings(
    study: Study, readings: list[Reading], reports: list[Report]
) -> Iterator[tuple[str, int]]:
    """The status and signed assessment, as a code, of each reader who has touched the study."""
    latest = {(r.reader.id, r.image_id): r for r in sorted(readings, key=lambda r: r.round)}
    for reader_id in {r.reader.id for r in readings} | {report.reader_id for report in reports}:
        reader = Reader(reader_id, "")
        own = StudyReading(
            study, tuple(latest.get((reader_id, i)) or Reading(i, reader) for i in study.image_ids)
        )
        in_round = (r for r in reports if (r.reader_id, r.round) == (reader_id, own.round))
        report = max(in_round, key=precedence, default=None) or Report(reader_id, "", id="")
        assessment = report.concluded("assessment").upper() if report.finished else ""
        if assessment not in ASSESSMENTS:
            assessment = main_category(assessment)
        yield reader_id, 16 * STATUSES.index(own.status(report)) + ASSESSMENTS.index(assessment)


def _name_key(study: Study) -> str:
    """Sorts as a person would: accents and letter case do not count, and `P2` is before `P10`."""
    name = f"{study.patient.name} {study.patient.id}".strip() or study.images[0].name
    key = re.sub(r"\d+", lambda number: number[0].zfill(10), unaccented(name.casefold()))
    return key.encode(errors="replace").decode()
