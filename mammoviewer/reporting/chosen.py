"""The model results that a reader has put in a report, in the words that the screen showed.

Each is one of the report's entries, so it is stored, undone and frozen like the others.
"""

import hashlib
import json
from typing import NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.project.reports import Reports
from mammoviewer.project.results import current_results
from mammoviewer.project.store import Project

_PREFIX = "result "


class Chosen(NamedTuple):
    """A model's result that is in a report, with its image and its words."""

    record: ImageRecord
    stored: StoredPrediction
    words: str


def entry_name(stored: StoredPrediction) -> str:
    return _PREFIX + stored.key


def entry_value(stored: StoredPrediction, words: str) -> str:
    return f"{_answer(stored)} {words}"


def chosen_words(report: Report, stored: StoredPrediction) -> str:
    """The result's words in the report. Empty if it is not there, or gave another answer then."""
    answer, _, words = report[entry_name(stored)].partition(" ")
    return words if words and answer == _answer(stored) else ""


def chosen_results(
    project: Project, study: StudyReading, report: Report | None = None
) -> list[Chosen]:
    """The report's results that still hold. By default it is the report of these readings."""
    if report is None:
        report = Reports(project, study.study.images, study.reader, study.round).get()
    if not any(name.startswith(_PREFIX) for name in report.entries):
        return []
    chosen = {  # A background result may repeat one that the reader ran.
        stored.key: Chosen(record, stored, words)
        for record, reading in study
        for stored in current_results(project.database, reading)
        if (words := chosen_words(report, stored))
    }
    return list(chosen.values())


def _answer(stored: StoredPrediction) -> str:
    """A hash of the result. Stored reports hold it, so its form is fixed."""
    prediction, region = stored.prediction, stored.region and stored.region.to_json()
    marks = [(mark.x, mark.y, mark.score, mark.radius) for mark in prediction.marks]
    parts = [prediction.score, prediction.label, prediction.performance, marks, region]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
