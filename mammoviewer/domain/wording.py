"""Findings in a report's words."""

from collections.abc import Mapping

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.scheme import descriptors_of

SIDES = {"R": "Right", "L": "Left"}
_NOUNS = {
    Kind.UNSPECIFIED: "finding",
    Kind.MASS: "mass",
    Kind.CALCIFICATION: "calcifications",
    Kind.DISTORTION: "architectural distortion",
    Kind.ASYMMETRY: "asymmetry",
    Kind.OTHER: "finding",
    Kind.ANATOMY: "anatomy",
}


def title(finding: Finding) -> str:
    """Such as `Mass`, `Focal asymmetry` or the name of an own class."""
    if finding.label:
        return sentence_case(finding.label)
    noun, sort = _NOUNS[finding.kind], _words(finding, "asymmetry")
    if finding.kind is Kind.ASYMMETRY and sort not in ("", "plain"):
        noun = f"{sort} {noun}"
    elif finding.kind is Kind.OTHER:
        noun = _words(finding, "special") or noun
    return sentence_case(noun)


def describe(finding: Finding) -> str:
    """All that is said of a finding, in one line."""
    parts = (
        ": ".join(filter(None, (title(finding), appearance(finding)))),
        sentence_case(location(finding)),
        category(finding.descriptors.get("assessment", "")),
        sentence_case(pathology(finding)),
    )
    return " ".join([*(f"{part}." for part in parts if part), finding.note]).strip()


def appearance(finding: Finding) -> str:
    """Such as `irregular shape, spiculated margin, high density`."""
    forms = {
        "shape": "{} shape",
        "margin": "{} margin",
        "density": "{}",
        "morphology": "{} morphology",
        "distribution": "{} distribution",
        "associated": "with {}",
    }
    known = [form.format(words) for name, form in forms.items() if (words := _words(finding, name))]
    lexicon = birads().descriptors
    foreign = [f"{k}: {v}" for k, v in descriptors_of(finding).items() if v and k not in lexicon]
    return ", ".join(known + foreign)


def location(finding: Finding) -> str:
    parts = [_words(finding, name) for name in ("quadrant", "clock", "depth")]
    distance = _words(finding, "nipple_distance")
    return ", ".join(filter(None, (*parts, distance and f"{distance} from the nipple")))


def position(descriptors: Mapping[str, str]) -> str:
    """`location` of these descriptors alone."""
    return location(Finding(None, descriptors=descriptors))


def category(assessment: str) -> str:
    """Such as `BI-RADS 3: probably benign`; empty if there is none."""
    term = birads().descriptors["assessment"].term(assessment)
    return f"BI-RADS {term.name}: {term.words}" if term else assessment and f"BI-RADS {assessment}"


def pathology(finding: Finding) -> str:
    if finding.pathology is Pathology.UNKNOWN:
        return ""
    basis = "basis unknown" if finding.basis is Basis.UNKNOWN else f"by {finding.basis}"
    return f"{finding.pathology} ({basis})"


def sentence_case(words: str) -> str:
    return words[:1].upper() + words[1:]


def _words(finding: Finding, name: str) -> str:
    return birads().descriptors[name].words(finding.descriptors.get(name, ""))
