"""What reviewers have said to models' suggestions."""

from collections import Counter
from enum import StrEnum

from mammoviewer.domain.finding import Origin
from mammoviewer.domain.reading import Reading
from mammoviewer.project.database import Database
from mammoviewer.project.records import Records
from mammoviewer.times import now

_KIND = "review"
MARK, CELL = "mark", "cell"
"""The first parts of the keys of such suggestions."""
HALF_REVIEWED = "has an accepted mark, but its review is not finished"


class ReviewVerdict(StrEnum):
    """What became of a suggestion. A skipped one is still open."""

    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    REJECTED = "rejected"
    SKIPPED = "skipped"


class Verdicts:
    """Stores a verdict for each suggestion of an image, under the suggestion's key."""

    def __init__(self, database: Database) -> None:
        self._db, self._records = database, Records(database)

    def of(self, image_id: int) -> dict[str, ReviewVerdict]:
        stored = self._records.all(_KIND, image_id=image_id).items()
        with self._db.decoding():
            return {key.partition("/")[2]: ReviewVerdict(data["verdict"]) for key, data in stored}

    def put(
        self, image_id: int, key: str, verdict: ReviewVerdict | None, model: str, reviewer: str
    ) -> None:
        """None takes the verdict back."""
        if verdict is None:
            self._records.remove(_KIND, f"{image_id}/{key}")
        else:
            data = {"verdict": verdict, "model": model, "reviewer": reviewer, "time": now()}
            self._records.put(_KIND, f"{image_id}/{key}", data, image_id=image_id)

    def counts(self, model: str = "") -> Counter[ReviewVerdict]:
        """Of the suggestions that are decided, by one model or by all."""
        rows = self._db.run(
            "SELECT json_extract(data, '$.verdict') AS verdict, count(*) FROM records"
            " WHERE kind = ? AND verdict != ? AND ? IN ('', json_extract(data, '$.model'))"
            " GROUP BY 1",
            (_KIND, ReviewVerdict.SKIPPED, model),
        )
        with self._db.decoding():
            return Counter({ReviewVerdict(verdict): count for verdict, count in rows})

    def taken(self, subject: str) -> set[int]:
        """The images on which a MARK or a CELL was accepted or corrected."""
        rows = self._db.run(
            "SELECT image_id FROM records WHERE kind = ? AND key LIKE image_id || '/' || ? || '/%'"
            " AND json_extract(data, '$.verdict') IN (?, ?)",
            (_KIND, subject, ReviewVerdict.ACCEPTED, ReviewVerdict.CORRECTED),
        )
        return {image_id for (image_id,) in rows}

    def last_model(self) -> str:
        """The one whose suggestion was answered last; empty if none was."""
        query = "SELECT json_extract(data, '$.model') FROM records WHERE kind = ? ORDER BY rowid"
        return self._db.value(f"{query} DESC LIMIT 1", (_KIND,)) or ""


def has_given_lesions(reading: Reading) -> bool:
    """Whether an import or a consensus has listed its lesions, so no review asks for the rest."""
    return any(f.origin in (Origin.IMPORTED, Origin.CONSENSUS) for f in reading.lesions)


def is_half_reviewed(reading: Reading, marked: set[int]) -> bool:
    """Whether its other lesions would pass for background. `marked` is `taken(MARK)`."""
    begun = reading.image_id in marked and bool(reading.lesions)
    return begun and not (reading.summary.finished or has_given_lesions(reading))
