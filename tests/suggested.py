"""Made-up results, stored as a run on the project would store them."""

from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.project.predictions import StoredPrediction, store_prediction


def store(project, image_id, prediction, finding=None, **fields):
    about = (finding.id, finding.outline) if finding else ()
    store_prediction(project, StoredPrediction(image_id, prediction, *about, **fields))


def detect(project, image_id, *marks):
    """Each mark is a Mark, or its x, y and score. The cut-off of `finder` is 0.2."""
    marks = tuple(mark if isinstance(mark, Mark) else Mark(*mark, radius=15) for mark in marks)
    store(project, image_id, Prediction("finder", "detect", marks=marks))


def classify(project, image_id, task, chances, finding=None, **fields):
    label = max(chances, key=chances.get)
    details = fields.pop("details", {})
    prediction = Prediction("judge", task, chances[label], label, chances, details=details)
    store(project, image_id, prediction, finding, **fields)
