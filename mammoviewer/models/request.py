"""One question to a model about images, and how its answer is stored."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from mammoviewer import __version__
from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import MAP_VIEWS, Prediction
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import StudyResult
from mammoviewer.errors import Refusal
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.standing import why_not_searched
from mammoviewer.models import assessing
from mammoviewer.models.library import takes_study
from mammoviewer.models.predict import Model, predict, predict_study
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, compared, predict_views
from mammoviewer.models.tasks import Input
from mammoviewer.project.predictions import StoredPrediction, background_results, kinds_for
from mammoviewer.project.store import Project

ReadImage = Callable[[ImageRecord, int], Mammogram]


@dataclass(frozen=True)
class Request:
    """Asks about one frame of an image, about a finding on it, or about the image's study."""

    record: ImageRecord
    frame: int
    finding: Finding | None = None
    study: tuple[ImageRecord, ...] = ()
    """All images of the study, for a model that `takes_study`. Other models ignore it."""

    @property
    def finding_id(self) -> str:
        return self.finding.id if self.finding else ""

    def signature(self, model: Model) -> str:
        """A hash of all that the answer depends on; empty if that cannot be known."""
        if model.card.task == study_result.TASK:
            return assessment_signature(self.study or (self.record,), Run())
        if study := self.study_for(model):
            return _signature([model], study)
        finding = self.finding
        region = finding and finding.outline and (finding.outline.to_json(), finding.kind)
        return _signature([model], [self.record], self.frame, region)

    def answer(self, model: Model, read: ReadImage, run: Run) -> list[StoredPrediction]:
        """The result for the image, or those for the images of its study. Raises Refusal."""
        if model.card.task == study_result.TASK:
            return assess_study(self.study or (self.record,), read, run)
        if not self.study_for(model):
            return [self._answer_alone(model, read, run)]
        if model.card.input is Input.STUDY:
            return self._answer_study(model, read, run)
        return self._answer_views(model, read, run)

    def study_for(self, model: Model) -> tuple[ImageRecord, ...]:
        """None for an image that a run over its study leaves out, which is searched alone."""
        header, card = self.record.header, model.card
        left_out = why_not_searched(header, (r.header for r in self.study))
        whole = card.input is Input.STUDY or (takes_study(card) and not left_out)
        return self.study if whole else ()

    def _answer_alone(self, model: Model, read: ReadImage, run: Run) -> StoredPrediction:
        finding = self.finding
        outline, kind = (finding.outline, finding.kind) if finding else (None, Kind.UNSPECIFIED)
        prediction = predict_alone(model, read(self.record, self.frame), outline, run, kind)
        return StoredPrediction(
            self.record.id,
            _stamped(prediction, model, self.record),
            self.finding_id,
            outline,
            self.frame,
            kinds=kinds_for(kind, model.card.kinds) if finding else (),
            signature=self.signature(model),
        )

    def _answer_study(self, model: Model, read: ReadImage, run: Run) -> list[StoredPrediction]:
        """Of a stack the model sees the middle frame."""
        images = [_read_view(read, record) for record in self.study]
        prediction, signature = predict_study(model, images, run), self.signature(model)
        return [
            _in_study(record, _for_view(prediction, view), self.study, signature)
            for view, record in enumerate(self.study)
        ]

    def _answer_views(self, model: Model, read: ReadImage, run: Run) -> list[StoredPrediction]:
        asked = read(self.record, self.frame)
        check_image(asked)  # A refusal does not wait for the other views.
        reader = _StudyReader(
            self.study, lambda r, frame: asked if r.id == self.record.id else read(r, frame)
        )
        (answers,) = predict_views([model], reader.views(), run)
        signature, results = self.signature(model) if reader.complete else "", []
        for record, answer in zip(self.study, answers, strict=True):
            if isinstance(answer, Prediction):
                stamped = _stamped(answer, model, record)
                results.append(_in_study(record, stamped, self.study, signature))
            elif record.id == self.record.id:
                raise Refusal(answer)
        return results


def predict_alone(
    model: Model, image: Mammogram, outline: Outline | None, run: Run, kind: Kind = Kind.UNSPECIFIED
) -> Prediction:
    """As `predict`. A model that compares views takes the image for a study of one view."""
    (answer,) = compared(model, [image.header], [predict(model, image, outline, run, kind)])
    return cast(Prediction, answer)


