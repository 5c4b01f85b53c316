"""Each model's highest suspicion on each image, for filtering and sorting.

It is derived from the stored results that are still about their findings. Of the background
results only the breast's suspicion counts, and it has a column of its own.
"""

import json
import math
from collections.abc import Sequence
from contextlib import suppress

from mammoviewer.domain import study_result
from mammoviewer.domain.prediction import suspicion
from mammoviewer.project import index
from mammoviewer.project.columns import Columns
from mammoviewer.project.database import Database, StoreError
from mammoviewer.project.predictions import KIND, STUDY_KIND, every_prediction, study_of
from mammoviewer.project.readings import Readings
from mammoviewer.project.records import Records
from mammoviewer.project.results import staleness, standing_findings


class Scores:
    """The case list's scores, for each model that has judged images of the project."""

    def __init__(self, database: Database, readings: Readings) -> None:
        self._db, self._readings = database, readings
        self._columns = Columns(database)

    def models(self) -> list[str]:
        return self._columns.names(index.SCORE)

    def refresh(self, image_ids: Sequence[int]) -> None:
        """Derive these images' scores again. The project calls it as each transaction commits."""
        image_ids = [*{*image_ids, *self._judged_with(image_ids)}]
        names = [index.SUSPICION, *(index.SCORE + model for model in self.models())]
        levels: dict[str, dict[int, int]] = {name: {} for name in names}
        for (image_id,) in self._db.run(
            "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM records"
            " INDEXED BY records_by_image WHERE image_id = value AND kind = ?)",
            (json.dumps(image_ids), KIND),
        ):
            for name, level in self._levels(image_id).items():
                levels.setdefault(name, {})[image_id] = level
        for name, own in levels.items():
            self._columns.write(name, index.LEVEL, dict.fromkeys(image_ids, 0) | own)

    def _judged_with(self, image_ids: Sequence[int]) -> set[int]:
        """The images whose study result these images may outdate, by joining or leaving."""
        if not self._db.value("SELECT 1 FROM records WHERE kind = ? LIMIT 1", (STUDY_KIND,)):
            return set()
        former: set[int] = set()
        present: set[int] = set()
        for image_id in image_ids:
            former.update(Records(self._db).get(STUDY_KIND, str(image_id), ()))
            if image_id not in present:
                present.update(record.id for record in study_of(self._db, image_id))
        return former | present

    def _levels(self, image_id: int) -> dict[str, int]:
        """By the name of the column."""
        levels: dict[str, int] = {}
        # A result that cannot be read must not keep a reader's edit from being stored.
        with suppress(StoreError), self._db.decoding():
            results = every_prediction(self._db, image_id, maps=False)
            about_findings = any(stored.finding_id for stored in results)
            readings = self._readings.of_image(image_id) if about_findings else []
            findings = standing_findings(readings)
            for stored in results:
                prediction = stored.prediction
                score = suspicion(prediction.score, prediction.probabilities)
                if score is None or not math.isfinite(score) or staleness(stored, findings):
                    continue
                if not stored.background:
                    name = index.SCORE + prediction.model
                    levels[name] = max(levels.get(name, 0), index.level(score))
                elif prediction.task == study_result.TASK:
                    levels[index.SUSPICION] = index.level(score)
        return levels
