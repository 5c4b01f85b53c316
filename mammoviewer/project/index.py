"""What the worklist knows of each image, brought up to date as each transaction commits.

All of it is derived from the other tables.
"""

import json
from collections import defaultdict
from itertools import product

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading, Role, Status
from mammoviewer.domain.truth import Doubt, clear_against_evidence, consensus_of, is_read, standing
from mammoviewer.project.columns import Columns
from mammoviewer.project.database import Database
from mammoviewer.project.images import Images
from mammoviewer.project.readings import Readings

# The names, types and bits below are stored in projects: add to them, but never change one.
IMAGE, EVERYONE, DISAGREEMENT = "image", "everyone", "disagreement"
READER, SCORE, SUSPICION = "reader:", "score:", "suspicion"
CLASS = "class:"
"""Starts the name of a column of one own class's pathologies: see `class_column`."""
STATE, TRAITS, LEVEL, PATHOLOGIES = "u1", "<u4", "<u2", "u1"

EXISTS, AUDITED, SETTLED, UNSETTLED = 1, 2, 4, 8
CLEAR, FINDINGS, DONE, FLAGGED, COMMENTED = 1, 2, 4, 8, 16
OWN_LESION = "own"
"""Stands among the kinds for all own classes that are lesions. Anatomy sets no trait."""
_KINDS = (
    Kind.UNSPECIFIED,
    Kind.MASS,
    Kind.CALCIFICATION,
    Kind.DISTORTION,
    Kind.ASYMMETRY,
    Kind.OTHER,
    OWN_LESION,
)
_PATHOLOGIES = (Pathology.UNKNOWN, Pathology.BENIGN, Pathology.MALIGNANT)
_LABELS = {pair: 256 << bit for bit, pair in enumerate(product(_KINDS, _PATHOLOGIES))}
_STEPS = 10_000


def label_bits(kind: str | None = None, pathology: Pathology | None = None) -> int:
    """The traits that say that one finding has this kind and this pathology."""
    return sum(
        bit for (k, p), bit in _LABELS.items() if kind in (None, k) and pathology in (None, p)
    )


def class_column(traits: str, class_name: str) -> str:
    """The name of an own class's column, given that of a reader's or everyone's traits."""
    return f"{CLASS}{traits}/{class_name}"


def pathology_bits(pathology: Pathology | None = None) -> int:
    """In an own class's column."""
    return sum(1 << bit for bit, each in enumerate(_PATHOLOGIES) if pathology in (None, each))


def level(share: float) -> int:
    """A number from 0 to 1 as a column's entry, where 0 is kept for "none"."""
    return 1 + round(min(max(share, 0), 1) * _STEPS)


def share(level: int) -> float | None:
    return (level - 1) / _STEPS if level else None


class Index:
    """Keeps the packed columns and the text search in step with the other tables."""

    def __init__(self, database: Database, images: Images, readings: Readings) -> None:
        self._db, self._images, self._readings = database, images, readings
        self._columns = Columns(database)

    def refresh(self, ids: list[int]) -> None:
        among, listed = "IN (SELECT value FROM json_each(?))", (json.dumps(ids),)
        state, everyone, differences = (dict.fromkeys(ids, 0) for _ in range(3))
        traits: dict[str, dict[int, int]] = {
            reader_id: dict.fromkeys(ids, 0)
            for (reader_id,) in self._db.run("SELECT id FROM readers WHERE role != 'learner'")
        }
        texts: dict[int, list[str]] = defaultdict(list)
        classes: dict[str, dict[int, int]] = defaultdict(lambda: dict.fromkeys(ids, 0))

        def note_classes(whose: str, reading: Reading) -> None:
            for finding in reading.findings:
                if finding.label:
                    column = classes[class_column(whose, finding.label)]
                    column[reading.image_id] |= pathology_bits(finding.pathology)

        for image_id, reader_id, flagged, comment in self._db.run(
            f"SELECT image_id, reader_id, flagged, comment FROM remarks WHERE image_id {among}",
            listed,
        ):
            if reader_id in traits:
                traits[reader_id][image_id] = FLAGGED * flagged | COMMENTED * bool(comment)
                texts[image_id].append(comment)
        for (image_id,) in self._db.run(
            f"SELECT image_id FROM problems WHERE NOT dismissed AND image_id {among}", listed
        ):
            state[image_id] = AUDITED

        readings = self._readings.of_images(ids)
        words = {}
        for image in self._images.many(ids):
            state[image.id] |= EXISTS
            # A reader's own column follows the round in hand, so that a repeat shows as unread.
            rounds = sorted(readings[image.id], key=lambda reading: reading.round)
            for reading in {r.reader.id: r for r in rounds}.values():
                traits[reading.reader.id][image.id] |= _traits(reading)
                note_classes(READER + reading.reader.id, reading)
            for own in traits.values():
                everyone[image.id] |= own[image.id] & (FLAGGED | COMMENTED)
            compared = []
            for reading in standing(readings[image.id]):
                everyone[image.id] |= _traits(reading)
                note_classes(EVERYONE, reading)
                for finding in reading.findings:
                    texts[image.id] += [finding.label, finding.note, *finding.descriptors.values()]
                if is_read(reading) and reading.reader.role is not Role.CONSENSUS:
                    compared.append(reading)
            if consensus_of(readings[image.id]):
                doubt = self._readings.truth_among(readings[image.id]).doubt
                state[image.id] |= UNSETTLED if doubt is Doubt.UNSETTLED else SETTLED
            if state[image.id] & UNSETTLED or clear_against_evidence(readings[image.id]):
                differences[image.id] = level(1)
            elif len(compared) > 1:
                # Deferred, with shapely: it would add 30 ms to every launch.
                from mammoviewer.domain.matching import disagreement

                differences[image.id] = level(disagreement(compared, image.header))
            words[image.id] = (
                _names(image),
                "\n".join(filter(None, dict.fromkeys(texts[image.id]))),
            )

        self._columns.write(IMAGE, STATE, state)
        self._columns.write(EVERYONE, TRAITS, everyone)
        self._columns.write(DISAGREEMENT, LEVEL, differences)
        for reader_id, own in traits.items():
            self._columns.write(READER + reader_id, TRAITS, own)
        for name in {*classes, *(CLASS + name for name in self._columns.names(CLASS))}:
            self._columns.write(name, PATHOLOGIES, classes[name])
        self._store_words(ids, words)

    def _store_words(self, ids: list[int], words: dict[int, tuple[str, str]]) -> None:
        for image_id in ids:
            rows = self._db.run("SELECT names, said FROM search WHERE rowid = ?", (image_id,))
            wanted = words.get(image_id)
            if rows == [wanted]:
                continue
            if rows:
                self._db.run("DELETE FROM search WHERE rowid = ?", (image_id,))
            if wanted:
                self._db.run(
                    "INSERT INTO search (rowid, names, said) VALUES (?, ?, ?)", (image_id, *wanted)
                )


def _traits(reading: Reading) -> int:
    bits = {Status.UNREAD: 0, Status.CLEAR: CLEAR, Status.FINDINGS: FINDINGS}[reading.status]
    for finding in reading.lesions:
        bits |= _LABELS[OWN_LESION if finding.label else finding.kind, finding.pathology]
    return bits | DONE * reading.summary.finished


def _names(image: ImageRecord) -> str:
    header = image.header
    names = (header.patient_id, header.patient_name, header.study_date, header.label, image.split)
    return "\n".join(filter(None, (image.name, *names)))
