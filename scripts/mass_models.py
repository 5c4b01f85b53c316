"""Train the shipped mass models again: python -m scripts.mass_models [RECIPE ...]

Minutes on a GPU, and hours on a CPU.
"""

import argparse
from dataclasses import replace

from benchmarks import mass_accuracy
from mammoviewer import locations
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.files import writing
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import SUFFIX, read_model, write_model
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run
from mammoviewer.models.steps.networks import DETECTOR, OUTLINER, SCORER
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of
from scripts.paper_models import CREDIT, DATA, FILM

BACKBONE = "Built on DINOv2-small: Oquab and others (2023), Apache 2.0"
SECOND_BACKBONE = "Also on EfficientNet-B0: Tan and Le (2019), with weights from timm, Apache 2.0"
ONLY_MASSES = "It knows masses only: not calcifications, implants, clips or tomosynthesis."
LIMITS = {
    OUTLINER: (
        "It outlines whatever it is pointed at. An outline is no sign of a mass.",
        "The outlines that it learned from are good to about 1 mm and often lie a little wide.",
    ),
    SCORER: (
        "The score is calibrated for a biopsy-like mix, in which about half of the masses are "
        "cancers. It is not a patient's risk.",
        "It assumes that the region is a mass, and cannot tell if it is not.",
    ),
    DETECTOR: (
        "No marks does not mean normal.",
        "Every training image had one marked mass. It has never seen a normal mammogram.",
        "A mark's score ranks it among marks. It is no probability, and says nothing of cancer.",
    ),
}


def write_card(path, data):
    """Measure a model with the data set's own prompts, and put that on its card."""
    card, arrays = read_model(path)
    model, extra = Model.of(card, arrays), {}
    if card.task == "outline":
        examples, found = mass_accuracy.measure_outliner(model, data)
        words = "Dice {:.2f} from a box and {:.2f} from a click"
    elif card.task == "malignancy":
        examples, found = mass_accuracy.measure_scorer(model, data)
        words = "AUC {:.2f} ({low:.2f} to {high:.2f})"
    else:
        examples, found, extra["froc"] = mass_accuracy.measure_detector(model, data)
        words = "{:.0%} of masses found at one false mark an image ({low:.0%} to {high:.0%})"
    values = {name: value for name, (value, _) in found.items()}
    intervals = {name: interval for name, (_, interval) in found.items()}
    low, high = next(iter(intervals.values()))
    words = words.format(*values.values(), low=low, high=high)
    credits = [CREDIT, BACKBONE, *([SECOND_BACKBONE] if card.task == "malignancy" else [])]
    figures = values | extra
    figures |= {
        "intervals": intervals,
        "merit": next(iter(values.values())),
        "n": len(examples),
        "patients": len({example.patient for example in examples}),
        "procedure": "the CBIS-DDSM test split, with 95 % intervals from resampling patients",
    }
    card = replace(
        card,
        data=replace(card.data, description=DATA, credit=". ".join(credits)),
        figures=figures,
        performance=f"Held-out {words} on {len(examples)} cases",
        limits=(*LIMITS[card.recipe.name], ONLY_MASSES, FILM),
    )
    with writing(path) as scratch:
        write_model(scratch, card, arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", metavar="RECIPE", help=f"of: {', '.join(LIMITS)}")
    add_data_option(parser)
    args = parser.parse_args()
    source = project_of("CBIS-DDSM", args.data)
    for name in args.recipes or LIMITS:
        recipe, path = find_recipe(name), locations.resources() / "models" / f"{name}{SUFFIX}"
        with Project(source) as project, TerminalProgress() as progress:
            train(project, recipe, recipe.tasks[0], path, Run(progress), split="train")
        write_card(path, args.data)


if __name__ == "__main__":
    main()