def assess_study(study: Sequence[ImageRecord], read: ReadImage, run: Run) -> list[StoredPrediction]:
    """For each image of the study, the parts of the study's result, and last that result."""
    models, reader = assessing.assessing_models(run), _StudyReader(study, read)
    by_view, results = assessing.assess(reader.views(), run), []
    for record, predictions in zip(study, by_view, strict=True):
        for found in predictions:
            prediction = _stamped(found, models.get(found.model), record, asked=False)
            part = None if found.task == study_result.TASK else models[found.model]
            if part and not takes_study(part.card):
                frame = record.header.middle_frame
                signature = Request(record, frame).signature(part)
                stored = StoredPrediction(record.id, prediction, frame=frame, signature=signature)
            else:
                signature = _signature([part] if part else models.values(), study)
                stored = _in_study(record, prediction, study, signature if reader.complete else "")
            results.append(stored)
    return results


def assessment_signature(study: Sequence[ImageRecord], run: Run) -> str:
    return _signature(assessing.assessing_models(run).values(), study)


def holds_assessment(project: Project, study: Study, run: Run) -> bool:
    """Whether the stored result is that of these images and headers, models and release.

    One that was made while a view could not be opened never holds, so it is tried again.
    """
    signature = assessment_signature(study.images, run)
    holding = {
        stored.image_id
        for stored in background_results(project.database, study.images, maps=False)
        if (stored.prediction.task, stored.signature) == (study_result.TASK, signature)
    }
    return bool(signature) and holding == set(study.image_ids)


def result_among(predictions: Iterable[Prediction]) -> StudyResult:
    return next(filter(None, map(StudyResult.of, predictions)))


def scored(prediction: Prediction, header: Header) -> Prediction:
    """The prediction, unless it is a study's result with no suspicion for this image's breast."""
    if prediction.score is None and (result := StudyResult.of(prediction)):
        breast = result.breast(header.side)
        raise Refusal(result.not_searched or (breast and breast.reason) or "It was not searched.")
    return prediction


class _StudyReader:
    """Reads a study's images as they are needed, and notes whether all could be opened."""

    def __init__(self, study: Sequence[ImageRecord], read: ReadImage) -> None:
        self._study, self._read_image, self.complete = study, read, True

    def views(self) -> list[StudyView]:
        return [StudyView(record.header, partial(self._read, record)) for record in self._study]

    def _read(self, record: ImageRecord) -> Mammogram:
        try:
            return self._read_image(record, record.header.middle_frame)
        except ImageError:
            self.complete = False
            raise


def _signature(models: Iterable[Model], images: Sequence[ImageRecord], *asked: object) -> str:
    digests = sorted(model.digest for model in models)
    facts = [__version__, digests, [(r.digest, repr(r.header)) for r in images], *asked]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16] if all(digests) else ""


def _stamped(
    prediction: Prediction, model: Model | None, record: ImageRecord, *, asked: bool = True
) -> Prediction:
    if prediction.model not in (study_result.MODEL, *study_result.PARTS):
        return prediction
    version = f"{__version__}+{model.digest[:8]}" if model else __version__
    cut_off = model.card.cut_off if model else 0.0
    return ModelStamp(version, cut_off, record.header.label, asked).on(prediction)


def _in_study(
    record: ImageRecord, prediction: Prediction, study: Sequence[ImageRecord], signature: str
) -> StoredPrediction:
    frame, digests = record.header.middle_frame, tuple(each.digest for each in study)
    return StoredPrediction(record.id, prediction, frame=frame, study=digests, signature=signature)


def _read_view(read: ReadImage, record: ImageRecord) -> Mammogram:
    try:
        return read(record, record.header.middle_frame)
    except ImageError as error:
        cause = str(error).removeprefix(f"{record.path}: ")
        raise Refusal(f"The study's {record.header.label or 'other'} view {cause}.") from error


def _for_view(prediction: Prediction, view: int) -> Prediction:
    """A study's prediction for one view. Any overlay is the deciding view's, unless it says so."""
    deciding = prediction.details.get("view")
    owners = prediction.details.get(MAP_VIEWS, [deciding] * len(prediction.maps))
    maps = tuple(m for m, owner in zip(prediction.maps, owners, strict=True) if owner == view)
    details = {name: value for name, value in prediction.details.items() if name != MAP_VIEWS}
    own = replace(prediction, maps=maps, details=details)
    return own if view == deciding else replace(own, outlines=(), marks=())
