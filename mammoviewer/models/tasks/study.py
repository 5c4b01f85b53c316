"""Normal or abnormal, for a whole study.

A model learns from each view that has been read, with that view's own class. A study's score is
its most suspicious view's: see `Predictor.predict_study`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.imaging.standing import is_superseded, may_stand
from mammoviewer.models.examples import Example
from mammoviewer.models.own_values import answer_of
from mammoviewer.models.tasks.classes import ABNORMAL, ClassTask
from mammoviewer.models.tasks.task import NORMAL, UNREAD, UNSETTLED, Candidate, Input
from mammoviewer.project.studies import Studies

BY_VIEWS = (
    "A case is a study, and its score is its most suspicious view's. "
    "Scores are calibrated for views, not for studies."
)


class StudyTask(ClassTask):
    """A study is abnormal if any view is, and normal only if every view was read as clear."""

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        return [_case(study, by_image) for study in studies.all()]

    def with_truth_of(self, example: Example, other: Example) -> Example:
        """The views take the other study's classes too, since the model learns from those."""
        labels = cycle(view.label for view in other.training_parts)
        views = tuple(replace(view, label=next(labels)) for view in example.views)
        return replace(example, label=other.label, views=views)

    def notes(self, classes: Sequence[str]) -> list[str]:
        return [BY_VIEWS]


def as_studies(
    cases: Sequence[Candidate], by_image: Mapping[int, Sequence[Candidate]], studies: Studies
) -> list[Candidate]:
    """An image task's cases joined by study, for a network that takes all views at once.

    One view that is malignant, abnormal or yes decides. Else all must be read, and agree.
    """
    known = {case.record.id: case for case in cases if isinstance(case, Example)}

    def joined(study: Study) -> Candidate:
        views = [known.get(record.id, Example(record, ())) for record in _views(study)[1]]
        labels = {view.label for view in views} - {""}
        deciding = set(filter(answer_of, labels))
        unread = any(by_image[view.record.id][0] in (UNREAD, UNSETTLED) for view in views)
        labels = deciding or labels - {NORMAL} or labels
        if unread and not deciding:
            return "with an unread view"
        if len(labels) != 1:
            return "with views of different classes" if labels else "without this label"
        (label,) = labels
        return Example(
            views[0].record, (), label, views=tuple(replace(v, label=label) for v in views)
        )

    return [joined(study) for study in studies.all()]


def _views(study: Study) -> tuple[list[ImageRecord], list[ImageRecord]]:
    """The images that readers see, and those of them that models take."""
    # Nobody reads the raw twin of a view, and no model takes it or another kind of exam.
    shown = [r for r in study.images if not (r.header.for_processing or r.header.other_exam)]
    headers = [record.header for record in shown]
    return shown, [r for r in shown if may_stand(r.header) and not is_superseded(r.header, headers)]


def _case(study: Study, by_image: Mapping[int, Sequence[Candidate]]) -> Candidate:
    shown, records = _views(study)
    views = tuple(
        view if isinstance(view := by_image[record.id][0], Example) else Example(record, ())
        for record in records
    )
    labels = {view.label for view in views}
    if not views:
        return "with no mammogram for presentation"
    aside = (by_image[record.id][0] for record in shown if record not in records)
    if ABNORMAL not in labels and any(
        isinstance(v, Example) and v.label == ABNORMAL for v in aside
    ):
        return "with a finding only outside its standard views"
    if ABNORMAL not in labels and labels != {NORMAL}:
        return "with an unread view" if NORMAL in labels else UNREAD
    return Example(records[0], (), ABNORMAL if ABNORMAL in labels else NORMAL, views=views)


TASKS = (
    StudyTask(
        "study-abnormality",
        "Normal or abnormal study",
        (NORMAL, ABNORMAL),
        "a study with a finding, or with every view read as clear",
        Input.STUDY,
        order=40,
    ),
)
