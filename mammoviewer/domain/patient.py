"""Who a patient is, and when two images show the same one."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

Identifiers = tuple[str, str, str]
"""An image's patient id, issuer and `comparable_name`. Any may be empty."""

_PLACEHOLDERS = frozenset(
    ("", "anon", "anonymous", "anonymised", "anonymized", "na", "noid", "none", "null", "unknown")
)


@dataclass(frozen=True)
class Patient:
    """A person in a project. The id is empty for images that name no patient."""

    id: str
    issuer: str = ""
    """The authority that gave out the id, if a file names one."""
    name: str = field(default="", compare=False)
    number: int = 0
    """The id of the patient's first image, which tells patients with the same `id` apart."""


def is_placeholder(patient_id: str) -> bool:
    """Whether an id, such as `ANONYMOUS`, `n/a` or `?`, stands for the lack of one."""
    return "".join(filter(str.isalnum, patient_id)).casefold() in _PLACEHOLDERS


def comparable_name(name: str) -> str:
    """A name without regard to letter case, separators or the way its accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("^", " ").casefold().split())


def completed(own: Identifiers, others: Collection[Identifiers]) -> Identifiers:
    """`own` with its empty parts filled in from `others`, unless they leave a choice.

    Two images show the same patient if their completed identifiers are equal. So a missing issuer
    or name parts nobody, but an image that could be either of two patients is neither.
    """
    fitting = [
        other
        for other in others
        if all(a == b or not (a and b) for a, b in zip(own, other, strict=True))
    ]
    stated = [set(parts) - {""} for parts in zip(own, *fitting, strict=True)]
    if any(len(choices) > 1 for choices in stated):
        return own
    patient_id, issuer, name = (min(choices, default="") for choices in stated)
    return patient_id, issuer, name
