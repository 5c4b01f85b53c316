"""Fit the three numbers of a breast's suspicion again: python -m scripts.suspicion_model

About 20 minutes on one CPU core. Run it after any change to the shipped detectors.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.mass_accuracy import in_words
from benchmarks.study_accuracy import POSITIVE, auc, breasts_of
from mammoviewer import locations
from mammoviewer.domain.study_result import MODEL, TASK
from mammoviewer.files import writing
from mammoviewer.models.assessing import CALIBRATION, RULE
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import SUFFIX, Card, TrainingData, write_model
from mammoviewer.models.tasks import TASKS
from scripts.data_sets import add_data_option

MEANINGS = {"INbreast": "BI-RADS 4 or more", "RSNA": "a biopsy-proven cancer"}
CREDIT = (
    "INbreast: Moreira and others, Academic Radiology 19:236 (2012). RSNA Screening Mammography "
    "Breast Cancer Detection (2023)"
)
LIMITS = (
    CALIBRATION,
    "A low suspicion does not mean normal. It knows masses and fine calcifications, but not "
    "distortions, asymmetries or change since a prior.",
    "RSNA's copies are too coarse to show calcifications, so its figure rests on masses alone.",
)


def write_suspicion(sets, folder):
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
        CREDIT,
        len(breasts),
        len(set(patients)),
        {"positive": sum(truth), "negative": len(truth) - sum(truth)},
    )
    words = " and ".join(f"{value:.2f} on {name}" for name, (value, _) in areas.items())
    performance = f"Development figures: AUC {words}"
    card = Card(find_recipe(MODEL), TASK, TASKS[TASK].classes, data, figures, performance, LIMITS)
    with writing(folder / f"{MODEL}{SUFFIX}") as scratch:
        write_model(scratch, card, {RULE: np.append(rule.coef_, rule.intercept_)})


def build(data: Path, folder: Path) -> None:
    write_suspicion({name: breasts_of(name, data) for name in POSITIVE}, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    build(parser.parse_args().data, locations.resources() / "models")


if __name__ == "__main__":
    main()
