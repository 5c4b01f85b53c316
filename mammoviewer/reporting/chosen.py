"""The model results that a reader has put in a report, in the words that the screen showed.

Each is one of the report's entries, so it is stored, undone and frozen like the others.
"""

import hashlib
import json
from dataclasses import astuple
from typing import NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.report import Report
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.project.reports import Reports
from mammoviewer.project.results import current_results
from mammoviewer.project.store import Project
from mammoviewer.reporting.lesions import Study

_PREFIX = "result "


class Chosen(NamedTuple):
    record: ImageRecord
    stored: StoredPrediction
    words: str


def entry_name(stored: StoredPrediction) -> str:
    return _PREFIX + stored.key


def entry_value(stored: StoredPrediction, words: str) -> str:
    return f"{_answer(stored)} {words}"


def chosen_words(report: Report, stored: StoredPrediction) -> str:
    """Empty if the result is not in the report. A later run's other answer is not."""
    answer, _, words = report[entry_name(stored)].partition(" ")
    return words if words and answer == _answer(stored) else ""


def chosen_results(project: Project, study: Study, report: Report | None = None) -> list[Chosen]:
    """Those that are still about their findings. By default the report is that of the readings."""
    if report is None:
        round = max(reading.round for _, reading in study)
        report = Reports(project, [record for record, _ in study], study[0][1].reader, round).get()
    if not any(name.startswith(_PREFIX) for name in report.entries):
        return []
    return [
        Chosen(record, stored, words)
        for record, reading in study
        for stored in current_results(project.database, reading)
        if (words := chosen_words(report, stored))
    ]


def _answer(stored: StoredPrediction) -> str:
    said, region = stored.prediction, stored.region and stored.region.to_json()
    parts = [said.score, said.label, said.performance, [*map(astuple, said.marks)], region]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
