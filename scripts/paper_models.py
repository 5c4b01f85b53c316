"""Train the five papers' shipped models again: python -m scripts.paper_models [RECIPE ...]"""

import argparse
from dataclasses import replace
from pathlib import Path

from mammoviewer import locations
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader, Reading, Summary
from mammoviewer.exchange.terms import stated_spacing
from mammoviewer.files import writing
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import figures_of, performance, shortfall
from mammoviewer.models.model_file import SUFFIX, read_model, write_model
from mammoviewer.models.predict import Model
from mammoviewer.models.recipe import read_recipe
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import TASKS
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from scripts.data_sets import add_data_option, project_of
from scripts.manifests import manifest

DATA = "CBIS-DDSM, training split"
CREDIT = (
    "Lee, Gimenez, Hoogi, Miyake, Gorovoy and Rubin, Scientific Data 4:170177 (2017), "
    "doi:10.7937/K9/TCIA.2016.7O02S9CY, CC BY 3.0"
)
FILM = "It learned from scanned film at about 0.3 mm a pixel."
WEAK = "It is little better than chance, and is here to show the paper's method."
MODELS = {
    "fuzzy-masses": ("malignancy", WEAK),
    "fourier-svm": ("malignancy", WEAK),
    "hanman-1r-pca": (
        "density",
        "It is not clearly better than always naming the commonest density.",
    ),
    "rank-r": ("pixels", "It knows masses only. No marked pixel does not mean normal."),
    "ant-cuckoo-windows": (
        "abnormality",
        "Abnormal means a window centred on a mass. Normal means unmarked tissue beside it.",
    ),
}
DIGITAL = {
    "malignancy": (["INbreast"], "Boxed masses, of BI-RADS 4 or more against the rest."),
    "abnormality": (["INbreast"], "Windows on boxed masses against unmarked tissue beside them."),
    "density": (["INbreast", "RSNA"], "Images with a density."),
}
"""By task: the digital sets that have a truth for it, and what the cases are."""
NO_TRUTH = "Not measured: our digital sets have no outlines of masses alone."


def build(data: Path, folder: Path, names=tuple(MODELS), *, may_download: bool = False) -> None:
    """Train the models into `folder`, with figures for film and for digital images."""
    source = project_of("CBIS-DDSM", data)
    for name in names:
        (task, limit), path = MODELS[name], folder / f"{name}{SUFFIX}"
        recipe = read_recipe(locations.resources() / "recipes" / f"{name}.toml")
        about = {"description": DATA, "credit": CREDIT, "limits": (limit, FILM)}
        with Project(source) as project, TerminalProgress() as progress:
            run = Run(progress, may_download=may_download)
            train(project, recipe, task, path, run, split="train", **about)
            card = add_digital_figures(path, data, run)
        for title, words in card.figures["by_data_set"]:
            print(f"{name}, {title}: {words}", flush=True)


def add_digital_figures(path: Path, data: Path, run: Run):
    """Write a model again, with a row for each data set. Its weights stay as they are."""
    card, arrays = read_model(path)
    sets, cases = DIGITAL.get(card.task, ([], ""))
    rows = [["Film (CBIS-DDSM test split)", card.performance]]
    for name in sets:
        words = measured(Model.of(card, arrays), manifest(name, data), run)
        rows.append([f"Digital ({name})", f"{cases} {words}"])
    rows += [] if sets else [["Digital", NO_TRUTH]]
    card = replace(card, figures={**card.figures, "by_data_set": rows})
    with writing(path) as scratch:
        write_model(scratch, card, arrays)
    return card


def measured(model: Model, rows, run: Run) -> str:
    """The model's figure on a manifest's rows, from the cases that its own task makes of them."""
    card, task = model.card, TASKS[model.card.task]
    selection = card.recipe.selection(card.task)
    by_image = {
        number: list(task.examples(*_read(row), selection)) for number, row in enumerate(rows)
    }
    cases = [case for case in task.cases(by_image, None) if isinstance(case, Example)]
    refused = model.learner.prepare(cases, run)
    usable = [case for case in cases if case.key not in refused]
    figures = figures_of(task.outcomes(model.learner, usable, run), card.seed)
    figures |= {"classes": card.classes, "optimistic": False, "n": len(usable)}
    left_out = f"It refused {len(refused)} more." if refused else ""
    return " ".join(filter(None, (f"{performance(figures)}.", left_out, shortfall(figures))))


def _read(row) -> tuple[ImageRecord, Reading]:
    """INbreast has no pathology, so BI-RADS 4 or more stands for malignant."""
    record = ImageRecord.of_file(row["path"])
    spacing = stated_spacing(record.header, [float(row["mm_per_px"])] if "mm_per_px" in row else [])
    facts = {"side": row["side"], "view": row["view"], "patient_id": row["patient"]}
    record = replace(record, header=replace(record.header, spacing=spacing, **facts))
    pathology = Pathology.MALIGNANT if row.get("birads", "") >= "4" else Pathology.BENIGN
    findings = tuple(
        Finding(Outline.box(*map(float, box.split())), kind=Kind.MASS, pathology=pathology)
        for box in filter(None, row.get("mass_boxes", "").split(";"))
    )
    summary = Summary(density=row["density"])
    return record, Reading(0, Reader("", ""), findings=findings, summary=summary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", metavar="RECIPE", help=f"of: {', '.join(MODELS)}")
    parser.add_argument("--yes", action="store_true", help="allow the backbone's download")
    add_data_option(parser)
    args = parser.parse_args()
    build(
        args.data, locations.resources() / "models", args.recipes or MODELS, may_download=args.yes
    )


if __name__ == "__main__":
    main()
