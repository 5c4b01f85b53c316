"""The groups of images that no fold or split may part: a patient, and copies of one picture."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import scipy

from mammoviewer.domain.image import ImageRecord
from mammoviewer.imaging.errors import ImageError
from mammoviewer.methods.likeness import Fingerprint, fingerprint, same_pictures
from mammoviewer.progress import Progress, portion, silent
from mammoviewer.project.feature_cache import cached
from mammoviewer.project.store import Project


def patient_of(record: ImageRecord) -> str:
    """The name of an image's group before any are joined: its patient id, study UID or digest.

    It ignores issuer and name, as keeping two patients on one side costs an evaluation nothing.
    """
    return record.header.patient_id or record.header.study_uid or record.digest


def fingerprint_of(record: ImageRecord) -> Fingerprint | None:
    """The picture's cached fingerprint, or None if there is none and the file cannot be read."""
    try:
        return cached(
            record.digest, "fingerprint", lambda: {"print": fingerprint(record.load().overview)}
        )["print"]
    except ImageError:
        return None


def show_one_picture(a: ImageRecord, b: ImageRecord) -> bool:
    prints = [found for found in map(fingerprint_of, (a, b)) if found is not None]
    return any(same_pictures(prints))


def image_groups(project: Project, progress: Progress = silent) -> dict[int, str]:
    """For each image's id, its group. The project is only read.

    Patients who share a picture, directly or through others, are one group. It is named after
    the first of them in sorted order, so the name is identity and must not leave.
    """
    with project.database.snapshot():
        records, copies = project.images.all(), project.images.copies()
        by_patient = project.studies.image_ids_by_patient()
    patients = {record.id: patient_of(record) for record in records}
    links = [(patients[c.image_id], c.patient_id) for c in copies if c.patient_id]
    for first_id, *others in by_patient:
        links += [(patients[first_id], patients[other]) for other in others]
    links += [*_studies_of_one_patient(records), *_sharing_a_picture(records, progress)]
    names = [*patients.values(), *(name for link in links for name in link)]
    joined = scipy.cluster.hierarchy.DisjointSet(names)
    for link in links:
        joined.merge(*link)
    first = {joined[name]: name for name in sorted(joined, reverse=True)}
    return {image_id: first[joined[patient]] for image_id, patient in patients.items()}


def _studies_of_one_patient(records: Sequence[ImageRecord]) -> Iterator[tuple[str, str]]:
    """An image without a patient id belongs to the one patient whom the rest of its study names."""
    named = defaultdict(set)
    for header in (record.header for record in records):
        named[header.study_uid].add(header.patient_id)
    for study, ids in named.items():
        if study and "" in ids and len(ids) == 2:
            yield study, max(ids)


def _sharing_a_picture(
    records: Sequence[ImageRecord], progress: Progress
) -> Iterator[tuple[str, str]]:
    patients, prints = [], []
    for number, record in enumerate(records):
        progress(0.9 * number / len(records), f"Comparing image {number + 1:,} of {len(records):,}")
        if (found := fingerprint_of(record)) is not None:
            patients.append(patient_of(record))
            prints.append(found)
    for a, b, _ in same_pictures(prints, portion(progress, 0.9, 1)):
        yield patients[a], patients[b]
