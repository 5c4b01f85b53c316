"""Which images make up a study, and which studies are its priors."""

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.imaging.names import around_view
from mammoviewer.project.database import Database
from mammoviewer.project.images import Images

_MOST_IMAGES = 200
"""More images than this under one patient id means that the id is a placeholder."""


class Studies:
    def __init__(self, database: Database, images: Images) -> None:
        self._db, self._images = database, images

    def of(self, record: ImageRecord) -> Study:
        return next(s for s in self._of_patient(record) if record.id in s.image_ids)

    def priors(self, study: Study) -> tuple[Study, ...]:
        """The patient's earlier studies, the latest first."""
        earlier = (s for s in self._of_patient(study.images[0]) if "" < s.date < study.date)
        return tuple(sorted(earlier, key=lambda prior: prior.date, reverse=True))

    def is_latest(self, study: Study) -> bool:
        return not any("" < study.date < s.date for s in self._of_patient(study.images[0]))

    def all(self) -> list[Study]:
        studies: dict[int, Study] = {}
        for record in self._images.all():
            if record.id not in studies:
                study = self.of(record)
                studies |= dict.fromkeys(study.image_ids, study)
        return [study for image_id, study in studies.items() if image_id == study.image_ids[0]]

    def _of_patient(self, record: ImageRecord) -> list[Study]:
        header = record.header
        column, value = ("patient_id", header.patient_id)
        if not value:
            column, value = "study_uid", header.study_uid
        if not value:
            return [Study(self._named_alike(record))]
        ids = f"SELECT id FROM images WHERE {column} = ? LIMIT {_MOST_IMAGES + 1}"
        related = self._images.where(f"id IN ({ids})", value)
        if len(related) > _MOST_IMAGES:
            study = self._images.where("study_uid = ? AND study_uid != ''", header.study_uid)
            return [Study(tuple(study) if 0 < len(study) <= _MOST_IMAGES else (record,))]
        studies: dict[str, list[ImageRecord]] = {}
        for other in related:
            if other.header.patient_name == header.patient_name:
                key = other.header.study_uid or other.header.study_date
                studies.setdefault(key, []).append(other)
        return [Study(tuple(images)) for images in studies.values()]

    def _named_alike(self, record: ImageRecord) -> tuple[ImageRecord, ...]:
        """Files of one folder whose names differ only in side and view."""
        parts = around_view(record.name)
        if parts is None:
            return (record,)
        stored = self._db.value("SELECT path FROM images WHERE id = ?", (record.id,))
        start = stored.removesuffix(record.name) + parts[0]
        ids = f"SELECT id FROM images WHERE path >= ? AND path < ? LIMIT {_MOST_IMAGES}"
        near = self._images.where(
            f"id IN ({ids}) OR id = ?", start, start + "\U0010ffff", record.id
        )
        return tuple(
            other
            for other in near
            if (other.path.parent, around_view(other.name)) == (record.path.parent, parts)
            and not other.header.patient_id
        )
