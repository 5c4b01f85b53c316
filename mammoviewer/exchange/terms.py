"""Other people's words for sides, views, types of finding and pathology."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import SEPARATOR, birads
from mammoviewer.exchange.file_names import SPLIT_NAMES
from mammoviewer.exchange.table import key_of
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.imaging.header import VIEWS, Header, Spacing, SpacingBasis

_NORMAL = frozenset(("normal", "norm", "none", "nofinding", "nofindings", "clear", "healthy"))
_PATHOLOGY = {
    **dict.fromkeys(("", "unknown", "unproven"), Pathology.UNKNOWN),
    **dict.fromkeys(("b", "benign", "benignwithoutcallback"), Pathology.BENIGN),
    **dict.fromkeys(("m", "malignant", "malign", "cancer", "carcinoma"), Pathology.MALIGNANT),
}
_KINDS = {
    r"(micro|macro)?calc(s|ifications?)?|clusters?": Kind.CALCIFICATION,
    r"(architectural)?distor[ts]ions?|arch": Kind.DISTORTION,
    r"(focal|global)?as+ym(m?etr(y|ies))?": Kind.ASYMMETRY,
    r"(breast)?mass(es)?|nodules?": Kind.MASS,
}
_MIAS_MASSES = ("circ", "spic", "misc")
_QUALIFIERS = {
    *("a", "the", "of", "breast", "mammographic", "left", "right", "suspicious", "typically"),
    *("small", "large", "single", "multiple", "micro", "macro", "clustered", "scattered", "solid"),
    *("cystic", "well", "ill", "defined", "dense", "architectural", "lesion", "lesions", "tumor"),
    *("tumour", "tumors", "tumours", "finding", "region", "roi", "abnormality", "case", "cases"),
    *("mask", "masks", "images"),
}
"""Words that leave a type of finding what it is, as do those of the lexicon's descriptors."""
_ABSENCE = re.compile(
    r"^(no|not|without|negative)\b|\b(absent|free|negative|excluded|ruled out|not \w+)$"
)
_PLAIN = {*Kind, *Pathology, "", "b", "m"}
_YES_NO = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}
_VIEW_WORDS = {"craniocaudal": "CC", "mediolateraloblique": "MLO", "mediolateral": "ML"}
_SPLITS = {"training": "train", "testing": "test", "val": "validation", "valid": "validation"}


def is_normal(term: str) -> bool:
    return _key(term) in _NORMAL


def denies(term: str) -> bool:
    """Whether the term only says that something is absent, as `no mass` does."""
    return _ABSENCE.search(" ".join(_words(term))) is not None


def labelled(kind: str = "", pathology: str = "", **descriptors: str) -> Finding:
    """A finding without a place. A term that is not exactly ours is also kept as it was given."""
    found = _kind(kind)
    for name, term in (("given_type", kind), ("given_pathology", pathology)):
        if _key(term) not in _PLAIN:
            descriptors[name] = term
    return Finding(
        None,
        found,
        _PATHOLOGY.get(_key(pathology), Pathology.UNKNOWN),
        Basis.OPINION if key_of(pathology) == "benignwithoutcallback" else Basis.UNKNOWN,
        descriptors={name: term for name, term in descriptors.items() if term},
    )


def from_label(label: str) -> Finding:
    """The finding that one label means, such as `mass`, `malignant` or `benign_mass`."""
    if len(label) > 1 and knows_pathology(label):
        return labelled("", label)
    words = _words(label)
    pathologies = [word for word in words if len(word) > 1 and word in _PATHOLOGY]
    rest = [word for word in words if word not in pathologies]
    if len({_PATHOLOGY[word] for word in pathologies}) != 1 or not all(map(_is_understood, rest)):
        return labelled(label)
    return labelled(" ".join(rest), pathologies[0])


def knows_pathology(term: str) -> bool:
    return _key(term) in _PATHOLOGY


def is_vocabulary(text: str) -> bool:
    """Whether the text is a term of the lexicon, or has only the field's own words."""
    if any(d.term(text) for d in birads().descriptors.values()):
        return True
    parts = text.split(SEPARATOR)
    if len(parts) > 1:
        return all(map(is_vocabulary, parts))
    words = _words(text)
    # A longer number could be a patient's.
    return _are_terms(words) and not any(word.isdecimal() and len(word) > 2 for word in words)


@lru_cache(maxsize=4096)
def _kind(term: str) -> Kind:
    """The kind, if every word is understood: `no mass` and `mass-like artefact` are no masses."""
    if _key(term) in ("", "unspecified"):
        return Kind.UNSPECIFIED
    if _key(term) in _MIAS_MASSES:
        return Kind.MASS
    words = _words(term)
    kinds = {kind for word in words if (kind := _kind_of_word(word))}
    return kinds.pop() if len(kinds) == 1 and _are_terms(words) else Kind.OTHER


def _kind_of_word(word: str) -> Kind | None:
    return next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, word)), None)


def _are_terms(words: list[str]) -> bool:
    return all(word in _PATHOLOGY or _is_understood(word) for word in words)


def _is_understood(word: str) -> bool:
    return word.isdecimal() or word in _qualifiers() or _kind_of_word(word) is not None


@cache
def _qualifiers() -> set[str]:
    names = ("shape", "margin", "density", "morphology", "distribution", "asymmetry")
    described = (term.name for name in names for term in birads().descriptors[name].terms)
    return _QUALIFIERS | {word for name in described for word in _words(name)} - {"like"}


def _words(term: str) -> list[str]:
    """The term's words. A question mark is one, as it withdraws the statement."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", term))
    return re.findall(r"[^\W\d_]+|\d+|\?", spaced.casefold())


def _key(term: str) -> str:
    return key_of(term) and key_of(term) + "?" * ("?" in term)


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


def pixel_size(lengths: Sequence[float]) -> tuple[float, ...]:
    """No mammogram is finer than the lower limit, which catches centimetres given by mistake."""
    if not all(0.025 <= length <= 5 for length in lengths):
        raise RowError(f"a pixel size of {lengths[0]:g} mm cannot be right")
    return tuple(lengths)


def stated_spacing(header: Header, lengths: Sequence[float]) -> Spacing | None:
    """The spacing that a data set's pixel size gives an image. A DICOM file keeps its own."""
    if not pixel_size(lengths) or (header.spacing and header.dicom):
        return None
    return Spacing(lengths[0], lengths[-1], SpacingBasis.MANIFEST)


def split_of(term: str) -> str:
    return _SPLITS.get(term.casefold(), term.casefold())


def split_named(name: str) -> str:
    """The split that a whole name such as `valid` or `train2017` means, if any."""
    name = re.sub(r"20\d\d$", "", name.casefold())
    return split_of(name) if name in SPLIT_NAMES else ""


def split_in(name: str) -> str:
    """The split that a file's name gives, as `labels-train-v2` does; else empty."""
    splits = set(map(split_named, _words(name))) - {""}
    return splits.pop() if len(splits) == 1 else ""


def is_negative(assessment: str) -> bool:
    return re.fullmatch(r"(birads)?1", key_of(assessment)) is not None


def category(term: str) -> str:
    """A density or assessment, less the `.0` that a data frame adds to a column with gaps."""
    digits = unicodedata.normalize("NFKC", term)
    whole = re.fullmatch(r"(\d+)([.,]0+)?([eE]\+?0+)?", digits)
    return whole[1] if whole else term
