"""What the scripts of the three mass models share: their images, training and cards."""

from functools import cache

from mammoviewer.methods.networks.masses.cases import MassMask, TrainingImage
from mammoviewer.models.canvases import canvas_of
from mammoviewer.models.factory import learner_for
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, TrainingData
from mammoviewer.models.seen import PUBLIC_KEY, SeenPatients
from mammoviewer.models.tasks import TASKS
from mammoviewer.project.store import Project
from scripts import credits
from scripts.data_sets import project_of
from scripts.manifests import image_of, manifest
from scripts.mass_cases import mask_of, masses_in, split_of

FILM, DIGITAL = "CBIS-DDSM", "CDD-CESM"
REPEATS = {FILM: 1, DIGITAL: 3}
"""The few digital images are drawn more often."""
ONLY_MASSES = "It knows masses only: not calcifications, implants, clips or tomosynthesis."


def training_rows(name, data):
    return [row for row in manifest(name, data) if split_of(row) == "train"]


@cache
def training_images(name, data):
    """Each image that has an outline, and all its outlined pixels, whether masses or not."""
    images, marked = [], []
    for row in training_rows(name, data):
        canvas = canvas_of(image_of(row))
        if not (mask := canvas.resampled(mask_of(row))).any():
            continue
        terms = [row.get(column, "") for column in ("shape", "margins", "assessment")]
        malignant = row["pathology"].casefold() == "malignant"
        masses = [MassMask(part, malignant, *terms) for part in masses_in(row, mask)]
        images.append(TrainingImage.of(canvas, masses, row["patient"]))
        marked.append(mask)
    return images, marked


def trained(name, images, job):
    """The arrays of a mass network from the start, without a reviewer."""
    recipe = find_recipe(name)
    epochs = job.length * recipe.stages["network"].values["epochs"]
    card = blank_card(name)
    recipe = recipe.with_step("network", name, epochs=max(epochs, 0.01))
    return learner_for(recipe, card.task, card.classes).fit_images(images, job.run)


def blank_card(name):
    recipe = find_recipe(name)
    return Card(recipe, recipe.tasks[0], TASKS[recipe.tasks[0]].classes)


def training_data(data, *more_credits):
    rows = [row for name in REPEATS for row in training_rows(name, data)]
    return TrainingData(
        "CBIS-DDSM's training split, and a part of CDD-CESM",
        ". ".join((credits.CBIS_DDSM, credits.CDD_CESM, credits.DINOV2, *more_credits)),
        len(rows),
        len({row["patient"] for row in rows}),
    )


@cache
def seen_patients(data):
    records = []
    for name in REPEATS:
        files = {row["path"].name for row in training_rows(name, data)}
        with Project(project_of(name, data)) as project:
            records += [record for record in project.images.all() if record.path.name in files]
    return SeenPatients.of(records, PUBLIC_KEY)


def film_figures(examples, found):
    """A card's figures, from each estimate on the test split by name. The first is the merit."""
    values = {name: value for name, (value, _) in found.items()}
    return values | {
        "intervals": {name: interval for name, (_, interval) in found.items()},
        "merit": next(iter(values.values())),
        "n": len(examples),
        "patients": len({example.patient for example in examples}),
        "procedure": "the CBIS-DDSM test split, with 95 % intervals from resampling patients",
    }
