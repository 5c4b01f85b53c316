"""Reports as a project keeps them, and which of a reader's reports on a study stands."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from mammoviewer.domain.report import Report
from mammoviewer.domain.serial import decode
from mammoviewer.project.database import Database

KIND = "report"


def precedence(report: Report) -> tuple[int, float]:
    """The greatest stands: that of the latest round, and within it the last to be signed."""
    return report.round, signed_at(report)


def signed_at(report: Report) -> float:
    return datetime.fromisoformat(report.finished).timestamp() if report.finished else 0


def brief_reports(database: Database, image_ids: Iterable[int]) -> dict[int, list[Report]]:
    """By image, every reader's reports without their facts, which hold pictures."""
    found = defaultdict(list)
    for image_id, data in database.run(
        "SELECT image_id, json_remove(data, '$.facts') FROM records INDEXED BY records_by_image"
        " WHERE image_id IN (SELECT value FROM json_each(?)) AND kind = ? AND json_valid(data)"
        " ORDER BY rowid",
        (json.dumps(list(image_ids)), KIND),
    ):
        # A damaged report says so when it is opened. Here it must not block another's edit.
        with suppress(ValueError):
            precedence(report := decode(data, Report))
            found[image_id].append(report)
    return found
