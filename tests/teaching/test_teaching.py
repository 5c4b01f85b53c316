import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PySide6.QtGui import QImage

from mammoviewer.domain.outline import Outline
from mammoviewer.errors import Refusal, UserError
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.gui.panels.teaching.plot_grid import gallery
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.select.selectors import ExhaustiveSelector
from mammoviewer.progress import silent
from mammoviewer.project.store import Project
from mammoviewer.teaching.plots import Chart, ImagePlot, TextTable
from mammoviewer.teaching.walkthroughs import hanman_nets
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage, breast_image_of
from mammoviewer.teaching.walkthroughs.catalogue import WALKTHROUGHS, all_slides, slide
from mammoviewer.teaching.walkthroughs.leaks import LessonCases, try_subsets

LIGHT = [
    (name, index)
    for name, walk in WALKTHROUGHS.items()
    for index, stage in enumerate(walk.stages)
    if not stage.in_worker
]


@pytest.fixture(scope="module")
def phantom():
    return draw_phantom(side="R", lesions=[Lesion("spiculated", 0.5, 0.2)])


@pytest.fixture(scope="module")
def breast(phantom):
    return breast_image_of(phantom.image, Outline.polygon(phantom.rings[0]))


@pytest.fixture
def small_backbone(monkeypatch):
    """Stands in for ResNet-18, whose weights a test cannot count on."""

    def maps(images, layer):
        pooled = torch.nn.functional.avg_pool2d(torch.tensor(images)[:, None], 16).numpy()
        return np.sin(pooled * np.arange(1, 17, dtype=np.float32)[:, None, None])

    monkeypatch.setattr(hanman_nets, "_maps", maps)
    yield
    hanman_nets._phantom_maps.cache_clear()


def numbers(shown):
    parts = [each.values.ravel() for each in shown.plots if isinstance(each, ImagePlot)]
    for plot in shown.plots:
        if isinstance(plot, TextTable):
            parts += [np.array(row[1:], float) for row in plot.rows[1:]]
        elif isinstance(plot, Chart):
            parts.append(list(plot.rules.values()))
        lines = plot.series if isinstance(plot, Chart) else getattr(plot, "lines", ())
        parts += [np.append(series.x, series.y) for series in lines]
    return np.concatenate([[], *parts])


def drawn(name, slides):
    walk = replace(WALKTHROUGHS[name], stages=WALKTHROUGHS[name].stages[: len(slides)])
    return gallery(walk, slides, [""] * len(slides)).convertToFormat(QImage.Format_Grayscale8)


@pytest.mark.parametrize("name", WALKTHROUGHS)
@pytest.mark.slow
def test_every_stage_has_pictures_a_formula_words_and_controls(qapp, small_backbone, breast, name):
    slides = all_slides(
        name,
        breast,
        None,
        {"patients": 16, "classifier": "k-means"} if name == "evaluation" else {"epochs": 2},
    )
    for stage, shown in zip(WALKTHROUGHS[name].stages, slides, strict=True):
        assert shown.plots and (shown.formula or stage.formula) and stage.text
        assert stage.parameters and np.isfinite(numbers(shown)).all()
        assert ("learned from phantoms" in shown.result) == stage.predicts
    assert not drawn(name, slides).isNull()


@pytest.mark.parametrize(("name", "index"), LIGHT)
def test_each_control_changes_its_stage_and_works_at_both_ends(breast, name, index):
    stage = WALKTHROUGHS[name].stages[index]
    first = stage.parameters[0]
    settings = [{first.name: choice} for choice in stage.dependent or ()] or [{}]
    for setting in settings:
        for parameter in stage.controls(setting):
            if parameter is first and setting:
                continue
            ends = parameter.choices or map(parameter.checked, (parameter.low, parameter.high))
            low, *_, high = (
                numbers(slide(name, index, breast, None, setting | {parameter.name: end}))
                for end in ends
            )
            assert np.isfinite(low).all() and np.isfinite(high).all()
            assert not np.array_equal(low, high), parameter.name


@pytest.mark.parametrize(
    ("name", "index"), [(n, len(WALKTHROUGHS[n].stages) - 1) for n in ("fuzzy-masses", "fcm-svm")]
)
@pytest.mark.slow
def test_the_classifiers_draw_their_decisions(breast, name, index):
    choices = WALKTHROUGHS[name].stages[index].parameters[0].choices
    for choice in sorted(set(choices) - {"random-forest", "network", "npmr"}):  # Slow, and alike.
        chart = slide(name, index, breast, None, {"classifier": choice}).plots[0]
        assert chart.backdrop.min() < 0.5 < chart.backdrop.max(), choice


