"""One result for a study, from the shipped models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import cast

import numpy as np
from scipy.special import expit

from mammoviewer.domain import study_result
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study_result import (
    CALCIFICATIONS,
    DENSE_SHARE,
    DENSITY,
    MASSES,
    PARTS,
    BreastResult,
    StudyResult,
)
from mammoviewer.errors import Refusal
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.breast_evidence import BreastEvidence
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, ViewAnswer, predict_views

RULE = "rule"
"""The name of the model's one array: a weight for each of `BreastEvidence`, and a bias."""
CALIBRATION = (
    "A suspicion is not the patient's risk. It assumes that one breast in three has a cancer or "
    "BI-RADS 4 or more, and in screening far fewer do."
)
_Answers = Mapping[str, ViewAnswer]
"""For one view, by part."""


def assessing_models(run: Run) -> dict[str, Model]:
    """Every model that `assess` runs, by name. A stored result holds while these are the same."""
    return {name: load_model(find_model(name), run) for name in (*PARTS, study_result.MODEL)}


def assess(views: Sequence[StudyView], run: Run) -> list[list[Prediction]]:
    """For each view, the results of the PARTS that searched it, and last the study's."""
    models = assessing_models(run)
    by_part = predict_views([models[name] for name in PARTS], views, run)
    answers = [dict(zip(PARTS, own, strict=True)) for own in zip(*by_part, strict=True)]
    breasts = tuple(
        _breast(side, own, models)
        for side in ("R", "L", "")
        if (own := [(v, a) for v, a in zip(views, answers, strict=True) if _side(v) == side])
    )
    by_side, card = {breast.side: breast for breast in breasts}, models[study_result.MODEL].card
    return [
        [
            *(answer for answer in own.values() if isinstance(answer, Prediction)),
            Prediction(
                card.name,
                card.task,
                by_side[_side(view)].suspicion,
                "suspicion",
                performance=card.performance,
                notes=(CALIBRATION,),
                device=run.device.used or "cpu",
                details=StudyResult(breasts, CALIBRATION, _reason(own)).details(),
            ),
        ]
        for view, own in zip(views, answers, strict=True)
    ]


class SuspicionLearner(Learner):
    """The rule that combines the parts. It is the shipped one, and is measured but not trained."""

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        return read_model(find_model(study_result.MODEL))[1]

    def load(self, arrays: Arrays, run: Run) -> None:
        self._rule = (arrays or self.fit((), run))[RULE].reshape(len(BreastEvidence._fields) + 1)

    def suspicion(self, evidence: BreastEvidence) -> float:
        return float(expit(self._rule @ (*evidence, 1)))

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        return self.predict_study([image], run)

    def predict_study(self, images: Sequence[Mammogram], run: Run) -> Prediction:
        """The more suspicious breast's."""
        views = [StudyView(image.header, lambda image=image: image) for image in images]  # type: ignore[misc]
        top = max((own[-1] for own in assess(views, run)), key=lambda each: each.score or 0)
        if top.score is None:
            raise Refusal(cast(StudyResult, StudyResult.of(top)).not_searched)
        shares = np.array([1 - top.score, top.score])
        return replace(top, probabilities=self.verdict(shares).probabilities)


def _side(view: StudyView) -> str:
    return view.header.side or ""


def _reason(answers: _Answers) -> str:
    return " ".join(dict.fromkeys(a for a in answers.values() if isinstance(a, str)))


def _breast(
    side: str, views: Sequence[tuple[StudyView, _Answers]], models: Mapping[str, Model]
) -> BreastResult:
    found = {
        name: [answer for _, own in views if isinstance(answer := own[name], Prediction)]
        for name in PARTS
    }
    unsearched: dict[str, list[str]] = {}
    for view, own in views:
        unsearched.setdefault(_reason(own), []).append(view.header.title or "Image")
    reasons = (f"{', '.join(titles)}: {why}" for why, titles in unsearched.items() if why)
    breast = BreastResult(side, reason=" ".join(reasons))
    if densities := found[DENSITY]:
        share = fmean(prediction.details[DENSE_SHARE] for prediction in densities)
        breast = replace(breast, density=max(p.label for p in densities), dense_share=share)
    if not found[MASSES]:
        return breast
    rule = cast(SuspicionLearner, models[study_result.MODEL].learner)
    suspicion = rule.suspicion(BreastEvidence.of(found[MASSES], found[CALCIFICATIONS]))
    return replace(breast, suspicion=suspicion, basis=_basis(found, models))


def _basis(found: Mapping[str, Sequence[Prediction]], models: Mapping[str, Model]) -> str:
    """In terms of the marks that are shown by default."""
    masses, clusters = (
        [m for p in found[name] for m in p.marks if m.score >= models[name].card.cut_off]
        for name in (MASSES, CALCIFICATIONS)
    )
    pairs = [mark.pair for mark in masses if mark.pair]
    mass = "a mass mark in two views" if len(set(pairs)) < len(pairs) else "a mass mark"
    signs = filter(None, (mass * bool(masses), "calcifications" * bool(clusters)))
    alone = ", from one view" * (len(found[MASSES]) == 1)
    return (" and ".join(signs).capitalize() or "No strong mark") + alone
