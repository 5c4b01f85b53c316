"""Quick stand-ins for the three shipped models, with known answers, and a result made of them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.domain.study_result import (
    CALCIFICATIONS,
    DENSE_SHARE,
    DENSITY,
    MASSES,
    BreastResult,
    StudyResult,
)
from mammoviewer.imaging.arrays import Box
from mammoviewer.models import assessing
from mammoviewer.models.library import card_of, find_model
from mammoviewer.models.predict import Model
from mammoviewer.models.predictor import Predictor
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.study_views import predict_views

CUT_OFF = 0.5
PARTICLES = ((100.0, 200.0), (110.0, 204.0), (104.0, 212.0))


class StandIn(Predictor):
    """It notes the header of each image that it is given."""

    def __init__(self):
        self.seen = []

    def load(self, arrays, run):
        pass

    def predict(self, image, outline, run):
        self.seen.append(image.header)
        return self.answer(image.header)


class Masses(StandIn):
    """Each view has a mark of 0.1. A left one has another of 0.4, or 0.8 in both its views."""

    def answer(self, header):
        marks = (Mark(60, 90, 0.4, 12),) * (header.side == "L") + (Mark(30, 40, 0.1, 5),)
        heat = Map("Heat", Box(0, 0, header.columns, header.rows), np.ones((300, 200), np.float32))
        return Prediction("", "", marks[0].score, marks=marks, maps=(heat,))

    def in_study(self, views):
        both = {header.label for header, _ in views} >= {"LCC", "LMLO"}
        return [
            replace(p, score=0.8, marks=(replace(p.marks[0], score=0.8, pair=1), p.marks[1]))
            if both and header.side == "L"
            else p
            for header, p in views
        ]


class Calcifications(StandIn):
    """The RCC has a cluster of 0.6."""

    def answer(self, header):
        cluster = Mark(105, 205, 0.6, 7, Kind.CALCIFICATION, Outline.polygon(PARTICLES))
        marks = (replace(cluster, particles=PARTICLES, extent_mm=4.25),) * (header.label == "RCC")
        return Prediction("", "", 0.6 * len(marks), marks=marks)


class Density(StandIn):
    """A right breast is b, and any other c."""

    def answer(self, header):
        label = "b" if header.side == "R" else "c"
        shares = {name: 0.7 if name == label else 0.1 for name in "abcd"}
        return Prediction("", "", 0.7, label, shares, details={DENSE_SHARE: 0.25})


def _assess(models, views, run):
    by_view = list(zip(*predict_views(list(models.values()), views, run), strict=True))
    found = [[a for a in answers if isinstance(a, Prediction)] for answers in by_view]
    reasons = [next((a for a in answers if isinstance(a, str)), "") for answers in by_view]
    breasts = {}
    for side in sorted({view.header.side or "" for view in views}, reverse=True):
        own = [i for i, view in enumerate(views) if (view.header.side or "") == side]
        parts = [part for i in own for part in found[i]]
        score = max((part.score for part in parts if part.model != DENSITY), default=None)
        density = next((part.label for part in parts if part.label), "")
        reason = max(reasons[i] for i in own)
        breasts[side] = BreastResult(side, score, density, 0.25 if density else None, "", reason)
    for view, parts, reason in zip(views, found, reasons, strict=True):
        details = StudyResult(tuple(breasts.values()), "It is the top mark.", reason).details()
        score = breasts[view.header.side or ""].suspicion
        parts.append(Prediction(study_result.MODEL, study_result.TASK, score, details=details))
    return found


@pytest.fixture
def stand_ins(monkeypatch):
    """The models by name. The commands and the API run them in place of the shipped ones."""
    shipped, models = card_of(find_model(MASSES)), {}
    for name, task, learner in (
        (MASSES, "detect", Masses()),
        (CALCIFICATIONS, "detect", Calcifications()),
        (DENSITY, "density", Density()),
    ):
        card = replace(shipped, task=task, path=Path(name), figures={"cut_off": CUT_OFF})
        models[name] = Model(card, learner, digest=f"{len(name):08}")
    monkeypatch.setattr(Recipe, "compares_views", True)
    monkeypatch.setattr(assessing, "assessing_models", lambda run: models)
    monkeypatch.setattr(assessing, "assess", partial(_assess, models))
    for module in ("api.models", "cli.commands.detect", "cli.commands.predict"):
        monkeypatch.setattr(f"mammoviewer.{module}.find_model", Path)
        monkeypatch.setattr(f"mammoviewer.{module}.card_of", lambda path: models[path.stem].card)
    monkeypatch.setattr("mammoviewer.models.predict.load_model", lambda path, _: models[path.stem])
    return models
