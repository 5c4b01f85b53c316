"""The marks that readers have rejected.

They are kept by place and kind, so that a rejection holds for a later run and another model.
"""

import math
from typing import NamedTuple

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.serial import from_plain
from mammoviewer.project.database import Database
from mammoviewer.project.records import Records

_KIND = "rejected-marks"


class _Place(NamedTuple):
    x: float
    y: float
    radius: float
    kind: Kind = Kind.MASS


class RejectedMarks:
    """Those of one image, as they were stored when this was made."""

    def __init__(self, database: Database, image_id: int) -> None:
        self._records, self._image_id = Records(database), image_id
        stored = self._records.all(_KIND, image_id=image_id)
        with database.decoding():
            self._places = from_plain(stored, dict[str, list[_Place]])

    def has(self, mark: Mark, frame: int, reader_id: str = "") -> bool:
        """Without a reader, whether anyone has rejected it."""
        start = self._key(frame, reader_id)
        keys = [start] if reader_id else [key for key in self._places if key.startswith(start)]
        return any(_covers(place, mark) for key in keys for place in self._places.get(key, ()))

    def set(self, mark: Mark, frame: int, reader_id: str, rejected: bool) -> None:
        key = self._key(frame, reader_id)
        places = [place for place in self._places.get(key, ()) if not _covers(place, mark)]
        places += [_Place(mark.x, mark.y, mark.radius, mark.kind)] if rejected else []
        self._records.put(_KIND, key, places, image_id=self._image_id)
        self._places[key] = places

    def _key(self, frame: int, reader_id: str) -> str:
        return f"{self._image_id}/{frame}/{reader_id}"


def _covers(place: _Place, mark: Mark) -> bool:
    x, y, radius, kind = place
    return kind == mark.kind and math.dist((x, y), (mark.x, mark.y)) <= radius