@pytest.mark.parametrize("level", [0.0, 0.5])
@pytest.mark.parametrize(("name", "index"), LIGHT)
def test_a_flat_region_is_drawn_or_refused(qapp, name, index, level):
    flat = BreastImage(
        np.full((40, 30), level, np.float32), np.full((40, 30), level > 0), Box(0, 0, 9, 9)
    )
    try:
        shown = slide(name, index, flat, None, {})
    except Refusal as refusal:
        assert "Choose another" in str(refusal)
    else:
        assert np.isfinite(numbers(shown)).all() and not drawn(name, [shown]).isNull()


def test_the_region_lies_on_the_finding_with_or_without_an_outline(phantom, breast):
    guessed = breast_image_of(phantom.image, None)
    point = breast_image_of(phantom.image, Outline.point(*phantom.rings[0].mean(0)))
    for other in (guessed, point):
        assert other.finding.centre == pytest.approx(breast.finding.centre, abs=12)
    assert guessed.guessed and point.finding.width >= 16
    with pytest.raises(Refusal, match="air"):
        breast_image_of(phantom.image, Outline.box(5, 5, 60, 60))


@pytest.mark.parametrize("noise", [0, 400])
def test_text_burned_in_beside_the_breast_reaches_no_stage(phantom, breast, noise):
    air = np.random.default_rng(0).integers(noise + 1, size=phantom.breast.shape, dtype=np.uint16)
    pixels = np.where(phantom.breast, phantom.image.pixels, air)
    pixels[150:190:4, 350:420] = 4095
    assert not phantom.breast[140:200, 340:430].any()
    labelled = breast_image_of(
        replace(phantom.image, pixels=pixels), Outline.polygon(phantom.rings[0])
    )
    assert labelled.values.max() == pytest.approx(breast.values.max(), abs=0.02)
    assert breast.values.max() < 0.95


@pytest.mark.slow
def test_light_stages_run_without_the_model_libraries():
    code = (
        "import sys; from mammoviewer.teaching.walkthroughs import catalogue, phantoms;"
        "(mass,), _ = phantoms.masses(1, lambda *_: None);"
        f"[catalogue.slide(*each, mass, None, {{}}) for each in {LIGHT}];"
        "print(*{'sklearn', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_honest_protocol_is_the_nested_selection_that_recipes_use():
    rows, labels = np.random.default_rng(0).normal(size=(48, 5)), np.arange(48) // 2 % 2
    cases, right = LessonCases(rows + 0.4 * labels[:, None], labels, np.arange(48) // 2), 0
    for train, test in cases.folds(True, 0):
        selector = ExhaustiveSelector(classifier=CLASSIFIERS["fcm"]())
        kept = selector.fit(cases.rows[train], labels[train], cases.patients[train]).transform(
            cases.rows
        )
        right += (
            CLASSIFIERS["fcm"]().fit(kept[train], labels[train]).predict(kept[test]) == labels[test]
        ).sum()
    found = try_subsets(cases, "fcm", True, 0, silent)
    assert found.accuracies(select_on_test=False, cut_off_on_test=False)[-1] == right / 48


@pytest.mark.slow
def test_only_the_leaky_protocol_finds_something_in_shuffled_labels():
    def accuracies(**leaks):
        true, shuffled = slide("evaluation", 2, None, None, leaks).plots
        return [[value for _, value, _ in bars.bars] for bars in (true, shuffled)]

    (leaky_true, honest_true), (leaky, honest) = accuracies()
    assert leaky_true > honest_true > 0.65
    assert leaky > 0.8 and honest == pytest.approx(0.5, abs=0.08)
    mended = accuracies(
        **{"select_on_test": False, "cut-off_on_test": False, "mix_patients": False}
    )
    assert mended == [[honest_true] * 2, [honest] * 2]


def test_a_project_without_truth_is_explained_without_its_name(tmp_path):
    path = tmp_path / "Mrs Example.mvproj"
    Project(path, create=True).close()
    with pytest.raises(UserError, match="benign and malignant") as raised:
        slide("evaluation", 0, None, path, {"cases": "this project"})
    assert "Example" not in str(raised.value)


@pytest.mark.slow
def test_the_lesson_runs_on_a_project_s_own_masses(data, tmp_path):
    import_source(data / "mini-mias", tmp_path / "mias.mvproj")
    values = {"cases": "this project", "patients": 20, "classifier": "k-means"}
    _, shuffled = slide("evaluation", 2, None, tmp_path / "mias.mvproj", values).plots
    (_, leaky, _), (_, honest, _) = shuffled.bars
    assert honest < shuffled.rule[1] + 0.1 < leaky
