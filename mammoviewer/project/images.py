"""The images of a project, known by their content."""

import json
import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.serial import decode, encode
from mammoviewer.imaging.header import REVISION, Header
from mammoviewer.project.database import Database
from mammoviewer.project.grouping import BY_ID
from mammoviewer.project.study_index import MEMBERSHIP, StudyIndex

_COLUMNS = "digest, path, size, modified_ns, header, split, id"


@dataclass(frozen=True)
class Copy:
    """A second file with the same bytes as an image."""

    image_id: int
    path: Path
    patient_id: str
    split: str


class Images:
    """Adds, changes and finds a project's images. Lists of them are in the order of adding."""

    def __init__(self, database: Database) -> None:
        self._db, self._study_index = database, StudyIndex(database)
        self.unstored: dict[str, Header] = {}
        """Files' own headers by digest, for outdated records that could not be written."""

    def add(self, record: ImageRecord) -> ImageRecord:
        """Store an image. If its content is known, return that record, relinked if it had moved."""
        with self._db.transaction():
            known = self.by_digest(record.digest)
            if known is None:
                record = self._in_place_of_parts(record)
                image_id = self._db.insert(
                    "INSERT INTO images (path, size, modified_ns, name, patient_id, study_uid,"
                    " instance_uid, split, header, digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*self._values(record), record.digest),
                )
                self._db.changed(image_id)
                self._study_index.note(image_id)
                return replace(record, id=image_id)
            if known.header.outdated and not record.header.outdated:
                known = replace(known, header=known.header.updated(record.header))
                self.update(known)
            moved = known.placed_at(record.parts)
            if moved == known:
                return known
            if not known.in_place() or self._displaced(known):
                known = moved
                self.update(known)
            elif not _same_file(known.path, record.path):
                self._db.run(
                    "INSERT INTO copies VALUES (?, ?, ?, ?) ON CONFLICT (image_id, path) DO UPDATE"
                    " SET patient_id = excluded.patient_id, split = excluded.split",
                    (
                        known.id,
                        self._stored_path(record.path),
                        record.header.patient_id,
                        record.split,
                    ),
                )
            return known

    def _in_place_of_parts(self, stack: ImageRecord) -> ImageRecord:
        """Remove the images that a new stack holds whole, unless there is work on them.

        Those are single slices, and stacks that were added before all their files had arrived.
        Returns the stack with their corrections.
        """
        if not (digests := {part.digest for part in stack.header.slices}):
            return stack
        uid = stack.header.study_uid
        near = {r.id: r for r in self.with_digests(digests) + (self.of_study(uid) if uid else [])}
        parts = [r for r in near.values() if digests.issuperset(p.digest for p in r.parts)]
        for part in parts:
            if not self.has_work(part.id):
                self.remove(part.id)
        if not parts:
            return stack
        header = replace(parts[0].header.applied_to(stack.header), saved_windows=())
        return replace(stack, header=header, split=stack.split or parts[0].split)

    def has_work(self, image_id: int) -> bool:
        """Whether anything is stored with the image: a reading, a remark, a report, a result."""
        tables = ("readings", "remarks", "records")
        queries = (f"SELECT 1 FROM {table} WHERE image_id = ?1" for table in tables)
        return bool(self._db.value(" UNION ALL ".join(queries) + " LIMIT 1", (image_id,)))

    def outdated(self) -> list[int]:
        """The ids of the images whose headers are `outdated`."""
        rows = self._db.run(
            "SELECT id FROM images WHERE iif(json_valid(header), json_extract(header, '$.dicom')"
            " AND ifnull(json_extract(header, '$.revision'), 0) < ?, 0) ORDER BY id",
            (REVISION,),
        )
        return [image_id for (image_id,) in rows]

    def _displaced(self, record: ImageRecord) -> bool:
        """Whether a later image has been found in its place."""
        return any(other.id > record.id for other in self.at(record.path))

    def update(self, record: ImageRecord) -> None:
        with self._db.changing(record.id):
            self._study_index.note(record.id)
            self._db.run(
                "UPDATE images SET (path, size, modified_ns, name, patient_id, study_uid,"
                " instance_uid, split, header) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
                (*self._values(record), record.id),
            )

    def remove(self, image_id: int) -> None:
        """Forget an image and all that was said of it. `purge.py` also wipes the traces."""
        with self._db.changing(image_id):
            self._study_index.note(image_id)
            for (twin,) in self._db.run(
                "SELECT image_id FROM problems WHERE other_id = ?", (image_id,)
            ):
                self._db.changed(twin)
            self._db.run("DELETE FROM images WHERE id = ?", (image_id,))

    def copies(self) -> list[Copy]:
        rows = self._db.run("SELECT image_id, path, patient_id, split FROM copies ORDER BY 1, 2")
        folder = self._db.path.parent
        return [Copy(image_id, folder / path, *rest) for image_id, path, *rest in rows]

    def get(self, image_id: int) -> ImageRecord | None:
        return next(iter(self._where("id = ?", image_id)), None)

    def by_digest(self, digest: str) -> ImageRecord | None:
        return next(iter(self._where("digest = ?", digest)), None)

    def starting(self, digits: str) -> list[ImageRecord]:
        """The images whose digest starts so."""
        return self._where("digest BETWEEN ? AND ?", digits, digits + "g")

    def at(self, path: Path) -> list[ImageRecord]:
        """The images that were last seen at this absolute path."""
        return self._where("path = ?", self._stored_path(path))

    def many(self, image_ids: Iterable[int]) -> list[ImageRecord]:
        return self._where("id IN (SELECT value FROM json_each(?))", json.dumps(list(image_ids)))

    def all(self) -> list[ImageRecord]:
        return self._where("1")

    def neighbour(self, image_id: int, direction: int) -> int | None:
        """The id of the image that was added next after (+1) or last before (-1) this one."""
        pick, compare = ("min", ">") if direction > 0 else ("max", "<")
        return self._db.value(f"SELECT {pick}(id) FROM images WHERE id {compare} ?", (image_id,))

    def of_patient(self, patient_id: str) -> list[ImageRecord]:
        """All that have this id, whatever the issuer or name, and the rest of their studies."""
        with self._db.snapshot():
            self._study_index.prepare()
            return self._where(
                f"patient_id = ? OR id IN (SELECT image_id FROM {MEMBERSHIP} WHERE family = ?)",
                patient_id,
                BY_ID + patient_id,
            )

    def in_split(self, split: str) -> list[ImageRecord]:
        return self._where("split = ?", split)

    def with_digests(self, digests: Iterable[str]) -> list[ImageRecord]:
        return self._where("digest IN (SELECT value FROM json_each(?))", json.dumps(list(digests)))

    def matching(self, name: str, limit: int) -> list[ImageRecord]:
        """Some images that have this study UID, patient id or file name; any, if it is empty."""
        ids = "SELECT id FROM images WHERE ? IN ('', study_uid, patient_id, name) LIMIT ?"
        return self._where(f"id IN ({ids})", name, limit)

    def of_study(self, uid: str) -> list[ImageRecord]:
        """The images with this Study Instance UID, whichever patient they name."""
        return self._where("study_uid = ?", uid)

    def of_instance(self, uid: str) -> list[ImageRecord]:
        return self._where("instance_uid = ?", uid)

    def stacks(self) -> list[ImageRecord]:
        """The stacks that are held as single files."""
        return self._where("""instr(header, '"slices":[{')""")

    def named(self, name_or_id: str) -> list[ImageRecord]:
        """The images with this file name, or with this number in the worklist."""
        # A Mac may store an accent apart from its letter.
        forms = (unicodedata.normalize(form, name_or_id) for form in ("NFC", "NFD"))
        return self._where("name IN (?1, ?2, ?3) OR id = ?1", name_or_id, *forms)

    def is_empty(self) -> bool:
        return not self._db.value("SELECT 1 FROM images LIMIT 1")

    def splits(self) -> list[str]:
        """The names of the splits in use, sorted; the empty one if an image is in none."""
        return [name for (name,) in self._db.run("SELECT DISTINCT split FROM images ORDER BY 1")]

    def count(self) -> int:
        return self._db.value("SELECT count(*) FROM images")

    def _where(self, condition: str, *values: Any) -> list[ImageRecord]:
        """`condition` is SQL of our own; anything from a user goes in `values`."""
        rows = self._db.run(f"SELECT {_COLUMNS} FROM images WHERE {condition} ORDER BY id", values)
        folder = self._db.path.parent
        with self._db.decoding():
            records = [
                ImageRecord(
                    digest, folder / path, size, modified, decode(header, Header), split, image_id
                )
                for digest, path, size, modified, header, split, image_id in rows
            ]
        return [self._updated(record) for record in records] if self.unstored else records

    def _updated(self, record: ImageRecord) -> ImageRecord:
        own = self.unstored.get(record.digest)
        return replace(record, header=record.header.updated(own)) if own else record

    def _stored_path(self, path: Path) -> str:
        """Relative for a file under the project's folder, so that they can move together."""
        folder = self._db.path.parent
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def _values(self, record: ImageRecord) -> tuple[Any, ...]:
        header = record.header
        return (
            self._stored_path(record.path),
            record.size,
            record.modified_ns,
            record.name,
            header.patient_id,
            header.study_uid,
            header.instance_uid,
            record.split,
            encode(header),
        )


def _same_file(a: Path, b: Path) -> bool:
    """Also in another letter case, where the file system takes that for the same name."""
    real_a, real_b = os.path.realpath(a), os.path.realpath(b)
    with suppress(OSError):
        return real_a == real_b or (real_a.casefold() == real_b.casefold() and a.samefile(b))
    return False
