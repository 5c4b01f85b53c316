"""Every shipped model shows its work on the demo, as `mammoviewer demo` writes it."""

from types import SimpleNamespace

import pytest
import shapely

from mammoviewer.curation.audit.disputes import dispute
from mammoviewer.curation.audit.run import audit
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.domain.study_result import CALCIFICATIONS, MASSES, StudyResult
from mammoviewer.models.assessing import assess
from mammoviewer.models.backbones import missing_backbones
from mammoviewer.models.library import card_of, find_model
from mammoviewer.models.predict import load_model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView
from mammoviewer.project.store import Project
from mammoviewer.teaching.demo import add_demo, demo_studies

pytestmark = pytest.mark.slow
SPICULATED, PRIOR, CIRCUMSCRIBED, CLUSTER, NORMAL = demo_studies()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    add_demo(path := tmp_path_factory.mktemp("demo") / "demo.mvproj")
    return path


@pytest.fixture(scope="module")
def views(path):
    """Each image with its true finding, if any, and the models' results by name."""
    found = []
    with Project(path) as project:
        for study in demo_studies():
            records = [project.images.at(path.parent / study.file(v))[0] for v in STANDARD_VIEWS]
            results = assess([StudyView(r.header, r.load) for r in records], Run())
            for record, own in zip(records, results, strict=True):
                (reading,) = project.readings.of_image(record.id)
                view = SimpleNamespace(study=study, record=record, said={p.model: p for p in own})
                view.truth = next(iter(reading.findings), None)
                view.result = StudyResult.of(own[-1])
                view.breast = view.result.breast(record.header.side)
                found.append(view)
    return found


def shown(view, model):
    cut_off = card_of(find_model(model)).cut_off
    return [mark for mark in view.said[model].marks if mark.score >= cut_off]


def with_lesion(views, study):
    both = [view for view in views if view.study == study and view.truth]
    assert len(both) == 2
    return both


def run_model(name, view, region=None):
    model = load_model(find_model(name), Run())
    return predict(model, view.record.load(), region, Run())


@pytest.mark.parametrize(("model", "kind"), [(MASSES, "mass"), (CALCIFICATIONS, "calcification")])
def test_a_detector_marks_its_lesions_and_nothing_else(views, model, kind):
    for view in views:
        marks, wanted = shown(view, model), bool(view.truth and view.truth.kind == kind)
        assert len(marks) == wanted, view.record.name
        assert all(shapely.contains_xy(to_geometry(view.truth.outline), m.x, m.y) for m in marks)


@pytest.mark.parametrize(("study", "low", "high"), [(SPICULATED, 0.9, 1), (CIRCUMSCRIBED, 0, 0.3)])
def test_a_mass_is_paired_outlined_and_scored(views, study, low, high):
    both = with_lesion(views, study)
    first, second = (shown(view, MASSES)[0].pair for view in both)
    assert first == second > 0
    for view in both:
        box = view.truth.outline.bounds
        prompt = Outline.box(*box.grown(0.2 * box.width))
        (outline,) = run_model("mass-outliner", view, prompt).outlines
        fitted, true = to_geometry(outline), to_geometry(view.truth.outline)
        assert 2 * (fitted & true).area / (fitted.area + true.area) > 0.8
        assert low < run_model("mass-malignancy", view, outline).score < high


def test_all_four_densities_are_graded_as_drawn(views):
    assert [view.breast.density for view in views] == [view.study.density for view in views]
    assert {view.study.density for view in views} == set("abcd")


def test_suspicion_ranks_cancers_above_the_benign_mass_and_that_above_normal_breasts(views):
    def of(pathology):
        return [v.breast.suspicion for v in views if (v.truth and v.truth.pathology) == pathology]

    assert min(of("malignant")) > max(of("benign")) > max(of(None))


def test_no_model_leaves_a_view_out_or_guesses_its_scale(views):
    for view in views:
        assert not (view.result.not_searched or view.breast.reason) and len(view.said) == 4
        assert not any("scale" in note for said in view.said.values() for note in said.notes)


@pytest.mark.parametrize(
    "name", ["ant-cuckoo-windows", "fourier-svm", "fuzzy-masses", "hanman-1r-pca", "rank-r"]
)
def test_a_papers_model_gives_a_result(views, name):
    card, view = card_of(find_model(name)), with_lesion(views, SPICULATED)[0]
    if missing_backbones(card.recipe.backbones):
        pytest.skip("its backbone is a download")
    said = run_model(name, view, None if card.task == "density" else view.truth.outline)
    assert 0 <= said.score <= 1


def test_the_audit_finds_no_fault(path):
    with Project(path) as project:
        audit(project)
        dispute(project)
        assert not project.problems.all()
