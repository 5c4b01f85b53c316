"""Readings, and the one way in which they change."""

import datetime
import json
from dataclasses import asdict

from mammoviewer.findings.finding import Finding
from mammoviewer.findings.reading import Edit, Reader, Reading, Role, Status, Summary
from mammoviewer.project.database import Database


class Readings:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of_image(self, image_id: int) -> list[Reading]:
        """Every reader's every round."""
        rows = self._db.run(
            "SELECT readings.id, reader_id, name, role, round, summary FROM readings"
            " JOIN readers ON readers.id = reader_id WHERE image_id = ? ORDER BY readings.id",
            (image_id,),
        )
        return [
            Reading(
                image_id,
                Reader(reader_id, name, Role(role)),
                round_,
                self._findings(reading_id),
                Summary(**json.loads(summary)),
            )
            for reading_id, reader_id, name, role, round_, summary in rows
        ]

    def get(self, image_id: int, reader: Reader, round: int | None = None) -> Reading:
        """The reader's latest round, or the given one. Empty and unread if there is none."""
        own = [
            reading
            for reading in self.of_image(image_id)
            if reading.reader.id == reader.id and round in (None, reading.round)
        ]
        return max(own, key=lambda r: r.round, default=Reading(image_id, reader, round or 1))

    def apply(self, reading: Reading, edit: Edit, author: str = "") -> None:
        """Store an edit in one transaction, with a revision for each thing that it touches.

        Only the reading's image, reader and round are used: findings that the edit does not
        name stay as the file has them, whoever wrote them.
        """
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        with self._db.transaction():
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
        latest: dict[str, Reading] = {}
        for reading in sorted(self.of_image(image_id), key=lambda r: r.round):
            said = reading.status is not Status.UNREAD or reading.summary.density
            if said and (reader is None or reading.reader.id == reader.id):
                latest[reading.reader.id] = reading
        consensus = [r for r in latest.values() if r.reader.role is Role.CONSENSUS]
        return consensus or list(latest.values())

    def _ensure(self, reading: Reading) -> int:
        reader = reading.reader
        self._db.run(
            "INSERT OR IGNORE INTO readers VALUES (?, ?, ?)", (reader.id, reader.name, reader.role)
        )
        key = (reading.image_id, reader.id, reading.round)
        self._db.run(
            "INSERT OR IGNORE INTO readings (image_id, reader_id, round, summary)"
            " VALUES (?, ?, ?, '{}')",
            key,
        )
        return self._db.value(
            "SELECT id FROM readings WHERE (image_id, reader_id, round) = (?, ?, ?)", key
        )

    def _findings(self, reading_id: int) -> tuple[Finding, ...]:
        rows = self._db.run(
            "SELECT data FROM findings WHERE reading_id = ? ORDER BY position", (reading_id,)
        )
        return tuple(Finding.from_json(json.loads(data)) for (data,) in rows)
