"""The shipped malignancy scorer: its own networks, and the shipped detector's reviewer."""

from collections import Counter
from dataclasses import replace

from benchmarks import digital_masses, mass_accuracy
from benchmarks.digital_masses import LARGE_MM
from benchmarks.mass_accuracy import in_words
from mammoviewer.models.masses.base import reviewer_in, without_reviewer
from mammoviewer.models.predict import Model
from mammoviewer.models.steps.networks import DETECTOR, SCORER
from scripts import credits, mass_training
from scripts.mass_training import FILM
from scripts.rebuild import Rebuild, ship, shipped_arrays

LIMITS = (
    "The score is calibrated for a biopsy-like mix on film, in which about half of the masses are "
    "cancers. It is not a patient's risk.",
    "Dense tissue can pass for a mass and get a score, and a faint mass can go unseen.",
    "The digital masses that it learned from were all cancers.",
    mass_training.ONLY_MASSES,
)


def digital_words(found):
    return (
        f"Development figures: AUC {in_words(*found.auc)} for BI-RADS 4 or more on INbreast's "
        f"{found.masses} masses. It sees a mass in {found.masses_seen:.0%} of them, and in "
        f"{found.tissue_seen:.0%} of random boxes on healthy images. Of {found.large} CDD-CESM "
        f"cancers over {LARGE_MM} mm that it did not learn from, {found.large_called:.0%} score "
        "over 0.5"
    )


def build(job: Rebuild) -> None:
    if job.keep_networks:
        arrays = without_reviewer(shipped_arrays(SCORER))
    else:
        images, _ = mass_training.training_images(FILM, job.data)
        arrays = mass_training.trained(SCORER, images, job)
    arrays |= reviewer_in(shipped_arrays(DETECTOR))
    model = Model.of(mass_training.blank_card(SCORER), arrays)
    examples, film, seen = mass_accuracy.measure_scorer(model, job.data)
    rows = [
        [
            "Film",
            f"Held out: AUC {in_words(*film['auc'])} on all masses of CBIS-DDSM's test split. It "
            f"sees a mass in {seen:.0%} of them",
        ],
        ["Digital", digital_words(digital_masses.measure_scorer(model, job.data))],
    ]
    calibrated_on = Counter(
        "malignant" if row["pathology"] == "MALIGNANT" else "benign"
        for row in mass_training.training_rows(FILM, job.data)
    )
    auc, (low, high) = film["auc"]
    data = mass_training.training_data(job.data, credits.EFFICIENTNET)
    card = replace(
        model.card,
        data=replace(data, counts=dict(calibrated_on)),
        figures=mass_training.film_figures(examples, film) | {"by_data_set": rows},
        performance=f"Held-out AUC {auc:.2f} ({low:.2f} to {high:.2f}) on {len(examples)} cases",
        limits=LIMITS,
        seen=mass_training.seen_patients(job.data),
    )
    ship(card, arrays)
