"""The shipped density model."""

from collections import Counter

import numpy as np

from benchmarks.density import (
    CLASSES,
    DIGITAL,
    FILM,
    agreement,
    fitted_grades,
    graded_rows,
    judged_breasts,
    linear_kappa,
    recut,
)
from mammoviewer.domain.study_result import DENSITY
from mammoviewer.methods.density.grading import Grades, Scorer
from mammoviewer.models.density import measure_view
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, TrainingData
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run
from scripts import credits
from scripts.manifests import image_of
from scripts.rebuild import Rebuild, ship

LIMITS = (
    "Its three cut points follow the readers of INbreast and RSNA, who differ from each other. "
    "Yours may draw the lines elsewhere.",
    "It was measured on few extremely dense breasts, and on one patient with implants.",
    "Every training image had a mass or a cancer. A large mass may count as dense tissue.",
    "It is not measured on synthetic 2-D images or on slices of tomosynthesis.",
)


def build(job: Rebuild) -> None:
    data, recipe = job.data, find_recipe(DENSITY)
    values = recipe.stages["network"].values
    rows = [row for name in (FILM, "CDD-CESM") for row in graded_rows(name, data, "train")]
    features = [measure_view(image_of(row), Run(), values["styles"]).features for row in rows]
    ranks = np.array([row["rank"] for row in rows])
    scorer = Scorer.fitted(np.array(features), ranks, values["penalty"])._asdict()

    # The scores do not depend on the cut points, so any will do until they are fitted.
    uncut = scorer | Grades(np.arange(3.0), np.asarray(1.0))._asdict()
    model = Model.of(Card(recipe, "density", CLASSES), uncut)
    breasts = [b for name in (*DIGITAL, FILM) for b in judged_breasts(model, name, data)]
    grades = fitted_grades([breast for breast in breasts if breast.data_set in DIGITAL])
    called = {name: [b for b in recut(breasts) if b.data_set == name] for name in DIGITAL}
    called[FILM] = [
        breast._replace(called=int((breast.score > grades.cuts).sum()))
        for breast in breasts
        if breast.data_set == FILM
    ]
    trained_on = TrainingData(
        "CBIS-DDSM's training split and CDD-CESM",
        ". ".join((credits.CBIS_DDSM, credits.CDD_CESM, credits.DINOV2)),
        len(rows),
        len({row["patient"] for row in rows}),
        dict(Counter(CLASSES[rank] for rank in ranks)),
    )
    card = Card(recipe, "density", CLASSES, trained_on, *_measured(called), LIMITS)
    ship(card, scorer | grades._asdict())


def _measured(called):
    """The card's figures, and its line of performance."""
    kappas = {name: linear_kappa(breasts) for name, breasts in called.items()}
    titles = {name: f"Digital: {name}, development figures" for name in DIGITAL}
    titles[FILM] = f"Film: {FILM} test split"
    words = (
        "Linear kappa {k.value:.2f} ({k.low:.2f} to {k.high:.2f}) on {k.n} breasts; the readers' "
        "class for {:.0%}, within one class for {:.0%}, and agreed as dense or not for {:.0%}"
    )
    figures = {
        "merit": float(np.mean([kappas[name].value for name in DIGITAL])),
        "procedure": "other data sets than it learned from, each patient with cut points from "
        "other patients; 95 % intervals from resampling patients",
        "by_data_set": [
            [titles[name], words.format(*agreement(breasts), k=kappas[name])]
            for name, breasts in called.items()
        ],
    }
    digital = " and ".join(f"{kappas[name].value:.2f} on {name}" for name in DIGITAL)
    return figures, f"Agreement with readers (linear kappa) {digital}; development figures"
