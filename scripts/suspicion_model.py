"""The numbers of a breast's suspicion. Fit them again after any change to the detectors."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.mass_accuracy import in_words
from benchmarks.study_accuracy import POSITIVE, auc, breasts_of
from mammoviewer.domain.study_result import MODEL, TASK
from mammoviewer.models.assessing import CALIBRATION, RULE
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, TrainingData
from mammoviewer.models.tasks import TASKS
from scripts import credits
from scripts.rebuild import Rebuild, ship

MEANINGS = {"INbreast": "BI-RADS 4 or more", "RSNA": "a biopsy-proven cancer"}
LIMITS = (
    CALIBRATION,
    "A low suspicion does not mean normal. It knows masses and fine calcifications, but not "
    "distortions, asymmetries or change since a prior.",
    "RSNA's copies are too coarse to show calcifications, so its figure rests on masses alone.",
)


def build(job: Rebuild) -> None:
    sets = {name: breasts_of(name, job.data) for name in POSITIVE}
    breasts = [breast for own in sets.values() for breast in own]
    evidence = np.array([breast.evidence for breast in breasts])
    truth, patients = [b.positive for b in breasts], [b.patient for b in breasts]
    rule = LogisticRegression()
    left_out = cross_val_predict(
        rule, evidence, truth, groups=patients, cv=GroupKFold(10), method="decision_function"
    )
    rule.fit(evidence, truth)
    parts = np.split(left_out, np.cumsum([len(own) for own in sets.values()])[:-1])
    areas = {name: auc(sets[name], scores) for name, scores in zip(sets, parts, strict=True)}
    rows = [
        [
            "Digital",
            f"Development figures on {name}: AUC {in_words(*area)} for {MEANINGS[name]}, "
            f"in {len(sets[name])} breasts",
        ]
        for name, area in areas.items()
    ]
    figures = {
        "n": len(breasts),
        "procedure": "ten folds of patients. The design was chosen on these sets, so they are "
        "development figures",
        "by_data_set": [*rows, ["Film", "Not measured"]],
    }
    data = TrainingData(
        "Three numbers fitted on INbreast and RSNA",
        f"{credits.INBREAST}. {credits.RSNA}",
        len(breasts),
        len(set(patients)),
        {"positive": sum(truth), "negative": len(truth) - sum(truth)},
    )
    words = " and ".join(f"{value:.2f} on {name}" for name, (value, _) in areas.items())
    performance = f"Development figures: AUC {words}"
    card = Card(find_recipe(MODEL), TASK, TASKS[TASK].classes, data, figures, performance, LIMITS)
    ship(card, {RULE: np.append(rule.coef_, rule.intercept_)})
