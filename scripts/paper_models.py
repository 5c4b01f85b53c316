"""The five papers' shipped models."""

from dataclasses import replace

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader, Reading, Summary
from mammoviewer.exchange.terms import stated_spacing
from mammoviewer.models.examples import Example
from mammoviewer.models.library import find_recipe
from mammoviewer.models.metrics import figures_of, performance, shortfall
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import TASKS
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from scripts import credits
from scripts.data_sets import project_of
from scripts.manifests import manifest
from scripts.rebuild import Rebuild, model_path, ship

DATA = "CBIS-DDSM, training split"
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


def build(name: str, job: Rebuild) -> None:
    task, limit = MODELS[name]
    if not job.keep_networks:
        about = {"description": DATA, "credit": credits.CBIS_DDSM, "limits": (limit, FILM)}
        with Project(project_of("CBIS-DDSM", job.data)) as project:
            train(
                project, find_recipe(name), task, model_path(name), job.run, split="train", **about
            )
    card, arrays = read_model(model_path(name))
    sets, cases = DIGITAL.get(task, ([], ""))
    rows = [["Film (CBIS-DDSM test split)", card.performance]]
    for data_set in sets:
        words = measured(Model.of(card, arrays), manifest(data_set, job.data), job.run)
        rows.append([f"Digital ({data_set})", f"{cases} {words}"])
    rows += [] if sets else [["Digital", NO_TRUTH]]
    ship(replace(card, figures={**card.figures, "by_data_set": rows}), arrays)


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
