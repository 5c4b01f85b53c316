"""What reviewers have said to models' suggestions."""

from collections import Counter
from enum import StrEnum

from mammoviewer.project.database import Database
from mammoviewer.project.records import Records
from mammoviewer.times import now

_KIND = "review"
MARK, CELL = "mark", "cell"
"""The first parts of the keys of such suggestions."""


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
        with self._db.transaction():
            # A verdict that replaces another gets a new row, as `last_model` goes by their order.
            self._records.remove(_KIND, f"{image_id}/{key}")
            if verdict is not None:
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

    def has_taken(self, image_id: int, subject: str) -> bool:
        """Whether a MARK or a CELL was accepted or corrected on the image."""
        taken = ReviewVerdict.ACCEPTED, ReviewVerdict.CORRECTED
        verdicts = self.of(image_id).items()
        return any(key.startswith(f"{subject}/") and given in taken for key, given in verdicts)

    def last_model(self) -> str:
        """The one whose suggestion was answered last; empty if none was."""
        query = "SELECT json_extract(data, '$.model') FROM records WHERE kind = ? ORDER BY rowid"
        return self._db.value(f"{query} DESC LIMIT 1", (_KIND,)) or ""
