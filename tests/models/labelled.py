"""A small labelled project of phantoms, and recipes cut down to train on it in a moment."""

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import true_findings

PATIENTS = 12
_QUICK = {
    "rounds": 2,
    "population": 6,
    "pool": 4,
    "trees": 30,
    "epochs": 4,
    "samples": 400,
    "machines": 5,
    "size": 96,
}


def make_project(folder, heights=(400,), densest=0.9):
    """Each patient has a mass on the left and a clear right breast. The last four are for testing.

    Malignant masses are spiculated and larger. Every third and fourth patient is dense.
    The patients take the `heights`, in rows, in turn.
    """
    path = folder / "labelled.mvproj"
    with Project(path, create=True) as project:
        reader = project.readers.ensure("Truth", Role.TRUTH)
        for patient in range(PATIENTS):
            mass = (
                Lesion("spiculated", 0.5, 0.1, 14) if patient % 2 else Lesion("round", 0.45, 0, 9)
            )
            dense = patient % 4 > 1
            rows = heights[patient % len(heights)]
            for side, lesions in (("L", [mass]), ("R", [])):
                phantom = draw_phantom(
                    side=side,
                    view="CC",
                    lesions=lesions,
                    shape=(rows, rows * 3 // 5),
                    density=densest if dense else 0.05,
                    seed=2 * patient + len(lesions),
                )
                file = folder / f"Secret{patient}{side}.dcm"
                dataset = phantom_dataset(phantom.image, patient=f"Secret{patient}")
                dataset.save_as(file, enforce_file_format=True)
                split = "test" if patient >= PATIENTS - 4 else "train"
                record = ImageRecord(**vars(ImageRecord.of_file(file)) | {"split": split})
                reading = project.readings.get(project.images.add(record).id, reader)
                summary = Summary(clear=not lesions, density="d" if dense else "a")
                project.readings.apply(
                    reading, Edit("Truth", true_findings(phantom), summary=summary)
                )
    return path


def clear_left_breasts(path, patients):
    """Read these patients' left breasts as clear, which makes their studies normal."""
    with Project(path) as project:
        for patient in patients:
            reading = project.readings.truth(2 * patient + 1).reading
            gone = tuple(finding.id for finding in reading.findings)
            project.readings.apply(reading, Edit("Clear", remove=gone, summary=Summary(clear=True)))


def patient_number(record):
    return int(record.header.patient_id.removeprefix("Secret"))


def set_column(path, name, cell_of):
    """Give each image the cell `cell_of(record)` in an own column."""
    with Project(path) as project:
        for record in project.images.all():
            cells = project.own_columns.of(record.id).image
            project.own_columns.put(record.id, OwnCells({**cells, name: cell_of(record)}))


def quick(recipe):
    for stage, choice in recipe.stages.items():
        shorter = {key: value for key, value in _QUICK.items() if key in choice.values}
        if stage != "features":
            shorter.pop("size", None)
        if choice.values.get("penalty") == 0:
            shorter["penalty"] = 0.1
        recipe = recipe.with_step(stage, choice.step.name, **{**choice.values, **shorter})
    return recipe
