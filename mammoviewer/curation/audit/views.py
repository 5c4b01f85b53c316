"""A lesion that is benign in one view of its breast, and malignant in another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mammoviewer.domain.reading import Reader
from mammoviewer.models.evaluation.result import CaseResult
from mammoviewer.project.store import Project


def against_other_view(
    project: Project, reader: Reader | None, cases: Sequence[CaseResult]
) -> Iterator[CaseResult]:
    """Of a breast's views that each show one lesion, those with the less likely pathology.

    Findings of different types, or that are linked into different lesions, may differ.
    """
    by_image = {case.image_id: case for case in cases}
    for study in project.studies.of_images(by_image):
        breasts = defaultdict(list)
        for record in study.images:
            if record.id in by_image and record.header.side:
                reading = project.readings.truth(record.id, reader).reading
                if reading and len(reading.lesions) == 1:
                    only = reading.lesions[0]
                    breasts[record.header.side, only.kind, only.lesion].append(by_image[record.id])
        for views in breasts.values():
            if len(truths := sorted({case.truth for case in views})) > 1:
                likelier = max(truths, key=lambda name: sum(c.probabilities[name] for c in views))
                yield from (case for case in views if case.truth != likelier)
