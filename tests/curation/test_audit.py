import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoviewer.curation.audit.disputes import disputed
from mammoviewer.curation.audit.run import audit
from mammoviewer.curation.audit.trained import judged_by_best
from mammoviewer.curation.audit.views import against_other_view
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reader, Role
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.incoming.staged import ImportOptions
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.methods import likeness
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import read_card, read_model, write_model
from mammoviewer.models.run import Run
from mammoviewer.models.seen import SeenPatients
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import true_findings
from tests.project.samples import ANN, TRUTH, add_picture, add_record, box, breast, read

BENIGN, MALIGNANT = Pathology.BENIGN, Pathology.MALIGNANT


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        yield project


def add(project, name, pixels, *findings, **fields):
    image = add_picture(project, project.path.parent / name, pixels, **fields)
    read(project, image.id, TRUTH, *findings)
    return image


def found(project):
    audit(project)
    return sorted((project.images.get(p.image_id).name, p.rule) for p in project.problems.all())


def test_a_sound_set_has_no_problem_and_people_may_differ(project):
    for seed, side in enumerate("LRLR"):
        mass = box(40 if side == "L" else 200, 150, 20, pathology=BENIGN)
        image = add(project, f"{seed}.png", breast(seed, side), mass, side=side, split="train")
        read(project, image.id, ANN)
    assert found(project) == []


@pytest.mark.slow
def test_misplaced_findings_and_sides(project):
    labelled = breast(5)
    labelled[20:30, 220:240] = 4000
    add(project, "air.png", breast(0), box(220, 150, 20))
    add(project, "point.png", breast(1), Finding(Outline.point(240, 20)))
    add(project, "half.png", breast(2), box(135, 140, 40))
    add(project, "off.png", breast(3), box(400, 150, 20), box(-10, 150, 20))
    add(project, "flat.png", breast(4), Finding(Outline.box(40, 150, 40, 170)))
    add(project, "label.png", labelled, box(225, 21, 8))
    add(project, "side.png", breast(6), side="R")
    add(project, "gone.png", breast(7)).path.unlink()
    assert found(project) == [
        ("air.png", "air"),
        ("flat.png", "empty"),
        ("gone.png", "file"),
        ("half.png", "partly-air"),
        ("label.png", "air"),
        ("off.png", "off-image"),
        ("off.png", "off-image"),
        ("point.png", "air"),
        ("side.png", "side"),
    ]


@pytest.mark.slow
def test_duplicates_of_every_sort(project, monkeypatch):
    monkeypatch.setattr(likeness, "_BLOCK", 2)
    smaller = cv2.resize(breast(0), (195, 240), interpolation=cv2.INTER_AREA)
    add(project, "a.png", breast(0))
    add(project, "b.png", breast(1))
    copied = add(project, "c.png", breast(2), patient_id="1", split="train")
    add(project, "smaller.png", (255 * (smaller / 4095) ** 0.8).astype(np.uint8), box(30, 120, 9))
    add(project, "flipped.png", breast(1)[:, ::-1])
    copy = ImageRecord.of_file(shutil.copy(copied.path, copied.path.with_name("copy.png")))
    project.images.add(replace(copy, header=copied.header, split="test"))
    assert found(project) == [
        ("c.png", "duplicate"),
        ("c.png", "split"),
        ("flipped.png", "mirrored"),
        ("smaller.png", "duplicate"),
        ("smaller.png", "labels"),
    ]


@pytest.mark.slow
def test_contradictions(project):
    def mass(pathology, **fields):
        return box(40, 150, 20, pathology=pathology, **fields)

    add(project, "cc.png", breast(0), mass(BENIGN, lesion="x"), patient_id="1", split="train")
    add(project, "mlo.png", breast(1), mass(MALIGNANT, lesion="x"), patient_id="1", split="test")
    add(project, "negative.png", breast(2), mass(MALIGNANT, descriptors={"assessment": "1"}))
    add(project, "twice.png", breast(3), mass(BENIGN), mass(MALIGNANT))
    image = add(project, "sources.png", breast(4), mass(BENIGN))
    read(project, image.id, Reader("other", "Other table", Role.TRUTH), mass(MALIGNANT))
    assert found(project) == [
        ("cc.png", "labels"),
        ("cc.png", "split"),
        ("mlo.png", "labels"),
        ("mlo.png", "split"),
        ("negative.png", "labels"),
        ("sources.png", "labels"),
        ("twice.png", "labels"),
    ]


