"""The shipped outliner."""

from dataclasses import replace

from benchmarks import digital_masses, mass_accuracy
from benchmarks.mass_accuracy import in_words
from mammoviewer.models.predict import Model
from mammoviewer.models.steps.networks import OUTLINER
from scripts import mass_training
from scripts.rebuild import Rebuild, ship, shipped_arrays

LIMITS = (
    "It outlines whatever it is pointed at. An outline is no sign of a mass.",
    "The outlines that it learned from are good to about 1 mm and often lie a little wide.",
    "From a click it often misjudges a large or ill-defined mass. A box does better.",
    mass_training.ONLY_MASSES,
)


def dice_words(from_box, from_click):
    return f"Dice {in_words(*from_box)} from a box and {in_words(*from_click)} from a click"


def trained(job):
    images = [
        image
        for name, repeats in mass_training.REPEATS.items()
        for image in mass_training.training_images(name, job.data)[0] * repeats
        if image.masses
    ]
    return mass_training.trained(OUTLINER, images, job)


def build(job: Rebuild) -> None:
    arrays = shipped_arrays(OUTLINER) if job.keep_networks else trained(job)
    model = Model.of(mass_training.blank_card(OUTLINER), arrays)
    examples, film = mass_accuracy.measure_outliner(model, job.data)
    masses, digital = digital_masses.measure_outliner(model, job.data)
    rows = [
        ["Film", f"Held out: {dice_words(*film.values())}, on CBIS-DDSM's test split"],
        [
            "Digital",
            f"Development figures: {dice_words(*digital)}, on {masses} masses of CDD-CESM's "
            "patients whom it did not learn from",
        ],
    ]
    box, click = (value for value, _ in film.values())
    card = replace(
        model.card,
        data=mass_training.training_data(job.data),
        figures=mass_training.film_figures(examples, film) | {"by_data_set": rows},
        performance=f"Held-out Dice {box:.2f} from a box and {click:.2f} from a click on "
        f"{len(examples)} cases",
        limits=LIMITS,
        seen=mass_training.seen_patients(job.data),
    )
    ship(card, arrays)
