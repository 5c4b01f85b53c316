"""How well the density model agrees with readers: python -m benchmarks.density [--data DIR]

A case is a breast. INbreast and RSNA gave the cut points, so each is also measured with cut points
from its other patients. The baselines are the commonest class, and percent dense area alone.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.timing import print_table
from mammoviewer.domain.kappa import cohen
from mammoviewer.domain.study_result import DENSE_SHARE, DENSITY
from mammoviewer.imaging.header import Header
from mammoviewer.methods.density.grading import Grades, breast_scores
from mammoviewer.models.density import VIEW_SCORE
from mammoviewer.models.library import find_model
from mammoviewer.models.predict import load_model
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, predict_views
from scripts.data_sets import add_data_option
from scripts.manifests import image_of, manifest

CLASSES = ("a", "b", "c", "d")
DIGITAL, FILM = ("INbreast", "RSNA"), "CBIS-DDSM"
_RANKS = {term: rank for terms in ("ABCD", "1234") for rank, term in enumerate(terms)}
_FOLDS = 10


class Breast(NamedTuple):
    """A breast's density as its readers gave it, and what the model says."""

    data_set: str
    patient: str
    machine: str
    truth: int
    called: int
    score: float
    dense_share: float


def graded_rows(name, data, split):
    """The rows that have a density, with its `rank` from 0 to 3. `split` is for CBIS-DDSM."""
    return [
        row | {"rank": _RANKS[row["density"]]}
        for row in manifest(name, data)
        if row["density"] in _RANKS and row.get("split", split) == split
    ]


def judged_breasts(model, name, data):
    """Run the model over each study as `assess` does. A breast with no usable view is named."""
    studies, breasts = defaultdict(list), []
    for row in graded_rows(name, data, "test"):
        studies[row["study"]].append(row)
    for study, rows in studies.items():
        views = [
            StudyView(Header(0, 0, side=row["side"], view=row["view"]), partial(image_of, row))
            for row in rows
        ]
        answers = zip(rows, predict_views([model], views, Run())[0], strict=True)
        found = [(row, answer) for row, answer in answers if not isinstance(answer, str)]
        sides = [row["side"] for row, _ in found]
        scores = breast_scores(sides, [answer.details[VIEW_SCORE] for _, answer in found])
        for side in sorted({row["side"] for row in rows}):
            if side not in sides:
                print(f"{name} {study} {side} was refused, and is not counted")
                continue
            (row, answer), score = found[sides.index(side)], scores[sides.index(side)]
            share = np.mean([a.details[DENSE_SHARE] for r, a in found if r["side"] == side])
            facts = name, row["patient"], row.get("machine", ""), row["rank"]
            breasts.append(Breast(*facts, CLASSES.index(answer.label), score, share))
    return breasts


def fitted_grades(breasts, by="score"):
    scores, truth = (np.array([getattr(b, field) for b in breasts]) for field in (by, "truth"))
    return Grades.fitted(scores, truth, len(CLASSES))


def recut(breasts, by="score"):
    """Call each breast with cut points from the digital breasts of other patients."""
    patients = np.unique([f"{b.data_set} {b.patient}" for b in breasts], return_inverse=True)[1]
    folds = list(zip(breasts, patients % _FOLDS, strict=True))
    cuts = [
        fitted_grades([b for b, own in folds if own != fold and b.data_set in DIGITAL], by).cuts
        for fold in range(_FOLDS)
    ]
    return [b._replace(called=int((getattr(b, by) > cuts[fold]).sum())) for b, fold in folds]


def linear_kappa(breasts):
    ratings, patients = [(b.truth, b.called) for b in breasts], [b.patient for b in breasts]
    return cohen(ratings, len(CLASSES), weighted=True, power=1, patients=patients)


def agreement(breasts):
    """The shares with the same class, with at most one between, and agreed as dense or not."""
    truth, called = np.array([(b.truth, b.called) for b in breasts]).T
    tests = truth == called, abs(truth - called) <= 1, (truth > 1) == (called > 1)
    return [float(test.mean()) for test in tests]


def _commonest(breasts):
    return [b._replace(called=np.bincount([b.truth for b in breasts]).argmax()) for b in breasts]


def _figures(breasts):
    return [linear_kappa(breasts).words(), *(f"{share:.0%}" for share in agreement(breasts))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    data, model = parser.parse_args().data, load_model(find_model(DENSITY), Run())
    breasts = [b for name in (*DIGITAL, FILM) for b in judged_breasts(model, name, data)]
    methods = {
        "The model": breasts,
        "With cut points from other patients": recut(breasts),
        "Percent dense area alone": recut(breasts, "dense_share"),
    }
    figures, rows = ["Linear kappa", "Same class", "Within one", "Dense or not"], []
    for name in (*DIGITAL, FILM):
        own = {title: [b for b in each if b.data_set == name] for title, each in methods.items()}
        own["The commonest class"] = _commonest(own["The model"])
        rows += [[name, title, *_figures(each)] for title, each in own.items()]
    print_table(["Data", "Method", *figures], rows)

    machines = defaultdict(list)
    for breast in breasts:
        machines[f"{breast.data_set} {breast.machine}"].append(breast)
    rows = [
        [name, *_figures(own), f"{np.mean([b.called - b.truth for b in own]):+.2f}"]
        for name, own in machines.items()
    ]
    print_table(["Machine", *figures, "Mean error"], rows)

    rows = []
    for name in (*DIGITAL, FILM):
        own = np.array([(b.truth, b.dense_share) for b in breasts if b.data_set == name])
        rows.append([name, *(f"{np.median(own[own[:, 0] == k, 1]):.0%}" for k in range(4))])
    print_table(["Median dense area", *CLASSES], rows)

    images = [image_of(row) for row in manifest("INbreast", data)[:20]]
    assert all(image.breast.any() for image in images)  # The other models need the mask too.
    start = time.process_time()
    for image in images:
        model.learner.predict(image, None, Run())
    print(f"{(time.process_time() - start) / len(images):.3f} CPU seconds a view")


if __name__ == "__main__":
    main()
