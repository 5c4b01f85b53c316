"""Model results as a project keeps them: the latest of each model for each finding or image."""

import base64
import datetime
import zlib
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from mammoviewer.findings.outline import Outline
from mammoviewer.findings.prediction import Map, Mark, Prediction
from mammoviewer.imaging.arrays import Box
from mammoviewer.project.store import Project

KIND = "prediction"
VERSION = 1


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True, eq=False)
class StoredPrediction:
    image_id: int
    prediction: Prediction
    finding_id: str = ""
    """Empty for a result about the whole image."""
    region: Outline | None = None
    """The finding's outline when the model ran. If it differs now, the result is stale."""
    frame: int = 0
    time: str = field(default_factory=_now)

    @property
    def key(self) -> str:
        return f"{self.image_id}/{self.frame}/{self.finding_id}/{self.prediction.model}"


def record_of(stored: StoredPrediction) -> dict[str, Any]:
    """The document that a project keeps under KIND and `stored.key`."""
    said = stored.prediction
    plain = {item.name: getattr(said, item.name) for item in fields(said)} | {
        "outlines": [outline.to_json() for outline in said.outlines],
        "maps": [_map_to_json(each) for each in said.maps],
        "marks": [asdict(mark) for mark in said.marks],
    }
    return {
        "version": VERSION,
        "prediction": plain,
        "finding": stored.finding_id,
        "region": stored.region and stored.region.to_json(),
        "frame": stored.frame,
        "time": stored.time,
    }


def store_prediction(project: Project, stored: StoredPrediction) -> None:
    """Also gives the worklist the model's highest score on this image."""
    data = record_of(stored)
    with project.transaction():
        if project.images.get(stored.image_id) is not None:
            project.records.put(KIND, stored.key, data, image_id=stored.image_id)
            _rescore(project, stored)


def remove_prediction(project: Project, stored: StoredPrediction) -> None:
    with project.transaction():
        project.records.remove(KIND, stored.key)
        _rescore(project, stored)


def predictions_of(project: Project, image_id: int) -> list[StoredPrediction]:
    """Oldest first."""
    found = [
        StoredPrediction(
            image_id,
            _prediction(data["prediction"]),
            data["finding"],
            data["region"] and Outline.from_json(data["region"]),
            data["frame"],
            data["time"],
        )
        for data in project.records.all(KIND, image_id=image_id).values()
        if data["version"] <= VERSION
    ]
    return sorted(found, key=lambda stored: stored.time)


def _rescore(project: Project, changed: StoredPrediction) -> None:
    model = changed.prediction.model
    said = [
        data["prediction"] for data in project.records.all(KIND, image_id=changed.image_id).values()
    ]
    scores = [p["score"] for p in said if p["model"] == model and p["score"] is not None]
    project.scores.put(changed.image_id, model, max(scores, default=float("nan")))


def _prediction(plain: dict[str, Any]) -> Prediction:
    typed: dict[str, Any] = {
        "outlines": tuple(map(Outline.from_json, plain["outlines"])),
        "maps": tuple(map(_map_from_json, plain["maps"])),
        "marks": tuple(Mark(**mark) for mark in plain["marks"]),
        "notes": tuple(plain["notes"]),
    }
    return Prediction(**plain | typed)


def _map_to_json(shown: Map) -> dict[str, Any]:
    """Values from 0 to 1 are kept to 8 bits."""
    codes = shown.values if shown.classes else np.rint(shown.values.clip(0, 1) * 255)
    packed = zlib.compress(codes.astype(np.uint8).tobytes())
    return {
        "name": shown.name,
        "box": [float(edge) for edge in shown.box],
        "classes": shown.classes,
        "shape": codes.shape,
        "codes": base64.b64encode(packed).decode(),
    }


def _map_from_json(data: dict[str, Any]) -> Map:
    packed = base64.b64decode(data["codes"])
    codes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(data["shape"])
    values = codes if data["classes"] else codes / np.float32(255)
    return Map(data["name"], Box(*data["box"]), values, tuple(data["classes"]))
