"""Who a patient is, and when two images show the same one."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import combinations

Identifiers = tuple[str, str, str]
"""An image's patient id, issuer and `comparable_name`. Any may be empty."""

_PLACEHOLDERS = frozenset(
    ("", "anon", "anonymous", "anonymised", "anonymized", "na", "noid", "none", "null", "unknown")
)
_MOST_WORDS = 12
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@dataclass(frozen=True)
class Patient:
    """A person in a project. The id is empty for images that name no patient."""

    id: str
    issuer: str = ""
    """The authority that gave out the id, if a file names one."""
    name: str = field(default="", compare=False)
    number: int = 0
    """The id of the patient's first image, which tells patients with the same `id` apart."""

    def may_be(self, other: "Patient") -> bool:
        """Whether only names or missing issuers part them. Two issuers mean two people."""
        return self.id == other.id and _agree(self.issuer, other.issuer)


def is_placeholder(patient_id: str) -> bool:
    """Whether an id, such as `ANONYMOUS`, `n/a` or `?`, stands for the lack of one."""
    return "".join(filter(str.isalnum, patient_id)).casefold() in _PLACEHOLDERS


def comparable_name(name: str) -> str:
    """A name's words, without regard to letter case, punctuation or the encoding of accents."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name).split()
    )


def unaccented(text: str) -> str:
    """Lower-case text without the accents of Latin, Greek and Cyrillic letters."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_PLAIN)


def names_agree(a: str, b: str) -> bool:
    """Whether two of `comparable_name` can be one person's.

    Accents may be dropped or written out (Müller, Muller, Mueller), and words run together. One
    name may stop short of the other, and give initials for what follows the family name.
    """
    spellings = ((a, b), (a.translate(_WRITTEN_OUT), b.translate(_WRITTEN_OUT)))
    return a == b or any(
        _words_agree(*(unaccented(name).split(maxsplit=_MOST_WORDS) for name in pair))
        for pair in spellings
    )


def _words_agree(a: list[str], b: list[str], *, first: bool = True) -> bool:
    if not (a and b):
        return True
    if len(a[0]) > len(b[0]):
        a, b = b, a
    short, long = a[0], b[0]
    if not long.startswith(short):
        return False
    is_initial = not first and len(short) == 1 and short.isascii() and short.isalpha()
    if (short == long or is_initial) and _words_agree(a[1:], b[1:], first=False):
        return True
    return len(a) > 1 and short != long and _words_agree([short + a[1], *a[2:]], b, first=first)


def completed(own: Identifiers, others: Collection[Identifiers]) -> Identifiers:
    """`own` with what it lacks filled in from `others`, unless they leave a choice.

    Two images show the same patient if their completed identifiers are equal. So a missing issuer
    or middle name parts nobody, but an image that could be either of two patients is neither.
    """
    fitting = {own, *(other for other in others if _fit(own, other))}
    if not all(_fit(a, b) for a, b in combinations(fitting, 2)):
        return own
    ids, issuers, names = zip(*fitting, strict=True)
    return max(ids), max(issuers), max(names, key=lambda name: (name.count(" "), len(name), name))


def _fit(a: Identifiers, b: Identifiers) -> bool:
    return _agree(a[0], b[0]) and _agree(a[1], b[1]) and names_agree(a[2], b[2])


def _agree(a: str, b: str) -> bool:
    return a == b or not (a and b)
