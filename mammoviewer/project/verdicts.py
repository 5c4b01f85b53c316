"""What reviewers have said to models' suggestions."""

from collections import Counter
from enum import StrEnum

from mammoviewer.project.database import Database
from mammoviewer.project.records import Records
from mammoviewer.times import now

_KIND = "review"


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
