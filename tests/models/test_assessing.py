"""The shipped models together, on phantom studies."""

from dataclasses import replace

import pytest

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.domain.study_result import MASSES, MODEL, PARTS, TASK, StudyResult
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.models.assessing import assess
from mammoviewer.models.labelled import gather
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.masses.base import without_reviewer
from mammoviewer.models.model_file import read_card, read_model
from mammoviewer.models.predict import Model, predict
from mammoviewer.models.run import Run
from mammoviewer.models.study_views import StudyView
from mammoviewer.models.tasks import TASKS
from mammoviewer.models.tasks.detect import Marked
from mammoviewer.project.store import Project
from tests.archive import write_study
from tests.models.earlier_phantom import earlier_phantom

pytestmark = pytest.mark.slow


def phantom(label, *lesions):
    options = {"side": label[0], "view": label[1:], "shape": (1200, 900), "density": 0.1}
    return draw_phantom(lesions=lesions, **options)


def view_of(image):
    return StudyView(image.header, lambda: image)


def lost():
    raise ImageError("Jane Doe.dcm: does not exist")


def test_a_mass_in_both_views_is_paired_and_raises_its_own_breast_only():
    left = [phantom(label, Lesion("spiculated", 0.5, 0, 10)) for label in ("LCC", "LMLO")]
    images = [each.image for each in (*left, phantom("RCC"))]
    views = [*map(view_of, images), StudyView(replace(images[2].header, view="MLO"), lost)]
    by_view = assess(views, Run())
    assert [p.model for p in by_view[0]] == [*PARTS, MODEL]
    tops = [own[0].marks[0] for own in by_view[:2]]
    assert tops[0].pair == tops[1].pair > 0
    for top, drawn in zip(tops, left, strict=True):
        found = Marked.of([top], [Outline.polygon(drawn.rings[0])]).masses[0]
        assert found >= read_card(find_model(MASSES)).cut_off

    (unread,) = by_view[3]
    result = StudyResult.of(unread)
    right, ill = result.breasts
    assert result.not_searched == "The image could not be opened."
    assert right.reason == f"RMLO: {result.not_searched}" and not ill.reason
    assert ill.suspicion > 0.5 > right.suspicion == unread.score
    assert ill.basis.startswith("A mass mark in two views") and ill.density in "abcd"


def test_a_breast_with_no_searched_view_has_no_values():
    ((prediction,),) = assess([StudyView(phantom("LCC").image.header, lost)], Run())
    (breast,) = StudyResult.of(prediction).breasts
    assert (prediction.score, breast.suspicion, breast.density) == (None, None, "")
    assert breast.reason == "LCC: The image could not be opened."


def test_a_detector_of_an_earlier_release_keeps_its_scores():
    """The values are those that 0.4.0 gave, whose detector is the shipped one's first network."""
    card, arrays = read_model(find_model(MASSES))
    card = replace(card, recipe=card.recipe.with_step("network", MASSES))
    model = Model.of(card, without_reviewer(arrays))
    marks = predict(model, earlier_phantom()[0], None, Run()).marks
    assert [(m.x, m.y, m.score, m.radius) for m in marks[:2]] == [
        pytest.approx(row, abs=1e-3)
        for row in [(196.9712, 518.207, 0.9749, 33.7394), (227.0432, 623.3504, 0.0423, 52.1149)]
    ]


def test_a_breasts_truth_comes_from_all_its_views(command, tmp_path):
    for patient in "AB":
        write_study(tmp_path / "scans" / patient, patient)
    assert command("import", tmp_path / "scans", "--project", tmp_path / "p.mvproj")[0] == 0
    box = Outline.box(10, 10, 30, 30)
    cancer = Edit("Mark", (Finding(box, pathology=Pathology.MALIGNANT),))
    clear = Edit("Clear", summary=Summary(clear=True))
    edits = {"ALCC": cancer, "ARCC": clear, "ARMLO": clear, "BLCC": clear, "BRCC": clear}
    edits["BRMLO"] = Edit("Mark", (Finding(box),))
    with Project(tmp_path / "p.mvproj") as project:
        reader = project.readers.person("Ann")
        for record in project.images.all():
            if edit := edits.get(record.header.patient_id + record.header.label):
                project.readings.apply(project.readings.get(record.id, reader), edit)
        found = gather(project, TASKS[TASK], find_recipe(MODEL).selection(TASK))
    cases = {(e.record.header.side, e.label, len(e.views)) for e in found.examples}
    assert cases == {("L", "cancer", 2), ("R", "no cancer", 2)}
    assert found.left_out == {"unread": 1, "without this label": 1}
