"""Whether a stored model result is still about its finding."""

from collections.abc import Iterable

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Reading
from mammoviewer.project.database import Database
from mammoviewer.project.predictions import StoredPrediction, every_prediction


def staleness(stored: StoredPrediction, findings: Iterable[Finding]) -> str:
    """Why a result describes none of these findings; empty if it does, or is about the image.

    A result is kept when it goes stale, so it holds again once its finding is as it was.
    """
    if not stored.finding_id:
        return ""
    reasons = [_change(stored, finding) for finding in findings if finding.id == stored.finding_id]
    return min(reasons, default="its finding is gone")


def current_results(database: Database, reading: Reading) -> list[StoredPrediction]:
    """Those about the whole image, and those that still describe one of this reading's findings."""
    found = every_prediction(database, reading.image_id)
    return [stored for stored in found if not staleness(stored, reading.findings)]


def standing_findings(readings: Iterable[Reading]) -> list[Finding]:
    """Every reader's findings on an image, except those that a later round has replaced."""
    by_reader: dict[str, dict[str, Finding]] = {}
    for reading in sorted(readings, key=lambda reading: reading.round):
        earlier = {} if reading.summary.finished else by_reader.get(reading.reader.id, {})
        by_reader[reading.reader.id] = earlier | {f.id: f for f in reading.findings}
    return [finding for own in by_reader.values() for finding in own.values()]


def _change(stored: StoredPrediction, finding: Finding) -> str:
    if stored.kinds and finding.kind not in stored.kinds:
        return "the type of finding has changed"
    same = finding.outline == stored.region or finding.outline in stored.prediction.tracings
    return "" if same and finding.frame == stored.frame else "the outline has changed"
