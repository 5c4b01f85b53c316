"""The shipped mass detector: a network that proposes places, and its reviewer."""

from dataclasses import replace

import torch

from benchmarks import mass_accuracy, study_accuracy
from mammoviewer.methods.networks.masses.fitting import Schedule, device_of
from mammoviewer.methods.networks.masses.packing import pack
from mammoviewer.methods.networks.masses.reviewed import false_marks
from mammoviewer.methods.networks.masses.reviewer import Reviewer, train_reviewer
from mammoviewer.models.masses.base import REVIEWER
from mammoviewer.models.predict import Model
from mammoviewer.models.steps.networks import DETECTOR
from scripts import mass_training
from scripts.rebuild import Rebuild, ship, shipped_arrays

SCHEDULE = Schedule(epochs=10, batch=16, rate=1e-3, adapter_rate=6e-4)
DEFAULT_RATE = 0.22
"""False marks a healthy image. It leaves room below 0.3 for other patients."""
RATES = (0.05, 0.1, 0.15, DEFAULT_RATE, 0.3, 0.5, 1, 2)
LIMITS = (
    "No marks does not mean normal.",
    "Every training image had a lesion. It knows normal tissue only from beside one.",
    "A mark's score ranks it among marks. It is no probability, and says nothing of cancer.",
    "It gives at most five marks an image.",
    "The digital figures are from one machine.",
    mass_training.ONLY_MASSES,
)


def trained_reviewer(detector, job):
    cases, marks = [], []
    for name, repeats in mass_training.REPEATS.items():
        images, marked = mass_training.training_images(name, job.data)
        cases += images * repeats
        marks += false_marks(detector, images, marked, job.run.progress) * repeats
    torch.manual_seed(0)
    reviewer = Reviewer(detector.encoder.backbone).to(device_of(detector))
    reviewer.encoder.load_state_dict(detector.encoder.state_dict())
    schedule = replace(SCHEDULE, epochs=job.length * SCHEDULE.epochs)
    train_reviewer(reviewer, cases, marks, schedule, job.run.progress)
    return pack({REVIEWER + name: x.cpu().numpy() for name, x in reviewer.state_dict().items()})


def trained(job):
    """The first network learns from film alone, as CDD-CESM's masks are not all of masses."""
    images, _ = mass_training.training_images(mass_training.FILM, job.data)
    arrays = mass_training.trained(DETECTOR, images, job)
    card = mass_training.blank_card(DETECTOR)
    first = Model.of(replace(card, recipe=card.recipe.with_step("network", DETECTOR)), arrays)
    return arrays | first.learner.using(job.run, lambda network: trained_reviewer(network, job))


def digital_figures(model, data):
    images = study_accuracy.marked_images(model, data)
    curve = [study_accuracy.healthy_point(images, rate) for rate in RATES]
    least, false, _ = curve[RATES.index(DEFAULT_RATE)]
    found, interval = study_accuracy.share_found(images, least)
    masses = sum(len(image.marked.masses) for image in images)
    words = (
        f"{found:.0%} of masses found ({interval[0]:.0%} to {interval[1]:.0%}) at {false:.2f} "
        "marks a healthy digital image"
    )
    counts = f"{masses} masses and {sum(image.healthy for image in images)} healthy images"
    return words, {
        "share_found_at_the_default": found,
        "intervals": {"share_found_at_the_default": interval},
        "merit": found,
        "n": len(images),
        "procedure": "INbreast, by whole studies. The design and the default were chosen on "
        "these images, so they are development figures",
        "cut_off": least,
        "froc": curve,
        "froc_images": "healthy digital image",
        "froc_source": "INbreast; development figures",
        "by_data_set": [["Digital", f"Development figures on INbreast's {counts}: {words}"]],
    }


def film_words(model, data):
    examples, found, _ = mass_accuracy.measure_detector(model, data)
    share, (low, high) = found["share_found_at_one_false_mark"]
    return (
        f"Held out: {share:.0%} of the {len(examples)} masses of CBIS-DDSM's test split found "
        f"({low:.0%} to {high:.0%}) at one false mark an image, each image searched alone"
    )


def build(job: Rebuild) -> None:
    arrays = shipped_arrays(DETECTOR) if job.keep_networks else trained(job)
    model = Model.of(mass_training.blank_card(DETECTOR), arrays)
    words, figures = digital_figures(model, job.data)
    figures["by_data_set"].append(["Film", film_words(model, job.data)])
    card = replace(
        model.card,
        data=mass_training.training_data(job.data),
        figures=figures,
        performance=f"Development figures: {words}",
        limits=LIMITS,
        seen=mass_training.seen_patients(job.data),
    )
    ship(card, arrays)
