"""Readings, and the one way in which they change."""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from mammoviewer.findings.finding import Finding
from mammoviewer.findings.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.project.cells import finding_of, summary_of
from mammoviewer.project.database import Database
from mammoviewer.project.readers import Readers


def latest(readings: Iterable[Reading]) -> list[Reading]:
    """Of one image's readings, each reader's last round that says something."""
    found: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda r: r.round):
        if reading.status is not Status.UNREAD or reading.summary.density:
            found[reading.reader.id] = reading
    return list(found.values())


class Readings:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of_image(self, image_id: int) -> list[Reading]:
        """Every reader's every round, but no quiz attempt."""
        return self._where("image_id = ? AND role != 'learner'", image_id)

    def of_images(self, image_ids: Iterable[int]) -> dict[int, list[Reading]]:
        """`of_image` for many at once."""
        found: dict[int, list[Reading]] = {image_id: [] for image_id in image_ids}
        among = "image_id IN (SELECT value FROM json_each(?)) AND role != 'learner'"
        for reading in self._where(among, json.dumps(list(found))):
            found[reading.image_id].append(reading)
        return found

    def get(self, image_id: int, reader: Reader, round: int | None = None) -> Reading:
        """The reader's latest round, or the given one. Empty and unread if there is none."""
        rounds = self._where("image_id = ? AND reader_id = ?", image_id, reader.id)
        own = [reading for reading in rounds if round in (None, reading.round)]
        return max(own, key=lambda r: r.round, default=Reading(image_id, reader, round or 1))

    def apply(self, reading: Reading, edit: Edit, author: str = "", *, time: str = "") -> None:
        """Store an edit in one transaction, with a revision for each thing that it touches.

        Only the reading's image, reader and round are used: findings that the edit does not
        name stay as the file has them, whoever wrote them. `time` is for an edit made earlier.
        """
        now = time or datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        with self._db.changing(reading.image_id):
            reading_id = self._ensure(reading)

            def revise(finding_id: str | None, data: str | None) -> int:
                return self._db.value(
                    "INSERT INTO revisions (reading_id, finding_id, time, author, action, data)"
                    " VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                    (reading_id, finding_id, now, author or reading.reader.name, edit.action, data),
                )

            for finding in edit.put:
                data = json.dumps(finding.to_json(), separators=(",", ":"))
                position = revise(finding.id, data)
                self._db.run(
                    "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                    " kind = excluded.kind, pathology = excluded.pathology, data = excluded.data",
                    (reading_id, finding.id, position, finding.kind, finding.pathology, data),
                )
            for finding_id in edit.remove:
                revise(finding_id, None)
                self._db.run(
                    "DELETE FROM findings WHERE reading_id = ? AND id = ?", (reading_id, finding_id)
                )
            if edit.summary is not None:
                summary = json.dumps(asdict(edit.summary))
                revise(None, summary)
                self._db.run("UPDATE readings SET summary = ? WHERE id = ?", (summary, reading_id))

    def reference(self, image_id: int, reader: Reader | None = None) -> list[Reading]:
        """The readings that could stand for an image in an export or in training.

        That is the given reader's, or else the consensus, or else each reader's latest. None
        means that the image is unread, and several that the user has to choose a reader.
        """
        said = [
            reading
            for reading in latest(self.of_image(image_id))
            if reader is None or reading.reader.id == reader.id
        ]
        return [reading for reading in said if reading.reader.role is Role.CONSENSUS] or said

    def _ensure(self, reading: Reading) -> int:
        reader = reading.reader
        Readers(self._db).add(reader)
        key = (reading.image_id, reader.id, reading.round)
        self._db.run(
            "INSERT OR IGNORE INTO readings (image_id, reader_id, round, summary)"
            " VALUES (?, ?, ?, '{}')",
            key,
        )
        return self._db.value(
            "SELECT id FROM readings WHERE (image_id, reader_id, round) = (?, ?, ?)", key
        )

    def _where(self, condition: str, *values: Any) -> list[Reading]:
        rows = self._db.run(
            "SELECT image_id, reader_id, name, role, round, summary, data FROM readings"
            " JOIN readers ON readers.id = reader_id"
            " LEFT JOIN findings ON reading_id = readings.id"
            f" WHERE {condition} ORDER BY readings.id, position",
            values,
        )
        with self._db.decoding():
            findings: dict[tuple[Any, ...], list[Finding]] = defaultdict(list)
            for row in rows:
                own = findings[row[:-1]]
                if row[-1] is not None:
                    own.append(finding_of(row[-1]))
            return [
                Reading(
                    image_id,
                    Reader(reader_id, name, Role(role)),
                    int(round_),
                    tuple(own),
                    summary_of(summary),
                )
                for (image_id, reader_id, name, role, round_, summary), own in findings.items()
            ]
