"""Model results as a project keeps them: the latest of each model for each finding or image.

A study's result and its parts are kept beside those that someone asked a model for, so that
neither replaces the other.
"""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.domain.serial import from_plain, to_plain
from mammoviewer.imaging.arrays import Box
from mammoviewer.project.database import Database
from mammoviewer.project.images import Images
from mammoviewer.project.records import Records
from mammoviewer.project.studies import Studies
from mammoviewer.times import now

KIND = "prediction"
STUDY_KIND = "predicted-study"
"""By image id, the ids of its study's images when a study model last judged it."""
VERSION = 1
_BACKGROUND = "background/"


class HasDatabase(Protocol):
    """A project."""

    database: Database


@dataclass(frozen=True, eq=False)
class StoredPrediction:
    """A prediction, with what it was about."""

    image_id: int
    prediction: Prediction
    finding_id: str = ""
    """Empty for a result about the whole image."""
    region: Outline | None = None
    """The finding's outline when the model ran."""
    frame: int = 0
    time: str = field(default_factory=now)
    kinds: tuple[Kind, ...] = ()
    """The types that the finding may have while the result holds: see `kinds_for`. If it is
    left empty, the project works them out from the finding's history."""
    study: tuple[str, ...] = ()
    """For a study model, the digests of the study's images. Each of them holds the result."""
    signature: str = ""
    """A hash of the model and its input, by which a batch run skips what it has judged."""

    @property
    def key(self) -> str:
        return f"{self.image_id}/{self.frame}/{self.finding_id}/{self.prediction.model}"

    @cached_property
    def background(self) -> bool:
        """Whether it came with the study's result, and so is hidden until a reader asks."""
        return not ModelStamp.of(self.prediction).asked

    @property
    def record_key(self) -> str:
        return _BACKGROUND * self.background + self.key

    def asked_for(self) -> "StoredPrediction":
        """A background result as if someone had run its model now."""
        stamp = replace(ModelStamp.of(self.prediction), asked=True)
        return replace(self, prediction=stamp.on(self.prediction), time=now())


def kinds_for(kind: Kind, known: Sequence[str]) -> tuple[Kind, ...]:
    """The types that a finding may have while a result about it holds.

    It must keep its type; one that had none may get any that the model knows.
    An empty `known` means every type.
    """
    if kind is Kind.UNSPECIFIED:
        return tuple(other for other in Kind if other is kind or other in known or not known)
    return kind, Kind.UNSPECIFIED


def record_of(stored: StoredPrediction) -> dict[str, Any]:
    """The document that a project keeps under KIND and `stored.record_key`."""
    prediction = stored.prediction
    maps = [_map_to_json(each) for each in prediction.maps]
    return {
        "version": VERSION,
        "prediction": to_plain(replace(prediction, maps=())) | {"maps": maps},
        "finding": stored.finding_id,
        "region": to_plain(stored.region),
        "frame": stored.frame,
        "time": stored.time,
        "kinds": stored.kinds,
        "study": stored.study,
        "signature": stored.signature,
    }


def store_prediction(project: HasDatabase, stored: StoredPrediction) -> StoredPrediction:
    """Store a result in place of the model's earlier one, and return it as it is stored."""
    database, image_id = project.database, stored.image_id
    with database.changing(image_id):
        stored = _with_kinds(database, stored)
        if Images(database).get(image_id) is not None:
            Records(database).put(KIND, stored.record_key, record_of(stored), image_id=image_id)
            if stored.study:  # Not tied to the image: it is needed when that is removed.
                ids = [record.id for record in study_of(database, image_id)]
                Records(database).put(STUDY_KIND, str(image_id), ids)
    return stored


def store_assessment(project: HasDatabase, results: Sequence[StoredPrediction]) -> None:
    """Store a study's result and its parts, in place of all earlier ones."""
    records = Records(project.database)
    with project.database.transaction():
        for image_id in {stored.image_id for stored in results}:
            for key in records.all(KIND, image_id=image_id):
                if key.startswith(_BACKGROUND):
                    records.remove(KIND, key)
        for stored in results:
            store_prediction(project, stored)


