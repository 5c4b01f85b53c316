"""Models do not take other kinds of image for standard views."""

from dataclasses import replace

import pytest

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.study import Study
from mammoviewer.errors import Refusal
from mammoviewer.imaging.header import ImageKind
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.models.examples import Example
from mammoviewer.models.predictor import Predictor
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.study import _case
from mammoviewer.progress import silent

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def of_kind():
    image = draw_phantom().image
    return lambda kind, side="R": replace(
        image, header=replace(image.header, kind=ImageKind(kind), side=side)
    )


@pytest.mark.parametrize("kind", ["stereo", "contrast", "projections", "partial"])
def test_other_kinds_are_refused_but_a_partial_views_region_is_not(of_kind, kind):
    with pytest.raises(Refusal, match="standard view"):
        check_image(of_kind(kind))
    check_image(of_kind("partial"), region=True)


def test_a_study_is_scored_and_learnt_from_the_images_that_stand(of_kind, tmp_path):
    class Constant(Predictor):
        def load(self, arrays, run): ...

        def predict(self, image, outline, run):
            return Prediction("m", "t", score=0.5)

    images = [of_kind("generated 2D"), of_kind(""), of_kind("stereo"), of_kind("generated 2D", "L")]
    scored = Constant(None, "t", ()).predict_study(images, Run(silent))
    assert scored.details["view_scores"] == [None, 0.5, None, 0.5]

    records = [ImageRecord(str(n), tmp_path, 0, 0, i.header, id=n) for n, i in enumerate(images)]
    read = {record.id: [Example(record, (), "normal")] for record in records}
    assert [view.record.id for view in _case(Study(tuple(records)), read).views] == [1, 3]
    read[2] = [Example(records[2], (), "abnormal")]
    assert _case(Study(tuple(records)), read) == "with a finding only outside its standard views"
