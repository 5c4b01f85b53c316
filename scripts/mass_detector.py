"""Train the shipped detector's reviewer again, and write its card: python -m scripts.mass_detector

About an hour on one CPU core. The network that proposes places is kept as it is shipped;
scripts/mass_models.py trains that.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from benchmarks import mass_accuracy, study_accuracy
from mammoviewer import locations
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.domain.study_result import MASSES
from mammoviewer.files import writing
from mammoviewer.methods.networks.masses.cases import MassMask, TrainingImage
from mammoviewer.methods.networks.masses.fitting import Schedule
from mammoviewer.methods.networks.masses.packing import pack
from mammoviewer.methods.networks.masses.reviewed import false_marks
from mammoviewer.methods.networks.masses.reviewer import Reviewer, train_reviewer
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.masses.detector import REVIEWER
from mammoviewer.models.model_file import SUFFIX, Card, TrainingData, read_model, write_model
from mammoviewer.models.predict import Model, load_model
from mammoviewer.models.run import Run
from mammoviewer.models.seen import PUBLIC_KEY, SeenPatients
from mammoviewer.models.tasks.detect import DETECT
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of
from scripts.manifests import image_of, manifest
from scripts.mass_cases import mask_of, masses_in, split_of
from scripts.mass_models import BACKBONE, ONLY_MASSES
from scripts.paper_models import CREDIT

REPEATS = {"CBIS-DDSM": 1, "CDD-CESM": 3}
"""The few digital images are drawn more often."""
SCHEDULE = Schedule(epochs=5, batch=16, rate=1e-3, adapter_rate=6e-4)
DEFAULT_RATE = 0.22
"""False marks a healthy image. It leaves room below 0.3 for other patients."""
RATES = (0.05, 0.1, 0.15, DEFAULT_RATE, 0.3, 0.5, 1, 2)
CREDITS = (
    CREDIT,
    "CDD-CESM: Khaled and others, Scientific Data 9:122 (2022), CC BY 4.0",
    BACKBONE,
)
LIMITS = (
    "No marks does not mean normal.",
    "Every training image had a lesion. It knows normal tissue only from beside one.",
    "A mark's score ranks it among marks. It is no probability, and says nothing of cancer.",
    "It gives at most five marks an image.",
    "The digital figures are from one machine.",
    ONLY_MASSES,
)


def training_rows(data):
    return {name: [r for r in manifest(name, data) if split_of(r) == "train"] for name in REPEATS}


def trained_reviewer(detector, data, progress):
    cases, marks = [], []
    for name, rows in training_rows(data).items():
        own, marked = [], []
        for row in rows:
            canvas = canvas_of(image_of(row))
            if not (mask := canvas.resampled(mask_of(row))).any():
                continue
            terms = [row.get(column, "") for column in ("shape", "margins", "assessment")]
            malignant = row["pathology"].casefold() == "malignant"
            masses = [MassMask(part, malignant, *terms) for part in masses_in(row, mask)]
            own.append(TrainingImage.of(canvas, masses, row["patient"]))
            marked.append(mask)
        cases += own * REPEATS[name]
        marks += false_marks(detector, own, marked, progress) * REPEATS[name]
    torch.manual_seed(0)
    reviewer = Reviewer(detector.encoder.backbone).to(detector.unet.head.weight.device)
    reviewer.encoder.load_state_dict(detector.encoder.state_dict())
    train_reviewer(reviewer, cases, marks, SCHEDULE, progress)
    return reviewer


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


def digital_patients(data):
    names = {row["path"].name for row in training_rows(data)["CDD-CESM"]}
    with Project(project_of("CDD-CESM", data)) as project:
        return SeenPatients.of(
            [r for r in project.images.all() if r.path.name in names], PUBLIC_KEY
        )


def write_detector(reviewer, data, folder):
    parent, arrays = read_model(find_model(MASSES))
    arrays = {name: array for name, array in arrays.items() if not name.startswith(REVIEWER)}
    arrays |= pack({REVIEWER + n: x.cpu().numpy() for n, x in reviewer.state_dict().items()})
    recipe = find_recipe(MASSES)
    model = Model.of(Card(recipe, DETECT.name, DETECT.classes), arrays)
    words, figures = digital_figures(model, data)
    figures["by_data_set"].append(["Film", film_words(model, data)])
    rows = np.concatenate(list(training_rows(data).values()))
    described = TrainingData(
        "CBIS-DDSM's training split, and a part of CDD-CESM",
        ". ".join(CREDITS),
        len(rows),
        len({row["patient"] for row in rows}),
    )
    performance = f"Development figures: {words}"
    card = Card(
        recipe,
        DETECT.name,
        DETECT.classes,
        described,
        figures,
        performance,
        LIMITS,
        seen=parent.seen | digital_patients(data),
    )
    with writing(folder / f"{MASSES}{SUFFIX}") as scratch:
        write_model(scratch, card, arrays)


def build(data: Path, folder: Path) -> None:
    with TerminalProgress() as progress:
        run = Run(progress)
        learner = load_model(find_model(MASSES), run).learner
        reviewer = learner.using(run, lambda network: trained_reviewer(network, data, progress))
    write_detector(reviewer, data, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    build(parser.parse_args().data, locations.resources() / "models")


if __name__ == "__main__":
    main()