def remove_prediction(project: HasDatabase, stored: StoredPrediction) -> None:
    """Remove a result, and a study model's from all of the study's images."""
    database, copies = project.database, [stored]
    with database.transaction():
        for record in study_of(database, stored.image_id) if stored.study else ():
            copies.append(replace(stored, image_id=record.id, frame=record.header.middle_frame))
        for copy in copies:
            database.changed(copy.image_id)
            Records(database).remove(KIND, copy.record_key)


def study_of(database: Database, image_id: int) -> tuple[ImageRecord, ...]:
    """The images of an image's study; none if it has been removed."""
    images = Images(database)
    record = images.get(image_id)
    return Studies(database, images).of(record).images if record else ()


def predictions_of(project: HasDatabase, image_id: int) -> list[StoredPrediction]:
    """An image's results, oldest first, also for changed findings but not for a changed study."""
    return read_predictions(project.database, image_id)


def read_predictions(
    database: Database, image_id: int, *, maps: bool = True
) -> list[StoredPrediction]:
    """As `predictions_of`. Where a model has a background result and another, it is the later."""
    found = every_prediction(database, image_id, maps=maps)
    latest = {stored.key: stored for stored in found}
    return [stored for stored in found if latest[stored.key] is stored]


def background_results(
    database: Database, study: Sequence[ImageRecord], *, maps: bool = True
) -> list[StoredPrediction]:
    """A study's result and its parts, on all its images."""
    found = (each for record in study for each in every_prediction(database, record.id, maps=maps))
    return [stored for stored in found if stored.background]


def every_prediction(
    database: Database, image_id: int, *, maps: bool = True
) -> list[StoredPrediction]:
    """An image's background results and all others, oldest first."""
    with database.decoding():
        found = [
            _from_record(image_id, data, maps)
            for data in Records(database).all(KIND, image_id=image_id).values()
            if data["version"] <= VERSION
        ]
        if any(stored.study for stored in found):
            digests = {record.digest for record in study_of(database, image_id)}
            found = [stored for stored in found if set(stored.study) in (set(), digests)]
        return [_with_kinds(database, stored) for stored in sorted(found, key=lambda s: s.time)]


def _from_record(image_id: int, data: dict[str, Any], maps: bool) -> StoredPrediction:
    return StoredPrediction(
        image_id,
        _prediction(data["prediction"] | ({} if maps else {"maps": ()})),
        data["finding"],
        data["region"] and Outline.from_json(data["region"]),
        data["frame"],
        data["time"],
        tuple(map(Kind, data.get("kinds", ()))),
        tuple(data.get("study", ())),
        data.get("signature", ""),
    )


def _with_kinds(database: Database, stored: StoredPrediction) -> StoredPrediction:
    """Format 1 kept no types. The model is then taken to know masses, as the shipped ones do."""
    if stored.kinds or not stored.finding_id:
        return stored
    states = database.run(
        "SELECT time, json_extract(data, '$.kind') FROM readings"
        " JOIN revisions ON reading_id = readings.id"
        " WHERE image_id = ? AND finding_id = ? AND data IS NOT NULL ORDER BY revisions.id",
        (stored.image_id, stored.finding_id),
    )
    earlier = [kind for time, kind in states if time <= stored.time]
    kind = earlier[-1] if earlier else states[0][1] if states else Kind.UNSPECIFIED
    return replace(stored, kinds=kinds_for(Kind(kind), [Kind.MASS]))


def _prediction(plain: dict[str, Any]) -> Prediction:
    typed: dict[str, Any] = {
        "model": from_plain(plain["model"], str),
        "task": from_plain(plain["task"], str),
        "outlines": tuple(map(Outline.from_json, plain["outlines"])),
        "maps": tuple(map(_map_from_json, plain["maps"])),
        "marks": tuple(from_plain(plain["marks"], list[Mark])),
        "notes": tuple(plain["notes"]),
    }
    return Prediction(**plain | typed)


def _map_to_json(shown: Map) -> dict[str, Any]:
    packed = zlib.compress(shown.codes.tobytes())
    return {
        "name": shown.name,
        "box": [float(edge) for edge in shown.box],
        "classes": shown.classes,
        "shape": shown.values.shape,
        "codes": base64.b64encode(packed).decode(),
    }


def _map_from_json(data: dict[str, Any]) -> Map:
    packed = base64.b64decode(data["codes"])
    codes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(data["shape"])
    values = codes if data["classes"] else codes / np.float32(255)
    return Map(data["name"], Box(*data["box"]), values, tuple(data["classes"]))
