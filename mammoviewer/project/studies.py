"""A project's studies and patients. `grouping.py` has the rule that forms them."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.study import Study
from mammoviewer.project.database import Database
from mammoviewer.project.grouping import BY_ID
from mammoviewer.project.images import Images
from mammoviewer.project.study_index import MEMBERSHIP, SAME_ID, StudyIndex

_STUDY_OF_IMAGE = "(SELECT study FROM study_images WHERE image_id = ?)"
_PATIENT_OF_IMAGE = f"(SELECT patient FROM studies WHERE id = {_STUDY_OF_IMAGE})"


class Studies:
    """Finds studies. Lists of them, other than priors, are in the order of their first images."""

    def __init__(self, database: Database, images: Images) -> None:
        self._db, self._images, self._index = database, images, StudyIndex(database)

    def of(self, record: ImageRecord) -> Study:
        """The image's study. An image that is not in the project is a study of its own."""
        found = self._where(f"studies.id = {_STUDY_OF_IMAGE}", record.id)
        header = record.header
        patient = Patient(header.patient_id, header.patient_issuer, header.patient_name)
        return found[0] if found else Study((record,), patient)

    def of_images(self, image_ids: Iterable[int]) -> list[Study]:
        """The studies that these images belong to."""
        own = "SELECT study FROM study_images WHERE image_id IN (SELECT value FROM json_each(?))"
        return self._where(f"studies.id IN ({own})", json.dumps(list(image_ids)))

    def all(self) -> list[Study]:
        return self._where("1")

    def of_patient(self, study: Study) -> list[Study]:
        """All studies of this study's patient."""
        return self._where(f"patient = {_PATIENT_OF_IMAGE}", study.images[0].id)

    def priors(self, study: Study, *, any_name: bool = False) -> tuple[Study, ...]:
        """The patient's earlier studies, the latest first.

        `any_name` adds those under the same id and another name, for whoever can warn of that.
        """
        patients = SAME_ID.format(patient=_PATIENT_OF_IMAGE) if any_name else _PATIENT_OF_IMAGE
        earlier = self._where(
            f"patient IN {patients} AND date != '' AND date < ?",
            study.images[0].id,
            study.date,
        )
        return tuple(sorted(earlier, key=lambda prior: prior.date, reverse=True))

    def is_latest(self, study: Study) -> bool:
        """Whether the patient's id has no study with a later date."""
        later = f"SELECT 1 FROM studies WHERE id = {_STUDY_OF_IMAGE} AND NOT latest"
        return not self._run(later, study.images[0].id)

    def others_with_id(self, patient: Patient) -> list[Patient]:
        """Those who have this patient's id under another issuer or name."""
        rows = self._run(
            "SELECT patient_id, issuer, name, id FROM patients WHERE family = ? AND id != ?"
            " ORDER BY id",
            BY_ID + patient.id,
            patient.number,
        )
        return [Patient(*row) for row in rows]

    def maybe_same_patient(self, patient: Patient) -> list[Patient]:
        """`others_with_id`, without those whom another issuer shows to be other people."""
        return [other for other in self.others_with_id(patient) if patient.may_be(other)]

    def reusing_an_id(self) -> dict[int, int]:
        """By image, the number of a patient whose id an earlier patient has too."""
        rows = self._run(
            f"SELECT image_id, patient, images.patient_id FROM {MEMBERSHIP}"
            " JOIN images ON images.id = image_id WHERE images.patient_id != '' ORDER BY patient"
        )
        first: dict[str, int] = {}
        return {
            image_id: number
            for image_id, number, patient_id in rows
            if first.setdefault(patient_id, number) != number
        }

    def image_ids_by_patient(self) -> list[list[int]]:
        patients = defaultdict(list)
        for patient, image_id in self._run(f"SELECT patient, image_id FROM {MEMBERSHIP}"):
            patients[patient].append(image_id)
        return list(patients.values())

    def _run(self, sql: str, *values: Any) -> list[Any]:
        with self._db.snapshot():
            self._index.prepare()
            return self._db.run(sql, values)

    def _where(self, condition: str, *values: Any) -> list[Study]:
        with self._db.snapshot():
            rows = self._run(
                f"SELECT image_id, study, patient_id, issuer, name, patient FROM {MEMBERSHIP}"
                f" WHERE {condition} ORDER BY image_id",
                *values,
            )
            records = self._images.many(row[0] for row in rows)
        studies = defaultdict(list)
        with self._db.decoding():
            for row, record in zip(rows, records, strict=True):
                studies[row[1:]].append(record)
        return [Study(tuple(images), Patient(*key[1:])) for key, images in studies.items()]
