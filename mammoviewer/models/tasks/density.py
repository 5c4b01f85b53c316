"""Breast density, in the project's own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Reading
from mammoviewer.models.examples import Example
from mammoviewer.models.tasks.classes import ClassTask
from mammoviewer.models.tasks.task import Candidate, Input
from mammoviewer.project.studies import Studies

_BI_RADS = dict(zip("1234", "abcd", strict=True))
_MIAS = {"f": "fatty", "g": "glandular", "d": "dense"}


class DensityTask(ClassTask):
    """The class is the reading's density, even if nobody has looked for findings."""

    def is_read(self, reading: Reading) -> bool:
        return True

    def class_of(self, findings: Sequence[Finding], image: Example) -> str | None:
        return image.density

    def cases(
        self, by_image: Mapping[int, Sequence[Candidate]], studies: Studies
    ) -> list[Candidate]:
        cases = super().cases(by_image, studies)
        terms = {case.label for case in cases if isinstance(case, Example)}
        names = _BI_RADS | (_MIAS if terms & {"f", "g"} else {})
        return [
            replace(c, label=names.get(c.label, c.label)) if isinstance(c, Example) else c
            for c in cases
        ]


TASKS = (
    DensityTask(
        "density", "Breast density", (), "a breast density", usual_input=Input.IMAGE, order=20
    ),
)
