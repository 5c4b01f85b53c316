"""Readings, and the one way in which they change."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Summary
from mammoviewer.domain.serial import decode, encode
from mammoviewer.domain.study import Study, StudyReading
from mammoviewer.domain.truth import Truth, consensus_holds, consensus_of, truth_of
from mammoviewer.project.cells import finding_of
from mammoviewer.project.database import Database
from mammoviewer.project.history import History
from mammoviewer.project.labels import Labels
from mammoviewer.project.readers import Readers
from mammoviewer.project.verdicts import MARK, Verdicts
from mammoviewer.times import now


class Readings:
    """Finds readings, and stores edits to them."""

    def __init__(self, database: Database) -> None:
        self._db, self._labels = database, Labels(database)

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

    def in_brief(self, image_ids: Iterable[int]) -> dict[int, list[Reading]]:
        """`of_images` for when only the status counts: one blank finding stands for lesions."""
        found: dict[int, list[Reading]] = {image_id: [] for image_id in image_ids}
        rows = self._db.run(
            "SELECT image_id, reader_id, round, summary, id FROM readings"
            " WHERE image_id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(found)),),
        )
        marked = self._labels.readings_with_lesions(found)
        readers, blank = {r.id: r for r in Readers(self._db).all()}, (Finding(None),)
        with self._db.decoding():
            for image_id, reader_id, round_, summary, reading_id in rows:
                if reader := readers.get(reader_id):
                    said = blank * (reading_id in marked), decode(summary, Summary)
                    found[image_id].append(Reading(image_id, reader, int(round_), *said))
        return found

    def read_more_than_once(self) -> list[int]:
        """The ids of the images that have several readings, in order."""
        rows = self._db.run("SELECT image_id FROM readings GROUP BY 1 HAVING count(*) > 1")
        return [image_id for (image_id,) in rows]

    def of_study(self, study: Study, reader: Reader, round: int | None = None) -> StudyReading:
        """`get` for each of a study's images."""
        return StudyReading(study, tuple(self.get(i, reader, round) for i in study.image_ids))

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
        time, author = time or now(), author or reading.reader.name
        with self._db.changing(reading.image_id):
            reading_id = self._ensure(reading)
            self._labels.admit(edit.put)

            def revise(finding_id: str | None, data: str | None) -> int:
                return self._db.insert(
                    "INSERT INTO revisions (reading_id, finding_id, time, author, action, data)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    (reading_id, finding_id, time, author, edit.action, data),
                )

            for finding in edit.put:
                data = encode(finding.to_json())
                position = revise(finding.id, data)
                self._db.run(
                    "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT (reading_id, id) DO UPDATE SET"
                    " kind = excluded.kind, pathology = excluded.pathology, data = excluded.data",
                    (reading_id, finding.id, position, finding.kind, finding.pathology, data),
                )
            for finding_id in edit.remove:
                revise(finding_id, None)
                self._db.run(
                    "DELETE FROM findings WHERE reading_id = ? AND id = ?", (reading_id, finding_id)
                )
            if edit.summary is not None:
                summary = encode(edit.summary)
                revise(None, summary)
                self._db.run("UPDATE readings SET summary = ? WHERE id = ?", (summary, reading_id))

    def truth(self, image_id: int, reader: Reader | None = None) -> Truth:
        """What stands for an image in exports, training, quizzes and the audit."""
        return self.truth_among(self.of_image(image_id), reader)

    def truth_among(self, readings: Sequence[Reading], reader: Reader | None = None) -> Truth:
        """`truth`, given the image's readings."""
        consensus = consensus_of(readings)
        changes = History(self._db).changes(consensus.image_id) if consensus else []
        return truth_of(
            readings,
            settled=consensus_holds(changes),
            mark_taken=bool(readings) and Verdicts(self._db).has_taken(readings[0].image_id, MARK),
            reader_id=reader.id if reader else "",
        )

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
        scheme = self._labels.scheme()
        with self._db.decoding():
            findings: dict[tuple[Any, ...], list[Finding]] = defaultdict(list)
            for row in rows:
                own = findings[row[:-1]]
                if row[-1] is not None:
                    own.append(scheme.applied(finding_of(row[-1])))
            return [
                Reading(
                    image_id,
                    Reader(reader_id, name, Role(role)),
                    int(round_),
                    tuple(own),
                    decode(summary, Summary),
                )
                for (image_id, reader_id, name, role, round_, summary), own in findings.items()
            ]
