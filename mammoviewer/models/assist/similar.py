"""The masses of known pathology in a project that look most like a given one."""

from collections.abc import Iterator
from pathlib import Path

from mammoviewer.errors import Refusal
from mammoviewer.findings.finding import Basis, Kind, Pathology
from mammoviewer.imaging.errors import ImageError
from mammoviewer.models.assist.matches import Match
from mammoviewer.models.assist.scorer import MalignancyLearner
from mammoviewer.models.examples import Example
from mammoviewer.models.feature_cache import cached
from mammoviewer.models.learner import Arrays, checked
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project

_SHOWN = 6


def similar_cases(
    path: Path, learner: MalignancyLearner, asked: Example, run: Run
) -> Iterator[list[Match]]:
    """The best matches so far, whenever they change. Each is of another patient."""
    wanted = _likeness(learner, asked, run)["vector"]
    with Project(path) as project:
        proven = [e for e in _proven(project, run) if e.patient != asked.patient]
    best: dict[str, Match] = {}
    for index, example in enumerate(proven):
        run.progress(index / len(proven), f"Comparing case {index + 1} of {len(proven)}")
        try:
            seen = _likeness(learner, example, run)
        except (Refusal, ImageError):
            continue
        assert example.finding
        match = Match(
            example.record, example.finding, float(wanted @ seen["vector"]), seen["picture"]
        )
        rival = best.get(example.patient)
        if rival is None or match.similarity > rival.similarity:
            ranked = sorted(
                (best | {example.patient: match}).items(), key=lambda x: -x[1].similarity
            )
            best = dict(ranked[:_SHOWN])
            if example.patient in best:
                yield list(best.values())


def _proven(project: Project, run: Run) -> Iterator[Example]:
    """A pathology that rests on opinion alone is no proof."""
    for record in project.images.all():
        run.progress(0, "Collecting cases")
        for reading in project.readings.reference(record.id, None):
            for finding in reading.findings:
                if (
                    finding.outline
                    and finding.kind in (Kind.MASS, Kind.UNSPECIFIED)
                    and finding.pathology is not Pathology.UNKNOWN
                    and finding.basis is not Basis.OPINION
                ):
                    yield Example(record, reading.findings, finding=finding)


def _likeness(learner: MalignancyLearner, example: Example, run: Run) -> Arrays:
    def compute() -> Arrays:
        image, outline = checked(example)
        assert outline
        return learner.likeness(image, outline, run)

    return cached(example.record.digest, [learner.fingerprint, example.content], compute)
