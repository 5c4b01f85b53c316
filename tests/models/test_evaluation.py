import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.errors import Cancelled
from mammoviewer.imaging.header import Header
from mammoviewer.models.calibration import calibrated, fit_calibration
from mammoviewer.models.evaluation import combinations
from mammoviewer.models.evaluation.paper_protocols import best_cut_off, measured_as_in_the_paper
from mammoviewer.models.evaluation.protocols import by_patient, evaluate
from mammoviewer.models.evaluation.report import report_html
from mammoviewer.models.evaluation.trial import Trial
from mammoviewer.models.examples import Example
from mammoviewer.models.factory import learner_for
from mammoviewer.models.folds import patient_folds
from mammoviewer.models.labelled import LabelledCases, gather
from mammoviewer.models.library import all_recipes, find_recipe
from mammoviewer.models.metrics import Outcome, figure_rows, figures_of, performance
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import TASKS
from mammoviewer.project import feature_cache
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS, quick
from tests.projects import opened

CLASSES = TASKS["malignancy"].classes


def case(number, patient, label=""):
    header = Header(64, 64, patient_id=f"p{patient}")
    record = ImageRecord(f"{number:064x}", Path(f"{number}.png"), 0, 0, header, id=number)
    return Example(record, (), label, density="ab"[patient % 2])