def test_dismissed_problems_stay_dismissed_and_mended_ones_go(project):
    add(project, "a.png", breast(0), box(220, 150, 20))
    stray = box(220, 150, 20)
    image = add(project, "b.png", breast(1), stray)
    assert len(found(project)) == 2
    project.problems.dismiss(project.problems.all()[0])
    mended = replace(stray, outline=stray.outline.moved(-180, 0))
    project.readings.apply(project.readings.get(image.id, TRUTH), Edit("Move", (mended,)))
    assert found(project) == []
    assert len(project.problems.all(dismissed=True)) == 1


def test_a_class_is_not_disputed_for_being_rare():
    def case(truth, abnormal):
        return CaseResult(1, "", None, truth, {"normal": 1 - abnormal, "abnormal": abnormal})

    cases = [case("normal", 0.05)] * 95 + [case("abnormal", 0.05)] * 4 + [case("abnormal", 0.004)]
    assert disputed(cases) == cases[-1:]


def test_a_mask_that_an_import_refuses_stays_on_the_list(project, tmp_path):
    image = add_picture(project, tmp_path / "set" / "a.png", breast(0))
    cv2.imwrite(str(tmp_path / "set" / "mask.png"), np.full((10, 10), 255, np.uint8))
    (table := tmp_path / "set" / "table.csv").write_text(f"image,mask\n{image.name},mask.png\n")
    import_source(table, project.path, ImportOptions())
    assert found(project) == [("a.png", "mask")]


@pytest.mark.slow
def test_mini_mias(data, project):
    import_source(data / "mini-mias", project.path, ImportOptions())
    problems = found(project)
    assert [name for name, rule in problems if rule == "air"] == ["mdb212.png", "mdb214.png"]
    partly = {name for name, rule in problems if rule == "partly-air"}
    assert partly == {"mdb072.png", "mdb110.png", "mdb126.png"}
    assert len(problems) <= 7


def test_anatomy_is_no_lesion(project):
    muscle = box(150, 20, 100, Kind.ANATOMY)  # In air, as a breast's outline partly is.
    image = add_picture(project, project.path.parent / "a.png", breast(0), side="L")
    read(project, image.id, TRUTH, muscle, clear=True)
    read(project, image.id, Reader("second", "Second", Role.TRUTH))
    assert found(project) == []


def test_of_two_views_that_differ_the_less_likely_is_disputed(project):
    cases = []
    for side, view, truth, kind in (
        ("L", "CC", BENIGN, Kind.MASS),
        ("L", "MLO", MALIGNANT, Kind.MASS),
        ("R", "CC", BENIGN, Kind.MASS),
        ("R", "MLO", MALIGNANT, Kind.CALCIFICATION),
    ):
        image_id = add_record(project, side + view, patient_id="p", side=side, view=view)
        read(project, image_id, TRUTH, box(50, kind=kind, pathology=truth))
        cases.append(CaseResult(image_id, "", None, truth, {"benign": 0.3, "malignant": 0.7}))
    assert list(against_other_view(project, None, cases)) == cases[:1]


@pytest.mark.slow
def test_a_trained_model_judges_only_patients_that_it_never_saw(project, tmp_path):
    for seed in range(2):
        phantom = draw_phantom(lesions=[Lesion("spiculated", radius_mm=14)], seed=seed)
        (mass,) = true_findings(phantom, seed)
        add(project, f"{seed}.png", phantom.image.pixels, mass, patient_id=f"p{seed}")
    card, arrays = read_model(find_model("mass-malignancy"))

    def having_seen(*image_ids):
        seen = SeenPatients.of(project.images.many(image_ids))
        write_model(path := tmp_path / f"{image_ids}.mvmodel", replace(card, seen=seen), arrays)
        return read_card(path)

    best = judged_by_best(project, [having_seen(1, 2), having_seen(1)], "", Run())
    assert [case.image_id for case in best.cases] == [2] and "of 1 more" in best.aside
    assert sum(best.cases[0].probabilities.values()) == pytest.approx(1)
