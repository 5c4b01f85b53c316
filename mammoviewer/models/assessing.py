"""One result for a study, from the shipped models."""

from collections.abc import Sequence

from mammoviewer.domain import study_result
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study_result import BreastResult, StudyResult
from mammoviewer.models.library import model_paths
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, predict_views


def assessing_models(run: Run) -> dict[str, Model]:
    """Every model that `assess` runs, by name. A stored result holds while these are the same."""
    paths = model_paths()
    return {name: load_model(paths[name], run) for name in study_result.PARTS if name in paths}


def assess(views: Sequence[StudyView], run: Run) -> list[list[Prediction]]:
    """For each view, the results of the PARTS that searched it, and last the study's."""
    by_view = list(
        zip(*predict_views(list(assessing_models(run).values()), views, run), strict=True)
    )
    found = [[a for a in answers if isinstance(a, Prediction)] for answers in by_view]
    reasons = [next((a for a in answers if isinstance(a, str)), "") for answers in by_view]
    breasts = []
    for side in ("R", "L", ""):
        if own := [i for i, view in enumerate(views) if (view.header.side or "") == side]:
            parts = [prediction for i in own for prediction in found[i]]
            scores = [p.score or 0.0 for p in parts if p.model == study_result.MASSES]
            density = next((p.label for p in parts if p.model == study_result.DENSITY), "")
            reason = next(filter(None, (reasons[i] for i in own)), "")
            breasts.append(BreastResult(side, max(scores, default=None), density, reason=reason))
    for view, predictions, reason in zip(views, found, reasons, strict=True):
        result = StudyResult(tuple(breasts), "It is the highest mass mark.", reason)
        breast = result.breast(view.header.side)
        score = breast.suspicion if breast else None
        names = study_result.MODEL, study_result.TASK
        predictions.append(Prediction(*names, score, "suspicion", details=result.details()))
    return found
