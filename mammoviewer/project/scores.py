"""Each model's latest score for each image, for filtering and sorting."""

import math
from collections.abc import Mapping

from mammoviewer.project import index
from mammoviewer.project.columns import Columns
from mammoviewer.project.database import Database


class Scores:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._columns = Columns(database)

    def put(self, image_id: int, model: str, score: float) -> None:
        """`score` runs from 0 to 1, and is kept to four decimals."""
        self.put_many(model, {image_id: score})

    def put_many(self, model: str, scores: Mapping[int, float]) -> None:
        with self._db.transaction():
            levels = {
                image_id: index.level(score) if math.isfinite(score) else 0
                for image_id, score in scores.items()
                if self._db.value("SELECT 1 FROM images WHERE id = ?", (image_id,))
            }
            self._columns.write(index.SCORE + model, index.LEVEL, levels)

    def models(self) -> list[str]:
        return self._columns.names(index.SCORE)
