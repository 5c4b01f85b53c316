"""The audit: every rule over every image, with the result kept in the project."""

from collections.abc import Iterator, Sequence

from mammoviewer.curation.audit import labels, picture
from mammoviewer.curation.audit.rules import TITLES
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.truth import standing
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.likeness import Fingerprint, fingerprint, same_pictures
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.images import Copy
from mammoviewer.project.problems import Problem
from mammoviewer.project.store import Project

# An import reports masks, since only it sees them, and disputes.py needs a model.
_OWN_RULES = TITLES.keys() - {"mask", "disputed"}


def audit(project: Project, progress: Progress = silent) -> None:
    """Check the project and store its problems. Dismissed ones stay dismissed."""
    project.problems.replace(_OWN_RULES, list(_problems(project, progress)))


def _problems(project: Project, progress: Progress) -> Iterator[Problem]:
    images, copies = project.images.all(), project.images.copies()
    across = labels.AcrossImages()
    prints: list[Fingerprint] = []
    opened = []
    for number, record in enumerate(images):
        progress(0.95 * number / len(images), f"Checked {number} of {len(images)} images")
        stored = project.readings.of_image(record.id)
        readings = standing(stored)
        yield from labels.against_truth(project.readings.truth_among(stored), readings)
        yield from labels.within_image(record, readings)
        for reading in readings:
            across.add(record, reading)
        try:
            image = record.load()
        except ImageError as error:
            image = None
            cause = str(error).removeprefix(f"{record.path}: ")
            yield Problem(record.id, "file", f"The file {cause}")
        yield from _misplaced(record, image, readings)
        if image is not None:
            prints.append(fingerprint(image.overview))
            opened.append(record)
            if words := picture.wrong_side(image):
                yield Problem(record.id, "side", words)

    yield from across.problems()
    yield from labels.split_patients(images, copies)
    yield from _copied({image.id: image for image in images}, copies)
    twinned = set()
    for a, b, flipped in same_pictures(prints, portion(progress, 0.95, 1)):
        if b not in twinned:
            twinned.add(b)
            first, twin = opened[a], opened[b]
            words = "Is a mirror image of" if flipped else "Shows the same picture as"
            text = f"{words} {first.name}{_crossing(twin, first.header.patient_id, first.split)}"
            yield Problem(twin.id, "mirrored" if flipped else "duplicate", text, other_id=first.id)
            yield from across.between(twin.id, first.id)


def _misplaced(
    record: ImageRecord, image: Mammogram | None, readings: Sequence[Reading]
) -> Iterator[Problem]:
    for reading in readings:
        for finding in reading.findings:
            verdict = picture.off_image(finding, record.header)
            if verdict is None and finding.is_lesion and finding.outline and image:
                verdict = picture.in_air(finding.outline, image)
            if verdict:
                yield labels.about(reading, finding, *verdict)


def _copied(images: dict[int, ImageRecord], copies: Sequence[Copy]) -> Iterator[Problem]:
    for copy in copies:
        image = images[copy.image_id]
        if copy.path != image.path and copy.path.exists():
            name = copy.path.name
            if name == image.name:
                name = f"{copy.path.parent.name}/{name}"
            crossing = _crossing(image, copy.patient_id, copy.split)
            yield Problem(image.id, "duplicate", f"Has the same bytes as {name}{crossing}")


def _crossing(image: ImageRecord, patient_id: str, split: str) -> str:
    own = image.header.patient_id
    other_patient = ", of another patient" if own and patient_id and own != patient_id else ""
    return other_patient + (f", in {split}" if split and split != image.split else "")
