"""The masses of known pathology in a project that look most like a given one."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Basis, Finding, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.truth import Doubt
from mammoviewer.errors import Refusal
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.models.examples import MASS_KINDS, Example
from mammoviewer.models.learner import Arrays, checked
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run
from mammoviewer.project.feature_cache import cached
from mammoviewer.project.groups import show_one_picture
from mammoviewer.project.store import Project

_SHOWN = 6
_PICTURE_SIDE = 144


class SimilarCase(NamedTuple):
    """A mass of known pathology, with its thumbnail."""

    record: ImageRecord
    finding: Finding
    similarity: float
    """The cosine between the two masses' features."""
    picture: NDArray[np.uint8]


@runtime_checkable
class Embedder(Protocol):
    """A model that describes a mass by a unit vector."""

    def likeness(self, image: Mammogram, outline: Outline, run: Run) -> NDArray[np.float32]: ...


def similar_cases(
    project: Project, model: Model, asked: Example, run: Run
) -> Iterator[list[SimilarCase]]:
    """The best matches so far, whenever they change. Each is of another patient."""
    wanted = _vector(model, asked, run)
    proven = [e for e in _proven(project, run) if e.patient != asked.patient]
    best: dict[str, SimilarCase] = {}
    for example, _ in run.each(proven, "Comparing case"):
        try:
            similarity = float(wanted @ _vector(model, example, run))
            last = list(best.values())[-1] if len(best) == _SHOWN else None
            if (rival := best.get(example.patient, last)) and similarity <= rival.similarity:
                continue
            others = [match.record for patient, match in best.items() if patient != example.patient]
            if any(show_one_picture(example.record, other) for other in (asked.record, *others)):
                continue
            assert example.finding
            best[example.patient] = SimilarCase(
                example.record, example.finding, similarity, _picture(example)
            )
        except (Refusal, ImageError):
            continue
        best = dict(sorted(best.items(), key=lambda pair: -pair[1].similarity)[:_SHOWN])
        yield list(best.values())


def _proven(project: Project, run: Run) -> Iterator[Example]:
    """Yield the outlined masses whose pathology rests on more than opinion."""
    for record in project.images.all():
        run.progress(0, "Collecting cases")
        truth = project.readings.truth(record.id)
        for reading in () if truth.doubt is Doubt.UNSETTLED else truth.readings:
            for finding in reading.findings:
                if (
                    finding.outline
                    and finding.kind in MASS_KINDS
                    and finding.pathology is not Pathology.UNKNOWN
                    and finding.basis is not Basis.OPINION
                ):
                    yield Example(record, reading.findings, finding=finding)


def _vector(model: Model, example: Example, run: Run) -> NDArray[np.float32]:
    def compute() -> Arrays:
        image, outline = checked(example)
        assert outline and isinstance(model.learner, Embedder)
        return {"vector": model.learner.likeness(image, outline, run)}

    return cached(example.record.digest, [model.digest, example.content], compute)["vector"]


def _picture(example: Example) -> NDArray[np.uint8]:
    """The mass and its surroundings, with any burned-in text blanked."""

    def compute() -> Arrays:
        image, outline = checked(example)
        assert outline
        (x, y), bounds = outline.bounds.centre, outline.bounds
        box = Box(x, y, x, y).grown(0.9 * max(bounds.width, bounds.height)).whole(image.shape)
        scale = _PICTURE_SIDE / max(box.shape)
        shape = max(1, round(box.height * scale)), max(1, round(box.width * scale))
        values, kept = image.values(box, shape), image.text_free(box, shape)
        low, high = np.percentile(values[kept], (1, 99.8)) if kept.any() else (0, 1)
        greys = ((values - low) / max(high - low, 1e-6)).clip(0, 1) * 255 * kept
        return {"picture": image.header.orientation.apply(greys.astype(np.uint8))}

    return cached(example.record.digest, ["text-free picture", example.content], compute)["picture"]
