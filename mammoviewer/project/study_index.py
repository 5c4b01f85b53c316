"""The tables of patients and studies, which are derived from the images' headers and paths."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from mammoviewer.project import schema
from mammoviewer.project.database import Database
from mammoviewer.project.grouping import BY_ID, MOST_IMAGES, ImageKeys, family_of, patients_in

_OUTDATED = -1
_LISTED = "(SELECT value FROM json_each(?))"
MEMBERSHIP = (
    "study_images JOIN studies ON studies.id = study JOIN patients ON patients.id = patient"
)
SAME_ID = f"""(
SELECT other.id FROM patients AS own JOIN patients AS other USING (family, issuer)
WHERE own.id = {{patient}} AND (other.id = own.id OR family GLOB '{BY_ID}*')
)"""
"""A patient, and those under the same id and issuer but another name. Their studies are dated
against each other, so that a prior is not lost to a change of name."""
_HEADER_FIELDS = ", ".join(
    f"iif(json_valid(header), ifnull(json_extract(header, '$.{name}'), '') || '', '')"
    for name in ("patient_issuer", "patient_name", "study_date")
)


class StudyIndex:
    """Keeps the tables in step with the images.

    A file of an earlier format lacks them, so it gets temporary ones when they are first needed.
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def note(self, image_id: int) -> None:
        """Queue an image for regrouping: after adding it, and before changing or removing it."""
        before = self._db.run("SELECT patient_id, study_uid FROM images WHERE id = ?", (image_id,))
        self._db.ungrouped.setdefault(image_id, []).extend(before)

    def prepare(self) -> None:
        """Bring the tables up to date before they are read."""
        pending = self._db.ungrouped
        if self._are_stored():
            if pending:
                self._regroup_queued()
        elif pending or self._db.temporary_studies != self._db.version():
            with self._db.snapshot():
                self._db.temporary_studies = _OUTDATED
                self.build("temp")
                if not self._db.writing:  # A rollback would take them back too.
                    self._db.temporary_studies = self._db.version()

    def refresh(self) -> None:
        """Regroup the queued images as a transaction commits."""
        if not self._db.ungrouped:
            return
        if self._are_stored():
            self._regroup_queued()
        else:
            self._db.temporary_studies = _OUTDATED
        self._db.ungrouped.clear()

    def build(self, where: str = "main") -> None:
        """Make the tables and fill them."""
        self._drop_temporary()
        self._db.run_script(schema.STUDY_TABLES.format(where=where))
        self._regroup({image_id: [] for (image_id,) in self._db.run("SELECT id FROM images")})

    def _are_stored(self) -> bool:
        """Whether the file has the tables. Another window may upgrade it or restore a backup."""
        stored = self._db.format() >= schema.FIRST_WITH_STUDIES
        if stored and self._db.temporary_studies is not None:
            self._drop_temporary()
        return stored

    def _drop_temporary(self) -> None:
        for table in ("study_images", "studies", "patients"):
            self._db.run(f"DROP TABLE IF EXISTS temp.{table}")

    def _regroup_queued(self) -> None:
        for image_id in self._regroup(self._db.ungrouped):
            self._db.changed(image_id)

    def _regroup(self, changed: dict[int, list[tuple[str, str]]]) -> set[int]:
        """Returns the images that were regrouped: these, and the rest of their families."""
        images = self._members(changed)
        keys: Counter[tuple[str, str]] = Counter()
        now = [(image.patient_id, image.study_uid) for image in images.values()]
        for patient_id, study_uid in (*now, *(pair for own in changed.values() for pair in own)):
            keys.update((("patient_id", patient_id), ("study_uid", study_uid)))

        @cache
        def sharing(column: str, value: str) -> list[tuple[int, str]]:
            return self._db.run(
                f"SELECT id, patient_id FROM images WHERE {column} = ? LIMIT ?",
                (value, MOST_IMAGES + 1 + keys[column, value]),
            )

        # A change may make an id or a UID a placeholder, or end that, for the others that have it.
        reached = set(changed)
        for (column, value), count in keys.items():
            if value and len(sharing(column, value)) <= MOST_IMAGES + count:
                reached.update(image_id for image_id, _ in sharing(column, value))
        families: dict[str, list[ImageKeys]] = defaultdict(list)
        done: set[int] = set()
        while fresh := reached - done:
            images |= self._members(fresh - images.keys())
            names = self._families_of(fresh)
            for image_id in fresh & images.keys():
                names.add(name := family_of(images[image_id], sharing))
                families[name].append(images[image_id])
            done |= fresh
            reached |= self._take_out(names)
        self._store(families)
        return done

    def _members(self, image_ids: Collection[int]) -> dict[int, ImageKeys]:
        rows = self._db.run(
            f"SELECT id, path || '', patient_id || '', study_uid || '', {_HEADER_FIELDS}"
            f" FROM images WHERE id IN {_LISTED}",
            (json.dumps(list(image_ids)),),
        )
        return {row[0]: ImageKeys(*row) for row in rows}

    def _families_of(self, image_ids: Collection[int]) -> set[str]:
        rows = self._db.run(
            f"SELECT family FROM {MEMBERSHIP} WHERE image_id IN {_LISTED}",
            (json.dumps(list(image_ids)),),
        )
        return {family for (family,) in rows}

    def _take_out(self, families: Collection[str]) -> set[int]:
        """Delete these families' rows, and return their images."""
        where, listed = f"WHERE family IN {_LISTED}", (json.dumps(list(families)),)
        rows = self._db.run(f"SELECT image_id FROM {MEMBERSHIP} {where}", listed)
        self._db.run(f"DELETE FROM patients {where}", listed)
        return {image_id for (image_id,) in rows}

    def _store(self, families: dict[str, list[ImageKeys]]) -> None:
        patients, studies, members = [], [], []
        for family, images in families.items():
            dated: dict[object, list[tuple[int, int, str, str]]] = defaultdict(list)
            for visits in patients_in(family, sorted(images)):
                own, number = sorted(image for visit in visits for image in visit), visits[0][0].id
                issuer = _first(i.issuer for i in own)
                named = _first(i.patient_id for i in own), issuer, _first(i.name for i in own)
                patients.append((number, family, *named))
                for visit in visits:
                    study = visit[0].id, number, visit[0].study_uid, _first(i.date for i in visit)
                    dated[issuer if family.startswith(BY_ID) else number].append(study)
                    members += [(image.id, visit[0].id) for image in visit]
            for history in dated.values():
                dates = [study[3] for study in history]
                studies += [(*study, *_place_in_time(study[3], dates)) for study in history]
        self._db.run_many("INSERT INTO patients VALUES (?, ?, ?, ?, ?)", patients)
        self._db.run_many("INSERT INTO studies VALUES (?, ?, ?, ?, ?, ?)", studies)
        self._db.run_many("INSERT INTO study_images VALUES (?, ?)", members)


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _place_in_time(date: str, dates: Sequence[str]) -> tuple[bool, int]:
    """Whether no study is later, and how many are earlier. One without a date is neither."""
    return not any("" < date < other for other in dates), sum("" < other < date for other in dates)
