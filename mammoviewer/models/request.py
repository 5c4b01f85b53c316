"""One question to a model about a project's images, and how its answer is stored."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoviewer import __version__
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.errors import Refusal
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.assessing import assess, assessing_models
from mammoviewer.models.predict import Model, predict, predict_study
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView
from mammoviewer.project.predictions import StoredPrediction, kinds_for

ReadImage = Callable[[ImageRecord, int], Mammogram]


@dataclass(frozen=True)
class Request:
    """Asks about one frame of an image, about a finding on it, or about the image's study."""

    record: ImageRecord
    frame: int
    finding: Finding | None = None
    study: tuple[ImageRecord, ...] = ()
    """For a study model: all images of the study. Of a stack it sees the middle frame."""

    @property
    def finding_id(self) -> str:
        return self.finding.id if self.finding else ""

    def signature(self, model: Model) -> str:
        """A hash of all that the answer depends on; empty if that cannot be known."""
        images = [(r.digest, repr(r.header)) for r in self.study or (self.record,)]
        finding = self.finding
        region = finding and finding.outline and (finding.outline.to_json(), finding.kind)
        facts = [__version__, model.digest, images, None if self.study else self.frame, region]
        return model.digest and hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    def answer(self, model: Model, read: ReadImage, run: Run) -> list[StoredPrediction]:
        """The result for the image, or one for each image of the study. Raises Refusal."""
        if self.study:
            return self._answer_study(model, read, run)
        finding = self.finding
        outline, kind = (finding.outline, finding.kind) if finding else (None, Kind.UNSPECIFIED)
        stored = StoredPrediction(
            self.record.id,
            predict(model, read(self.record, self.frame), outline, run, kind),
            self.finding_id,
            outline,
            self.frame,
            kinds=kinds_for(kind, model.card.kinds) if finding else (),
            signature=self.signature(model),
        )
        return [stored]

    def _answer_study(self, model: Model, read: ReadImage, run: Run) -> list[StoredPrediction]:
        images = [_read_view(read, record) for record in self.study]
        prediction, signature = predict_study(model, images, run), self.signature(model)
        return [
            StoredPrediction(
                record.id,
                _for_view(prediction, view),
                frame=record.header.middle_frame,
                study=tuple(each.digest for each in self.study),
                signature=signature,
            )
            for view, record in enumerate(self.study)
        ]


def assess_study(study: Sequence[ImageRecord], read: ReadImage, run: Run) -> list[StoredPrediction]:
    """The study's result and its parts, for each of its images."""
    models, study = assessing_models(run), tuple(study)
    views = [StudyView(r.header, partial(read, r, r.header.middle_frame)) for r in study]
    stored = []
    for record, predictions in zip(study, assess(views, run), strict=True):
        for prediction in predictions:
            model = models.get(prediction.model)
            whole = study if model is None or model.card.recipe.compares_views else ()
            request = Request(record, record.header.middle_frame, study=whole)
            stored.append(
                StoredPrediction(
                    record.id,
                    prediction,
                    frame=request.frame,
                    study=tuple(each.digest for each in whole),
                    signature=request.signature(model) if model else "",
                )
            )
    return stored


def _read_view(read: ReadImage, record: ImageRecord) -> Mammogram:
    try:
        return read(record, record.header.middle_frame)
    except ImageError as error:
        cause = str(error).removeprefix(f"{record.path}: ")
        raise Refusal(f"The study's {record.header.label or 'other'} view {cause}.") from error


def _for_view(prediction: Prediction, view: int) -> Prediction:
    """A study's prediction for one view. Only the deciding view keeps the overlay."""
    if view == prediction.details.get("view"):
        return prediction
    return replace(prediction, outlines=(), maps=(), marks=())
