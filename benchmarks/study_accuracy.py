"""Masses and suspicion on digital studies: python -m benchmarks.study_accuracy [masses] [suspicion]

The baseline for masses is the same detector without its reviewer and the other views, and that for
suspicion is a breast's highest mass mark. INbreast and RSNA give development figures.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.mass_accuracy import estimate, in_words
from benchmarks.timing import print_table
from mammoviewer.domain import study_result
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study_result import CALCIFICATIONS, MASSES
from mammoviewer.models.breast_evidence import BreastEvidence
from mammoviewer.models.library import find_model
from mammoviewer.models.masses.base import without_reviewer
from mammoviewer.models.metrics import weighted_auc
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView, predict_views
from mammoviewer.models.tasks.detect import Marked, cut_off
from scripts.data_sets import add_data_option
from scripts.manifests import image_of, manifest

RATES = (0.1, 0.15, 0.3, 0.5, 1)
POSITIVE = {
    "INbreast": lambda row: row["birads"][0] in "456",
    "RSNA": lambda row: row["cancer"] == "1",
}


class MarkedImage(NamedTuple):
    patient: str
    healthy: bool
    marked: Marked


class Breast(NamedTuple):
    patient: str
    positive: bool
    evidence: BreastEvidence
    top_mark: float


def is_healthy(row):
    """For INbreast: BI-RADS 1 or 2, with no mass."""
    return row["birads"] in ("1", "2") and "mass" not in row["kinds"]


def boxes_of(row):
    return [Outline.box(*map(float, box.split())) for box in row["mass_boxes"].split(";") if box]


def searched_studies(models, name, data):
    """Each study's rows, with each model's answers for them."""
    studies = defaultdict(list)
    for row in manifest(name, data):
        studies[row["study"]].append(row)
    for rows in studies.values():
        readers = [cache(partial(image_of, row)) for row in rows]
        yield rows, predict_views(models, [StudyView(r().header, r) for r in readers], Run())


def marked_images(model, data):
    """A mass is found if a mark lies in its box."""
    return [
        MarkedImage(
            row["patient"],
            is_healthy(row),
            Marked.of(answer.marks if isinstance(answer, Prediction) else (), boxes_of(row)),
        )
        for rows, (answers,) in searched_studies([model], "INbreast", data)
        for row, answer in zip(rows, answers, strict=True)
    ]


def healthy_point(images, rate):
    """The least score, the marks a healthy image that reach it, and the share of masses found."""
    healthy = [image.marked for image in images if image.healthy]
    least = float(np.floor(cut_off(healthy, rate) * 1000 + 1) / 1000)
    false = np.mean([np.count_nonzero(marked.false >= least) for marked in healthy])
    found = np.concatenate([image.marked.masses for image in images]) >= least
    return least, float(false), float(found.mean())


def share_found(images, least):
    def share(chosen):
        return np.mean(np.concatenate([images[i].marked.masses for i in chosen]) >= least)

    return estimate(images, share)


def breasts_of(name, data):
    """A breast with no searched view is left out."""
    models = [load_model(find_model(part), Run()) for part in (MASSES, CALCIFICATIONS)]
    breasts = []
    for rows, by_part in searched_studies(models, name, data):
        for side in "RL":
            own = [index for index, row in enumerate(rows) if row["side"] == side]
            masses, clusters = (
                [answers[i] for i in own if isinstance(answers[i], Prediction)]
                for answers in by_part
            )
            if masses:
                positive = any(POSITIVE[name](rows[i]) for i in own)
                evidence, top = BreastEvidence.of(masses, clusters), max(p.score for p in masses)
                breasts.append(Breast(rows[0]["patient"], positive, evidence, top))
    return breasts


def auc(breasts, scores):
    truth, scores = np.array([breast.positive for breast in breasts]), np.asarray(scores)
    return estimate(breasts, lambda i: weighted_auc(truth[i], scores[i], np.ones((1, len(i))))[0])


def plain_detector():
    """The shipped detector's first network alone, at three scales."""
    card, arrays = read_model(find_model(MASSES))
    plain = replace(card, recipe=card.recipe.with_step("network", MASSES))
    return Model.of(plain, without_reviewer(arrays))


def print_masses(data):
    models = {"Detector": load_model(find_model(MASSES), Run()), "Baseline": plain_detector()}
    marked = {title: marked_images(model, data) for title, model in models.items()}
    print_table(
        ("Masses found, by marks a healthy image", *map(str, RATES)),
        (
            (title, *(f"{healthy_point(images, rate)[2]:.0%}" for rate in RATES))
            for title, images in marked.items()
        ),
    )


def print_suspicion(data):
    rule, rows = load_model(find_model(study_result.MODEL), Run()).learner, []
    for name in POSITIVE:
        breasts = breasts_of(name, data)
        columns = [rule.suspicion(b.evidence) for b in breasts], [b.top_mark for b in breasts]
        figures = (in_words(*auc(breasts, scores)) for scores in columns)
        rows.append((f"{name}, {len(breasts)} breasts", *figures))
    print_table(("AUC", "Suspicion", "Highest mass mark"), rows)


def main():
    parts = {"masses": print_masses, "suspicion": print_suspicion}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    add_data_option(parser)
    args = parser.parse_args()
    for part in args.parts or parts:
        parts[part](args.data)
        print()


if __name__ == "__main__":
    main()
