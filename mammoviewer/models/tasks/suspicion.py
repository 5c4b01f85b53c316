"""Whether a breast has a cancer, judged from all its views."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.imaging.standing import why_not_searched
from mammoviewer.models.examples import Example
from mammoviewer.models.tasks.classes import ClassTask
from mammoviewer.models.tasks.task import Candidate, Input, Output
from mammoviewer.project.studies import Studies

NO_CANCER, CANCER = "no cancer", "cancer"


class BreastTask(ClassTask):
    """A breast has a cancer if any view has, and none only if that is known of every view."""

    def class_of(self, findings: Sequence[Finding], image: Example) -> str | None:
        pathologies = {finding.pathology for finding in findings}
        if Pathology.MALIGNANT in pathologies:
            return CANCER
        return NO_CANCER if pathologies <= {Pathology.BENIGN} else None

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        cases: list[Candidate] = []
        for study in studies.all():
            headers = [record.header for record in study.images]
            shown = [r for r in study.images if not r.header.for_processing]
            for side in dict.fromkeys(record.header.side for record in shown):
                own = [record for record in shown if record.header.side == side]
                read = [by_image[record.id][0] for record in own]
                searched = [r for r in own if not why_not_searched(r.header, headers)]
                unknown = [
                    by_image[r.id][0] for r in searched if isinstance(by_image[r.id][0], str)
                ]
                cancer = any(isinstance(v, Example) and v.label == CANCER for v in read)
                label = CANCER if cancer else NO_CANCER
                views = tuple(_view(r, by_image[r.id][0], label) for r in searched)
                if not views:
                    cases.append("with no 2-D view")
                elif unknown and not cancer:
                    cases.append(unknown[0])
                else:
                    cases.append(Example(searched[0], (), label, views=views))
        return cases

    def notes(self, classes: Sequence[str]) -> list[str]:
        return ["A case is a breast, with all its views."]


def _view(record: ImageRecord, read: Candidate, label: str) -> Example:
    known = read if isinstance(read, Example) else Example(record, ())
    return replace(known, findings=(), label=label)


TASKS = (
    BreastTask(
        study_result.TASK,
        "Suspicion of a breast",
        (NO_CANCER, CANCER),
        "a breast with a malignant finding, or with every view clear or benign",
        Input.STUDY,
        output=Output.STUDY_RESULT,
        order=90,
    ),
)
