"""Other people's words for sides, views, types of finding and pathology."""

import re
import unicodedata

from mammoviewer.exchange.table import key_of
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.findings.finding import Basis, Finding, Kind, Pathology
from mammoviewer.imaging.header import VIEWS

_NORMAL = frozenset(("normal", "norm", "none", "nofinding", "nofindings", "clear", "healthy"))
_PATHOLOGY = {
    **dict.fromkeys(("", "unknown", "unproven"), Pathology.UNKNOWN),
    **dict.fromkeys(("b", "benign", "benignwithoutcallback"), Pathology.BENIGN),
    **dict.fromkeys(("m", "malignant", "malign", "cancer", "carcinoma"), Pathology.MALIGNANT),
}
_KINDS = {
    "calc|cluster": Kind.CALCIFICATION,
    "distor|^arch$": Kind.DISTORTION,
    "as+ym": Kind.ASYMMETRY,
    "mass|nodule|^circ$|^spic$|^misc$": Kind.MASS,
}
_PLAIN = {*Kind, *Pathology, "", "b", "m"}
_YES_NO = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}
_VIEW_WORDS = {"craniocaudal": "CC", "mediolateraloblique": "MLO", "mediolateral": "ML"}
_SPLITS = {"training": "train", "testing": "test", "val": "validation", "valid": "validation"}


def is_normal(term: str) -> bool:
    return key_of(term) in _NORMAL


def labelled(kind: str = "", pathology: str = "", **descriptors: str) -> Finding:
    """A finding without a place. A term that is not exactly ours is also kept as it was given."""
    found = next((k for pattern, k in _KINDS.items() if re.search(pattern, key_of(kind))), None)
    if found is None:
        found = Kind.UNSPECIFIED if key_of(kind) in ("", "unspecified") else Kind.OTHER
    for name, term in (("given_type", kind), ("given_pathology", pathology)):
        if key_of(term) not in _PLAIN:
            descriptors[name] = term
    return Finding(
        None,
        found,
        _PATHOLOGY.get(key_of(pathology), Pathology.UNKNOWN),
        Basis.OPINION if key_of(pathology) == "benignwithoutcallback" else Basis.UNKNOWN,
        descriptors={name: term for name, term in descriptors.items() if term},
    )


def from_label(label: str) -> Finding:
    """For formats with one label a shape, such as `mass`, `malignant` or `benign_mass`."""
    if len(label) > 1 and knows_pathology(label):
        return labelled("", label)
    words = re.split(r"[\W_]+", label.casefold())
    said = [word for word in words if len(word) > 1 and word in _PATHOLOGY]
    if len(said) != 1 or {"non", "not", "no"} & set(words):
        return labelled(label)
    return labelled(" ".join(word for word in words if word != said[0]).strip(), said[0])


def knows_pathology(term: str) -> bool:
    return key_of(term) in _PATHOLOGY


def yes_or_no(term: str) -> bool | None:
    return _YES_NO.get(category(term).casefold())


def basis_of(term: str) -> Basis:
    return next((basis for basis in Basis if key_of(basis) == key_of(term)), Basis.UNKNOWN)


def side_of(term: str) -> str | None:
    if key_of(term) not in ("", "l", "left", "r", "right"):
        raise RowError(f"side is {quoted(term)}, and should be left or right")
    return key_of(term)[:1].upper() or None


def view_of(term: str) -> str | None:
    view = _VIEW_WORDS.get(key_of(term), key_of(term).upper())
    view = view[1:] if view not in VIEWS and view.startswith(("L", "R")) else view
    if view and view not in VIEWS:
        raise RowError(f"view is {quoted(term)}, and should be one of {', '.join(VIEWS)}")
    return view or None


def split_of(term: str) -> str:
    return _SPLITS.get(term.casefold(), term.casefold())


def category(term: str) -> str:
    """A density or assessment, less the `.0` that a data frame adds to a column with gaps."""
    digits = unicodedata.normalize("NFKC", term)
    whole = re.fullmatch(r"(\d+)([.,]0+)?([eE]\+?0+)?", digits)
    return whole[1] if whole else term
