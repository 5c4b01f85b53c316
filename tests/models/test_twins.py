"""Copies of one picture stay on one side of every fold and split, with no audit run."""

import csv
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoviewer.curation.audit.described import out_of_fold_by_description
from mammoviewer.curation.removing import remove_patient
from mammoviewer.domain.image import ImageRecord
from mammoviewer.methods.likeness import SAME_FROM, matches
from mammoviewer.models.examples import Example
from mammoviewer.models.library import find_model
from mammoviewer.models.predict import load_model
from mammoviewer.models.run import Run
from mammoviewer.models.similar import similar_cases
from mammoviewer.project.groups import fingerprint_of, image_groups
from mammoviewer.project.store import Project
from tests.project.samples import add_picture, add_record, breast
from tests.projects import opened

FILMS = 30


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        yield project


def add(project, name, pixels, patient="", **header):
    return add_picture(project, project.path.parent / name, pixels, patient_id=patient, **header)


def grouped(project):
    groups = {}
    for image_id, group in image_groups(project).items():
        groups.setdefault(group, []).append(project.images.get(image_id).path.stem)
    return sorted(groups.values())


def test_matches_are_the_pairs_that_correlate_under_some_turn_or_flip():
    random = np.random.default_rng(0)
    some = random.normal(0, 20, (24, 40, 40))

    def turns(grid):
        return [np.rot90(side, k) for side in (grid, grid.T) for k in range(4)]

    noise = random.normal(0, 1, some.shape) * np.linspace(22, 32, 24)[:, None, None]
    others = np.array([turns(grid)[n % 8] for n, grid in enumerate(some)]) + noise
    some, others = (grids.clip(-127, 127).astype(np.int8) for grids in (some, others))
    expected = [
        (a, b)
        for a, b in np.ndindex(24, 24)
        for turn in turns(some[a].astype(float))
        if (turn * others[b]).sum() / np.linalg.norm(turn) / np.linalg.norm(others[b]) >= SAME_FROM
    ]
    assert 8 <= len(expected) < 24 and list(matches(list(some), list(others))) == expected


@pytest.mark.slow
def test_groups_follow_patients_and_pictures_through_each_other(project):
    add(project, "a1.png", breast(0), "A")
    add(project, "b1.png", cv2.resize(breast(0), (130, 160), interpolation=cv2.INTER_AREA), "B")
    add(project, "b2.png", breast(1), "B")
    add(project, "c1.png", breast(1)[:, ::-1], "C")
    add(project, "nobody.png", np.rot90(breast(1)))
    original = add(project, "d1.png", breast(2), "D")
    copy = ImageRecord.of_file(shutil.copy(original.path, original.path.with_name("e1.png")))
    project.images.add(replace(copy, header=replace(copy.header, patient_id="E")))
    add(project, "e2.png", breast(3), "E")
    add(project, "f1.png", breast(4), "F", study_uid="1.2")
    add(project, "f2.png", breast(5), study_uid="1.2")
    add(project, "g1.png", breast(6), "G", study_uid="1")
    add(project, "h1.png", breast(7), "H", study_uid="1")
    add_record(project, "missing.png", patient_id="H")
    assert grouped(project) == [
        ["a1", "b1", "b2", "c1", "nobody"],
        ["d1", "e2"],
        ["f1", "f2"],
        ["g1"],
        ["h1", "missing"],
    ]


def test_fingerprints_are_kept_outside_the_project_until_a_purge(project):
    first, second = add(project, "a.png", breast(0), "A"), add(project, "b.png", breast(0) // 2)
    before = project.path.read_bytes()
    assert grouped(project) == [["a", "b"]] and project.path.read_bytes() == before
    first.path.unlink()
    second.path.unlink()
    assert grouped(project) == [["a", "b"]]
    remove_patient(project.path, "A")
    assert fingerprint_of(first) is None and fingerprint_of(second) is not None


@pytest.fixture
def twins(data, tmp_path, command):
    """Real films with random labels, each also as a smaller PNG under another id."""
    labels = np.random.default_rng(0).permutation(FILMS) % 2
    with (data / "cbis-ddsm/manifest.csv").open() as file:
        films = list({row["patient_id"]: row for row in csv.DictReader(file)}.values())[:FILMS]
    lines = ["image,patient_id,pathology,density,split,box_x0,box_y0,box_x1,box_y1"]
    for number, (film, label) in enumerate(zip(films, labels, strict=True)):
        source = shutil.copy(data / "cbis-ddsm" / film["image"], tmp_path / f"{number}.jpg")
        smaller = cv2.resize(
            cv2.imread(source, 0), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA
        )
        cv2.imwrite(tmp_path / f"{number}.png", smaller)
        said = ("benign,a", "malignant,d")[label]
        for suffix, scale in (("jpg", 1), ("png", 0.8)):
            box = ",".join(str(scale * int(film[f"box_{end}"])) for end in ("x0", "y0", "x1", "y1"))
            split = "train" if suffix == "jpg" and number < 22 else "test"
            lines.append(f"{number}.{suffix},{suffix}{number},{said},{split},{box}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert command("import", tmp_path / "t.csv", "--project", tmp_path / "p.mvproj")[0] == 0
    return tmp_path / "p.mvproj"


@pytest.mark.slow
def test_random_labels_on_twins_give_chance(twins, command, tmp_path):
    recipe = tmp_path / "nearest.toml"
    recipe.write_text(
        'title = "Forest"\ntasks = ["density"]\n[input]\nstep = "image"\n'
        '[features]\nstep = "haralick"\n[classify]\nstep = "random-forest"\ntrees = 30\n'
    )
    options = ("evaluate", recipe, "--project", twins, "--task", "density", "--json")
    figures = json.loads(command(*options)[1])
    assert (figures["n"], figures["patients"]) == (2 * FILMS, FILMS)
    assert figures["intervals"]["auc"][0] < 0.5 and "shares a picture" in figures["notes"][0]
    split = json.loads(command(*options, "--protocol", "split")[1])
    assert (split["n"], split["patients"]) == (16, 8)


def test_an_export_splits_no_twins(twins, command, tmp_path):
    options = ("--format", "csv", "--split", "80/20", "--identify", "-o", tmp_path / "out")
    assert command("export", "--project", twins, *options)[0] == 0
    with (tmp_path / "out/images.csv").open(encoding="utf-8-sig") as file:
        sides = {(row["patient_id"][3:], row["split"]) for row in csv.DictReader(file)}
    assert len(sides) == FILMS and sum(split == "test" for _, split in sides) == 6


@pytest.mark.slow
def test_the_audit_judges_twins_with_one_model(twins):
    with Project(twins) as project:
        cases = out_of_fold_by_description(project, None)
    said = {case.image_name: case.probabilities["malignant"] for case in cases}
    for number in range(FILMS):
        assert said[f"{number}.jpg"] == pytest.approx(said[f"{number}.png"], abs=0.002)


@pytest.mark.slow
def test_a_twin_is_no_similar_case(twins):
    with Project(twins) as project:
        record = project.images.get(1)
        (finding,) = project.readings.of_image(record.id)[0].findings
    model = load_model(find_model("mass-malignancy"), Run())
    *_, matches = similar_cases(opened(twins), model, Example(record, (), finding=finding), Run())
    films = {match.record.path.stem for match in matches}
    assert len(films) == 6 and record.path.stem not in films
