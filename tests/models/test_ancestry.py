"""A fine-tuned model names its ancestors, and is tested only on patients whom none of them saw."""

import csv
import hashlib
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.masses.outliner import OutlineLearner
from mammoviewer.models.model_file import checksum, read_card, read_model
from mammoviewer.models.run import Run
from mammoviewer.models.seen import SeenPatients
from mammoviewer.models.tasks.outline import OutlineTask
from mammoviewer.models.train import train
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS
from tests.project.samples import add_picture, breast
from tests.projects import opened

OUTLINER, SCORER = "mass-outliner", "mass-malignancy"


@pytest.fixture
def sides(monkeypatch):
    """The patient ids of each `fit` and `outcomes`. To be quick, `fit` learns nothing."""
    calls = {"fit": [], "outcomes": []}

    def note(name, examples):
        calls[name].append({example.record.header.patient_id for example in examples})

    def fit(self, examples, run, start):
        note("fit", examples)
        return start

    def outcomes(self, model, examples, run, real=OutlineTask.outcomes):
        note("outcomes", examples)
        return real(self, model, examples[:1], run)

    monkeypatch.setattr(OutlineLearner, "fit", fit)
    monkeypatch.setattr(OutlineTask, "outcomes", outcomes)
    return calls


def tuned(project, target, parent, **options):
    recipe = find_recipe(OUTLINER)
    return train(opened(project), recipe, "outline", target, Run(), start_from=parent, **options)


def set_splits(path, split_of):
    with Project(path) as project:
        for record in project.images.all():
            patient = int(record.header.patient_id.removeprefix("Secret"))
            project.images.update(replace(record, split=split_of(patient)))


@pytest.mark.slow
def test_each_generation_is_tested_on_patients_new_to_all_before_it(
    editable, tmp_path, sides, command
):
    set_splits(editable, lambda patient: "first" if patient < 4 else "")
    one = tuned(
        editable, tmp_path / "one", find_model(OUTLINER), split="first", credit="Ann's data"
    )
    two = tuned(editable, tmp_path / "two", one.path, description="All twelve")
    (first, second), (*_, tested, by_parent) = sides["fit"], sides["outcomes"]
    assert tested == by_parent
    assert tested and not tested & (first | second) and len(second | tested) == PATIENTS
    assert two.performance.startswith("Held-out dice")

    three = tuned(editable, tmp_path / "three", two.path)
    assert three.performance == "Not measured" and three.data.patients == PATIENTS
    assert [ancestor.name for ancestor in three.ancestors] == ["two", "one", OUTLINER]
    shown = command("models", three.path)[1]
    for words in ("All twelve", "Ann's data", "CBIS-DDSM", "CC BY 3.0", "no sign of a mass"):
        assert words in shown
    assert "Held-out" not in shown and b"Secret" not in three.path.read_bytes()


@pytest.mark.slow
def test_a_test_split_loses_the_patients_whom_the_parent_saw(editable, tmp_path, sides):
    set_splits(editable, lambda patient: "train" if patient < 10 else "test")
    one = tuned(editable, tmp_path / "one", find_model(OUTLINER), split="train")
    set_splits(editable, lambda patient: "train" if patient < 6 else "test")
    two = tuned(editable, tmp_path / "two", one.path, split="train")
    assert sides["outcomes"][2:] == [{"Secret10", "Secret11"}] * 2
    assert two.figures["left_out"]["in the test split, of a patient whom an ancestor saw"] == 8


def test_a_patient_is_known_by_id_on_this_computer_and_by_picture_on_any(tmp_path, monkeypatch):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        trained, *later = (
            add_picture(project, tmp_path / f"{number}.png", pixels, patient_id=patient)
            for number, (patient, pixels) in enumerate(
                [("A", breast(0)), ("A", breast(1)), ("B", breast(0)[:, ::-1]), ("C", breast(2))]
            )
        )
    seen = SeenPatients.from_arrays(SeenPatients.of([trained]).to_arrays())
    groups = {record.header.patient_id: [record] for record in later}
    assert seen.complete and seen.among(groups) == {"A", "B"}
    assert hashlib.sha256(b"A").digest()[:8] not in seen.to_arrays()["tokens"].byteswap().tobytes()
    monkeypatch.setenv("MAMMOVIEWER_HOME", str(tmp_path / "elsewhere"))
    assert not seen.complete and seen.among(groups) == {"B"}


@pytest.mark.slow
def test_nothing_is_called_held_out_after_a_users_file_of_format_1(labelled, tmp_path, sides):
    arrays = read_model(find_model(OUTLINER))[1]
    with safe_open(find_model(OUTLINER), "numpy") as file:
        facts = json.loads(file.metadata()["mammoviewer"])
    arrays["unet.head.weight"] = arrays["unet.head.weight"] * 1.01
    del facts["arrays_checksum"], facts["ancestors"]
    header = json.dumps(facts | {"version": 1, "checksum": checksum(arrays)})
    save_file(arrays, tmp_path / "old", {"mammoviewer": header})
    child = tuned(labelled, tmp_path / "child", tmp_path / "old", split="train")
    grandchild = tuned(labelled, tmp_path / "grandchild", child.path, split="train")
    for card in (read_card(tmp_path / "old"), child, grandchild):
        assert card.performance.startswith("Possibly optimistic") and card.figures["optimistic"]


@pytest.mark.slow
def test_the_shipped_models_know_renamed_copies_of_their_films(
    data, tmp_path, command, monkeypatch
):
    with (data / "cbis-ddsm/manifest.csv").open() as file:
        rows = list({row["patient_id"]: row for row in csv.DictReader(file)}.values())
    films = [row for row in rows if row["split"] == "train"][::55]
    lines = ["image,patient_id,pathology,box_x0,box_y0,box_x1,box_y1"]
    for number, film in enumerate(films):
        pixels = cv2.imread(data / "cbis-ddsm" / film["image"], 0)
        cv2.imwrite(tmp_path / f"{number}.png", cv2.resize(pixels, None, fx=1.5, fy=1.5))
        box = ",".join(str(1.5 * int(film[f"box_{end}"])) for end in ("x0", "y0", "x1", "y1"))
        lines.append(f"{number}.png,{number},{('benign', 'malignant')[number % 2]},{box}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    command("import", tmp_path / "t.csv", "--project", tmp_path / "p.mvproj")
    monkeypatch.setattr(
        "mammoviewer.models.masses.scorer.train_members",
        lambda members, cases, *_: np.array([9.0 * c.masses[0].malignant - 4 for c in cases]),
    )
    options = ("--project", tmp_path / "p.mvproj", "--task", "malignancy", "-o", tmp_path / "m")
    status, out, error = command("train", SCORER, *options, "--from", SCORER)
    assert status == 0 and "Not measured" in out and "Held-out" not in out
    assert f"new to {SCORER}" in error
    mine, parent = (read_model(path)[1] for path in (tmp_path / "m", find_model(SCORER)))
    assert mine["calibration"] == pytest.approx(parent["calibration"])