def twins(recipe, patients=60, shuffle=False):
    """Each patient's two images are nearly the same noise, and their label is a coin's toss."""
    random = np.random.default_rng(1)
    labels, rows = random.permutation(patients) % 2, random.random((patients, 16))
    data = LabelledCases(
        Path("p"),
        TASKS["malignancy"],
        [case(n, n // 2, CLASSES[labels[n // 2]]) for n in range(2 * patients)],
    )
    data = data.shuffled(0) if shuffle else data
    learner = learner_for(recipe, "malignancy", CLASSES)
    learner.rows = {
        e.key: rows[n // 2] + 0.01 * random.random(16) for n, e in enumerate(data.examples)
    }
    return Trial(data, learner)


@pytest.mark.parametrize("classes", [2, 4])
def test_figures_agree_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=150)
    said = random.integers(1, 6, (150, classes)) + 2 * np.eye(classes)[truth]
    said /= said.sum(1, keepdims=True)
    ours = figures_of([Outcome(case(i, i // 3), truth[[i]], said[[i]]) for i in range(150)])
    called, average = said.argmax(1), "binary" if classes == 2 else "macro"
    rest = [
        metrics.recall_score(truth != k, called != k) for k in ([1] if classes == 2 else range(4))
    ]
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "majority_accuracy": np.bincount(truth).max() / 150,
        "sensitivity": metrics.recall_score(truth, called, average=average),
        "specificity": np.mean(rest),
        "precision": metrics.precision_score(truth, called, average=average),
        "f1": metrics.f1_score(truth, called, average=average),
        "log_loss": metrics.log_loss(truth, said),
        "auc": metrics.roc_auc_score(
            truth, said[:, 1] if classes == 2 else said, multi_class="ovr"
        ),
    }
    for name, value in expected.items():
        assert ours[name] == pytest.approx(value), name
        assert ours["intervals"][name][0] < value < ours["intervals"][name][1]


def test_intervals_count_patients_so_copies_of_an_image_add_no_certainty():
    said = np.array([[[0.2, 0.8]], [[0.8, 0.2]]])

    def width(copies):
        outcomes = [
            Outcome(case(i, i % 100), np.array([1]), said[int(i % 100 < 30)])
            for i in range(100 * copies)
        ]
        return np.ptp(figures_of(outcomes)["intervals"]["accuracy"])

    assert width(1) == pytest.approx(2 * 1.96 * (0.7 * 0.3 / 100) ** 0.5, rel=0.12)
    assert width(9) == pytest.approx(width(1))


def test_no_error_in_a_few_cases_is_not_called_certain():
    outcomes = [Outcome(case(n, n), np.array([n % 2]), np.eye(2)[[n % 2]]) for n in range(4)]
    figures = figures_of(outcomes) | {"classes": CLASSES, "optimistic": False, "n": 4}
    assert performance(figures) == "Held-out AUC 1.00 (too few cases for an interval) on 4 cases"
    assert ("AUC", "1.00", "") in figure_rows(figures)


def test_calibration_recovers_known_odds_and_never_turns_a_ranking_round():
    random = np.random.default_rng(0)
    raw = random.normal(size=20000)
    scores, labels = (
        np.column_stack([0 * raw, 7 * raw + 3]),
        random.random(20000) < expit(2 * raw - 1),
    )
    fit = fit_calibration(scores, labels.astype(int))
    assert calibrated(scores, fit)[:, 1] == pytest.approx(expit(2 * raw - 1), abs=0.02)
    assert fit_calibration(scores, 1 - labels)[0] > 0


def test_folds_keep_patients_whole_and_test_each_case_once():
    examples = [case(n, n // 3, CLASSES[n % 5 == 0]) for n in range(90)]
    folds = patient_folds(examples, 5, 0)
    assert sorted(e.record.id for _, test in folds for e in test) == list(range(90))
    assert all(not {e.patient for e in a} & {e.patient for e in b} for a, b in folds)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("hanman-plain-resnet18", 0.62),
        ("fourier-random-forest", 0.8),
        ("ant-cuckoo", 0.75),
        ("fuzzy-masses", 0.68),
    ],
)
def test_a_papers_protocol_finds_a_signal_in_noise_and_says_it_is_optimistic(name, least):
    trial = twins(quick(find_recipe(name)))
    paper = measured_as_in_the_paper(trial, trial.data.examples, Run()).figures
    honest = by_patient(trial, trial.data.examples, Run()).figures
    assert paper["accuracy"] > least > honest["accuracy"]
    assert paper["optimistic"] and paper["notes"][0].startswith("Optimistic")
    assert not honest["optimistic"] and honest["intervals"]["auc"][0] < 0.5


def learning_steps():
    """One recipe for each different way of learning from a table."""
    stages = ("reduce", "select", "classify")
    found = {
        str([(s, r.stages[s].to_table()) for s in stages if s in r.stages]): r.name
        for r in all_recipes()[0]
        if "classify" in r.stages
    }
    return sorted(found.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", learning_steps())
def test_shuffled_labels_give_chance(name):
    """With 240 cases a class, the bound is 3.8 standard errors of a chance AUC."""
    trial = twins(quick(find_recipe(name)), patients=240, shuffle=True)
    figures = by_patient(trial, trial.data.examples, Run(), folds=2).figures
    assert figures["auc"] == pytest.approx(0.5, abs=0.1)
    assert figures["log_loss"] < 0.8


@pytest.mark.slow
def test_pixels_are_learned_but_not_once_they_are_shuffled(labelled):
    recipe = quick(find_recipe("rank-r"))
    recipe = recipe.with_step(
        "network", "rank-r", window=15, epochs=30, hidden=8, rate=0.01, samples=2000
    )
    real, shuffled = (
        evaluate(opened(labelled), recipe, "pixels", Run(), protocol="split", shuffle=s).figures
        for s in (False, True)
    )
    assert real["classes"] == ["unmarked", "mass"] and real["auc"] > 0.85
    assert shuffled["auc"] == pytest.approx(0.5, abs=0.08)
    assert (
        evaluate(opened(labelled), recipe, "pixels", Run(), protocol="paper").figures["auc"] > 0.85
    )


def test_the_best_cut_off_may_turn_the_scores_round():
    truth = np.array([1, 1, 0, 0, 0])
    assert best_cut_off(np.array([0.1, 0.2, 0.21, 0.3, 0.4]), truth).argmax(1).tolist() == [
        1,
        1,
        0,
        0,
        0,
    ]


def examples_of(path, recipe, task, **options):
    with Project(path) as project:
        return gather(project, TASKS[task], find_recipe(recipe).selection(task), **options)


def edit(path, image_id, change, name="Truth", role=Role.TRUTH):
    with Project(path) as project:
        reading = project.readings.get(image_id, project.readers.ensure(name, role))
        project.readings.apply(reading, change(reading))


def test_an_unread_image_is_never_a_normal_one(editable):
    edit(editable, 2, lambda _: Edit("Unread", summary=Summary(density="a")))
    for recipe in ("texture-image", "texture-roi"):
        data = examples_of(editable, recipe, "abnormality")
        assert 2 not in [example.record.id for example in data.examples]
        assert len(data.examples) == 2 * PATIENTS - 1 and data.left_out == {"unread": 1}
    assert len(examples_of(editable, "texture-image", "density").examples) == 2 * PATIENTS


@pytest.mark.slow
def test_normal_regions_are_as_large_as_findings_and_clear_of_them(labelled):
    data = examples_of(labelled, "ant-cuckoo-windows", "abnormality")
    sizes = [e.finding.outline.bounds.width for e in data.examples if e.finding]
    beside = [e for e in data.examples if e.label == "normal" and e.findings]
    assert len(beside) == PATIENTS
    for example in beside:
        image, region = example.load()
        mask = region.mask(image.shape)
        assert 0.85 * min(sizes) < region.bounds.width < 1.15 * max(sizes)
        assert image.tissue()[mask].mean() > 0.97
        assert not (mask & example.findings[0].outline.mask(image.shape)).any()


@pytest.mark.parametrize(
    ("task", "findings", "label"),
    [
        (
            "malignancy",
            [{"pathology": Pathology.BENIGN}, {"pathology": Pathology.MALIGNANT}],
            "malignant",
        ),
        ("malignancy", [{"pathology": Pathology.BENIGN}, {}], None),
        (
            "lesion-type",
            [{"kind": Kind.MASS, "descriptors": {"margin": "CIRCUMSCRIBED"}}],
            "circumscribed mass",
        ),
        (
            "lesion-type",
            [{"kind": Kind.MASS, "descriptors": {"margin": "OBSCURED-SPICULATED"}}],
            "spiculated mass",
        ),
        ("lesion-type", [{"kind": Kind.MASS}], "other mass"),
        ("lesion-type", [{"kind": Kind.DISTORTION}], "distortion"),
        ("lesion-type", [{"kind": Kind.MASS}, {"kind": Kind.ASYMMETRY}], None),
        ("lesion-type", [{}], None),
    ],
)
def test_labels(task, findings, label):
    assert TASKS[task].label([Finding(None, **fields) for fields in findings]) == label


@pytest.mark.slow
def test_mini_mias_has_the_six_tasks(data, tmp_path, command):
    command("import", data / "mini-mias", "--project", tmp_path / "p")
    counts = {
        "abnormality": (322, 2),
        "malignancy": (115, 2),
        "severity": (322, 3),
        "density": (322, 3),
        "lesion-type": (115, 6),
        "lesion-type-or-normal": (322, 7),
    }
    for task, expected in counts.items():
        found = examples_of(tmp_path / "p", "hanman-1r", task)
        assert (len(found.examples), len(found.classes)) == expected, task


def test_an_image_with_several_readings_is_left_out_unless_a_reader_is_chosen(editable):
    finding = Finding(Outline.box(40, 150, 90, 200), pathology=Pathology.BENIGN)
    edit(editable, 1, lambda _: Edit("Add", (finding,)), "Second", Role.PERSON)
    found = examples_of(editable, "texture-roi", "malignancy")
    assert len(found.examples) == PATIENTS - 1 and len(found.unsettled) == 1
    assert "several readings and no consensus (Truth, Second)" in found.unsettled[0]
    assert len(examples_of(editable, "texture-roi", "malignancy", reader="second").examples) == 1


@pytest.mark.parametrize(
    ("keep", "words"),
    [
        ((), "has no label for malignancy"),
        ((1, 5, 9), "only one class"),
        ((1, 3, 5, 7), "too few cases"),
    ],
)
def test_too_little_data_gets_one_clear_line(editable, command, keep, words):
    for image_id in set(range(1, 2 * PATIENTS, 2)) - set(keep):
        edit(
            editable,
            image_id,
            lambda r: Edit("Forget", (replace(r.findings[0], pathology=Pathology.UNKNOWN),)),
        )
    status, _, error = command(
        "evaluate", "fuzzy-masses", "--project", editable, "--task", "malignancy"
    )
    assert status == 1 and words in error and editable.name in error and error.count("\n") == 1


@pytest.mark.slow
def test_the_command_reports_figures_and_a_report_without_identity(labelled, command, tmp_path):
    options = (
        "--project",
        labelled,
        "--task",
        "severity",
        "--json",
        "--report",
        tmp_path / "r.html",
    )
    status, out, _ = command("evaluate", "texture-roi", *options)
    figures, report = json.loads(out), (tmp_path / "r.html").read_text("utf-8")
    assert status == 0 and (figures["n"], figures["patients"]) == (24, 12)
    assert figures["accuracy"] > figures["majority_accuracy"] == 0.5
    assert [sum(row) for row in figures["confusion"]] == [12, 6, 6]
    assert report.count('id="curve-') == 6 and "Secret" not in report + out


@pytest.mark.slow
def test_a_users_class_names_stay_text_in_the_report(editable):
    for image_id in range(1, 13):
        edit(editable, image_id, lambda r: Edit("Say", summary=replace(r.summary, density="<b>")))
    report = report_html(evaluate(opened(editable), find_recipe("texture-image"), "density", Run()))
    assert "&lt;b&gt;" in report and "<b>" not in report


@pytest.mark.slow
def test_the_split_protocol_drops_a_test_patient_who_is_also_in_training(editable):
    with Project(editable) as project:
        project.images.update(replace(project.images.get(1), split="test"))
    figures = evaluate(
        opened(editable), find_recipe("texture-image"), "density", Run(), protocol="split"
    ).figures
    assert figures["n"] == 8 and "1 in the test split, of a training patient" in figures["notes"][0]


@pytest.mark.slow
def test_images_without_a_patient_id_are_said_to_be_so(editable):
    with Project(editable) as project:
        for record in project.images.all()[:6]:
            project.images.update(replace(record, header=replace(record.header, patient_id="")))
    figures = evaluate(opened(editable), find_recipe("texture-image"), "density", Run()).figures
    assert "6 of 24 cases have no patient id" in figures["notes"][0]


@pytest.mark.slow
def test_features_are_cached_by_content_and_settings_until_purged(editable, monkeypatch):
    loads, load = [], ImageRecord.load
    monkeypatch.setattr(
        ImageRecord, "load", lambda self, frame=None: loads.append(self.id) or load(self, frame)
    )
    recipe = find_recipe("texture-roi")

    def read(recipe=recipe):
        loads.clear()
        evaluate(opened(editable), recipe, "malignancy", Run(), folds=2)
        return list(loads)

    assert len(read()) == 3 * PATIENTS  # Every image for its fingerprint, then those with a mass.
    assert read() == read(recipe.with_step("classify", "lda")) == []
    assert len(read(recipe.with_step("features", "haralick", levels=8))) == PATIENTS
    edit(
        editable,
        3,
        lambda r: Edit(
            "Move", (replace(r.findings[0], outline=r.findings[0].outline.moved(2, 0)),)
        ),
    )
    with Project(editable) as project:
        feature_cache.purge_features(project.images.get(5).digest)
    assert read() == [5, 3, 5]


@pytest.mark.slow
def test_progress_only_rises_and_cancel_stops_the_work(labelled):
    seen = []

    def progress(done, text):
        seen.append(done)
        if done > 0.8:
            raise Cancelled

    with pytest.raises(Cancelled):
        evaluate(opened(labelled), quick(find_recipe("fuzzy-masses")), "malignancy", Run(progress))
    assert np.diff(seen).min() > -1e-9 and sum(done > 0.8 for done in seen) == 1


@pytest.mark.slow
def test_all_63_combinations_come_from_one_run(labelled, monkeypatch, tmp_path):
    base = (
        find_recipe("fuzzy-masses")
        .with_step("select", "exhaustive", pool=2, folds=2)
        .with_step("calibrate", "none")
    )
    monkeypatch.setattr(combinations, "find_recipe", lambda _: base)
    rows = combinations.evaluate_combinations(opened(labelled), "malignancy", Run())
    assert len({tuple(row[name] for name in combinations.NAMES) for row in rows}) == 63
    assert [row["auc"] for row in rows] == sorted((row["auc"] for row in rows), reverse=True)
    row = rows[-1]
    monkeypatch.setenv("MAMMOVIEWER_HOME", str(tmp_path))
    alone = combinations.combination(base, *(row[name] for name in combinations.NAMES))
    assert (
        evaluate(opened(labelled), alone, "malignancy", Run()).figures["log_loss"]
        == row["log_loss"]
    )
