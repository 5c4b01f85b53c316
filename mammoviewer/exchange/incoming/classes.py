"""The classes that an import adds to the label scheme."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from mammoviewer.domain.assessment import is_abnormal
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.scheme import GIVEN_TYPE, Attribute, LabelClass, LabelScheme, folded
from mammoviewer.domain.scheme_rules import (
    COLOUR,
    MOST_ATTRIBUTES,
    MOST_CLASSES,
    MOST_TERMS,
    is_name,
    is_reserved,
    is_term,
)
from mammoviewer.exchange import terms
from mammoviewer.exchange.incoming.staged import Staged
from mammoviewer.exchange.text import quoted
from mammoviewer.words import listed

MOST_NEW = 100
"""A source with more words than this for its findings holds free text, and no classes."""
_ANATOMY = re.compile(
    r"(left|right|normal)?("
    r"(pec|pect|pectoral|pectoralis)(major|minor)?(muscle)?|muscle|chestwall"
    r"|nipple|areola|nippleareolar?(complex)?|mamilla"
    r"|(axillary|intramammary)?(lymph)?node|skin(line)?|axilla|inframammaryfold"
    r"|(whole)?breast(tissue|area|region|outline|boundary|contour|mask)?"
    r"|(fibroglandular|glandular|fatty|adipose)(tissue)?|fat|stroma|(blood)?vessel|anatomy"
    r")s?(left|right)?"
)
_LONG_NUMBER = re.compile(r"\d{5}")
"""It could be a patient's, and the names of classes leave in exports."""


def scheme_after(scheme: LabelScheme, staged: Staged) -> LabelScheme:
    """The scheme with the source's own classes. The import's notes say what is added."""
    groups = [a.findings for entry in staged.entries.values() for a in entry.annotations.values()]
    findings = [finding for group in groups for finding in group.values()]
    scheme = with_classes_of(scheme, findings, staged.classes, staged.note)
    for group in groups:
        group.update({key: _placed(scheme, finding) for key, finding in group.items()})
    return scheme


def with_classes_of(
    scheme: LabelScheme,
    findings: Sequence[Finding],
    declared: Sequence[LabelClass] = (),
    note: Callable[[str], object] = lambda text: None,
) -> LabelScheme:
    """The scheme with the declared classes, and one for each other word of these findings."""
    words = [(_word(f), f) for f in findings if f.kind is Kind.OTHER and not f.label]
    lesions = {folded(word) for word, finding in words if _is_suspect(finding)}
    # Only our own scheme file lists this class, and it says exactly what each class is.
    exact = any(each.kind is Kind.UNSPECIFIED and each.is_built_in for each in declared)
    meant = (each if exact else _meant(_sound(each), lesions) for each in declared)
    labelled = dict.fromkeys(LabelClass(f.label, f.kind) for f in findings if f.label)
    given = [each for each in (*meant, *labelled) if each]
    known = {folded(name) for each in given for name in (each.name, *each.other_names)}
    unknown: dict[str, str] = {}
    for word, _ in words:
        if word and folded(word) not in known and not scheme.named(word):
            unknown.setdefault(folded(word), word)
    guessed = [_guess(LabelClass(word), lesions) for word in unknown.values()]
    if len(guessed) > MOST_NEW:
        note(f"The source has {len(guessed):,} words for its findings, too many to be classes")
        guessed = []
    before, refused = len(scheme.classes), []
    for each in (*given, *guessed):
        fits = is_name(each.name) and not (each in guessed and _LONG_NUMBER.search(each.name))
        if scheme.named(each.name) or (fits and len(scheme.classes) < MOST_CLASSES):
            scheme = scheme.joined(each)
        else:
            refused.append(each.name)
    added = scheme.classes[before:]
    for sort, names in (
        ("New classes of lesion", [each.name for each in added if each.is_lesion]),
        ("New classes of anatomy, which is no lesion", [c.name for c in added if not c.is_lesion]),
        ('These cannot be classes, so their findings are of the class "other"', refused),
    ):
        if names:
            note(f"{sort}: {listed([*map(quoted, names)], 12)}")
    return scheme


def _placed(scheme: LabelScheme, finding: Finding) -> Finding:
    """An own class such as `nodule` comes before what the word means in BI-RADS."""
    if finding.label:
        return finding if scheme.named(finding.label) else replace(finding, label="")
    own = scheme.named(_word(finding))
    overrules = own and not own.is_built_in and finding.kind not in (Kind.OTHER, own.kind)
    return replace(finding, label=_word(finding)) if overrules else finding


def _word(finding: Finding) -> str:
    return " ".join(finding.descriptors.get(GIVEN_TYPE, "").split())


def _is_suspect(finding: Finding) -> bool:
    assessment = finding.descriptors.get("assessment", "")
    return finding.pathology is Pathology.MALIGNANT or is_abnormal(assessment)


def _guess(own: LabelClass, lesions: Iterable[str]) -> LabelClass:
    """Anatomy if its name says nothing else, and none of its findings is suspect."""
    name = folded(own.name)
    is_anatomy = _ANATOMY.fullmatch(name) and name not in lesions
    return replace(own, kind=Kind.ANATOMY) if is_anatomy else own


def _meant(own: LabelClass, lesions: Iterable[str]) -> LabelClass | None:
    """Another program's class as ours. `Calcifications` is a BI-RADS type, and `normal` none."""
    if own.kind is not Kind.OTHER:
        return own
    if terms.is_normal(own.name) or terms.denies(own.name) or folded(own.name) == "background":
        return None
    kind = terms.from_label(own.name).kind
    return _guess(own, lesions) if kind is Kind.OTHER else replace(own, name=kind.value, kind=kind)


def _sound(own: LabelClass) -> LabelClass:
    """Without what a scheme cannot hold. Values of a dropped attribute stay with the findings."""

    def choices(attribute: Attribute) -> tuple[str, ...]:
        given = tuple(dict.fromkeys(term for term in attribute.terms if term.strip()))
        return given if len(given) <= MOST_TERMS and all(map(is_term, given)) else ()

    kept = [a for a in own.attributes if is_name(a.name) and not is_reserved(a.name)]
    colour = own.colour.lower() if COLOUR.fullmatch(own.colour.lower()) else ""
    plain = LabelClass(" ".join(own.name.split()), own.kind, colour)
    return plain.with_attributes(*(Attribute(a.name, choices(a)) for a in kept[:MOST_ATTRIBUTES]))
