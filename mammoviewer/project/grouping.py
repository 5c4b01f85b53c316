"""The rule by which images form studies, and studies patients.

Images are first gathered into families that could be one patient's: by patient id, or else by
study UID, or else by file name. Issuer and name then divide a family into patients.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from mammoviewer.domain.patient import Identifiers, comparable_name, completed, is_placeholder
from mammoviewer.imaging.names import around_view

MOST_IMAGES = 200
"""A patient id or a study UID that more images share is a placeholder."""
BY_ID = "id "
T = TypeVar("T")


class ImageKeys(NamedTuple):
    """What the rule needs to know of an image."""

    id: int
    path: str
    patient_id: str
    study_uid: str
    issuer: str
    name: str
    date: str


Sharing = Callable[[str, str], Sequence[tuple[int, str]]]
"""Given `patient_id` or `study_uid` and a value: the id and patient id of the images that have
it. It may stop once they are more than `MOST_IMAGES`."""


def family_of(image: ImageKeys, sharing: Sharing) -> str:
    def is_personal(patient_id: str) -> bool:
        return not is_placeholder(patient_id) and (
            len(sharing("patient_id", patient_id)) <= MOST_IMAGES
        )

    if is_personal(image.patient_id):
        return BY_ID + image.patient_id
    if image.study_uid and len(study := sharing("study_uid", image.study_uid)) <= MOST_IMAGES:
        named = {patient_id for _, patient_id in study if patient_id}
        if not image.patient_id and len(named) == 1 and is_personal(min(named)):
            return BY_ID + min(named)
        return f"uid {image.study_uid}"
    folder, _, name = image.path.rpartition("/")
    if parts := around_view(name):
        return f"files {folder}/{parts[0]}/{parts[1]}"
    return f"image {image.id}"


def patients_in(family: str, images: Sequence[ImageKeys]) -> list[list[list[ImageKeys]]]:
    """A family's patients, each as a list of studies. The images keep their order."""
    identifiers = {i.id: (i.patient_id, i.issuer, comparable_name(i.name)) for i in images}
    if len(set(identifiers.values())) > 1:
        # What the rest of its own study says of an image counts first.
        for study in _grouped([i for i in images if i.study_uid], lambda i: i.study_uid):
            identifiers |= _completed(identifiers, study)
        identifiers |= _completed(identifiers, images)
    patients = _grouped(images, lambda image: identifiers[image.id])
    if not family.startswith(BY_ID):
        return [[own] for own in patients]
    return [_grouped(own, lambda image: image.study_uid or image.date) for own in patients]


def _completed(
    known: dict[int, Identifiers], images: Sequence[ImageKeys]
) -> dict[int, Identifiers]:
    distinct = {known[image.id] for image in images}
    whole = {own: completed(own, distinct) for own in distinct}
    return {image.id: whole[known[image.id]] for image in images}


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
