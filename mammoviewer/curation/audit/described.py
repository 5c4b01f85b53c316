"""Pathology as the rest of a finding's record predicts it: its class, descriptors and outline."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reader
from mammoviewer.errors import UserError
from mammoviewer.models.evaluation.protocols import FOLDS
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.groups import image_groups
from mammoviewer.project.store import Project

_FEWEST_PATIENTS = 10
_CLASSES = (Pathology.BENIGN.value, Pathology.MALIGNANT.value)
_DESCRIPTORS = (
    "shape",
    "margin",
    "density",
    "morphology",
    "distribution",
    "asymmetry",
    "assessment",
)


def out_of_fold_by_description(
    project: Project,
    reader: Reader | None,
    scores: Sequence[CaseResult] = (),
    progress: Progress = silent,
) -> list[CaseResult]:
    """`scores` are a trained model's, for some findings or their images. Each is one more term."""
    labelled = []
    images = project.images.all()
    for number, image in enumerate(images):
        progress(0.2 * number / len(images), "Collecting labels")
        if reading := project.readings.truth(image.id, reader).reading:
            labelled += [(image, f) for f in reading.lesions if f.pathology in _CLASSES]
    truths = np.array([finding.pathology.value for _, finding in labelled])
    groups = image_groups(project, portion(progress, 0.2, 1)) if labelled else {}
    patients = np.array([groups[image.id] for image, _ in labelled])
    if any(len(set(patients[truths == name].tolist())) < _FEWEST_PATIENTS for name in _CLASSES):
        raise UserError(f"needs {_FEWEST_PATIENTS} patients with each pathology")
    scored = {(case.image_id, case.finding_id): _score(case) for case in scores}
    records = [
        _record(image, f) | scored.get((image.id, f.id), scored.get((image.id, None), {}))
        for image, f in labelled
    ]
    table = DictVectorizer(sparse=False).fit_transform(records)
    folds = StratifiedGroupKFold(FOLDS)
    chances = cross_val_predict(
        LogisticRegression(max_iter=1000),
        table,
        truths,
        groups=patients,
        cv=folds,
        method="predict_proba",
    )
    return [
        CaseResult(
            image.id,
            image.name,
            finding.id,
            finding.pathology.value,
            dict(zip(_CLASSES, row, strict=True)),
        )
        for (image, finding), row in zip(labelled, chances.tolist(), strict=True)
    ]


def _score(case: CaseResult) -> dict[str, str | float]:
    benign, malignant = (max(case.probabilities[name], 1e-4) for name in _CLASSES)
    return {"scored": 1, "log odds": math.log(malignant / benign)}


def _record(image: ImageRecord, finding: Finding) -> dict[str, str | float]:
    record: dict[str, str | float] = {"class": finding.class_name}
    record |= {name: finding.descriptors.get(name, "").casefold() for name in _DESCRIPTORS}
    if finding.outline and (shape := to_geometry(finding.outline)).area:
        record["outlined"] = 1
        record["size"] = math.log(math.sqrt(shape.area) / max(image.header.shape) / 0.05)
        record["roughness"] = 3 * math.log(shape.length**2 / (4 * math.pi * shape.area))
    return record
