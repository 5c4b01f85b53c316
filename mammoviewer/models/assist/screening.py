"""The detector over a project's images. Each result is stored at once, so a run can resume."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.errors import ImageError
from mammoviewer.models.assist.base import MassLearner
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run
from mammoviewer.project.predictions import StoredPrediction, predictions_of, store_prediction
from mammoviewer.project.store import Project


class Screened(NamedTuple):
    record: ImageRecord
    said: Prediction | None
    reason: str = ""
    """Why there is no result."""


def screen(
    path: Path, model: Model, image_ids: Sequence[int] | None, run: Run
) -> Iterator[Screened]:
    """Images that these very weights have searched before are not searched again."""
    assert isinstance(model.learner, MassLearner)
    known = (model.card.name, model.learner.fingerprint)
    with Project(path) as project:
        records = project.images.all() if image_ids is None else project.images.many(image_ids)
        for index, record in enumerate(records):
            share = run.part(index / len(records), (index + 1) / len(records))
            share = share.titled(f"Image {index + 1} of {len(records)}")
            share.progress(0, "Reading")
            earlier = (stored.prediction for stored in predictions_of(project, record.id))
            said = next((p for p in earlier if (p.model, p.details.get("weights")) == known), None)
            if said is None:
                try:
                    image = record.load()
                    said = predict(model, image, None, share)
                except (Refusal, ImageError) as error:
                    yield Screened(record, None, str(error).removeprefix(f"{record.path}: "))
                    continue
                store_prediction(project, StoredPrediction(record.id, said, frame=image.frame))
            yield Screened(record, said)
