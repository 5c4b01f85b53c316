"""What readers are compared on: questions about an image, and about each matched finding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mammoviewer.domain.assessment import main_category
from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.wording import sentence_case

_ASSESSMENTS = ("1", "2", "3", "4", "5")
_DENSITIES = ("a", "b", "c", "d")


@dataclass(frozen=True)
class Question:
    """Gives a reading's or a finding's answer, which is empty if it has none."""

    title: str
    of_reading: Callable[[Reading], str] | None = None
    of_finding: Callable[[Finding], str] | None = None
    scale: tuple[str, ...] = ()
    """The answers, if they have an order."""


def questions_of(scheme: LabelScheme) -> dict[str, Question]:
    """Those of BI-RADS, and one for each own attribute that has choices."""
    names = dict.fromkeys(a.name for each in scheme.classes for a in each.attributes if a.terms)
    return {
        "presence": Question("Finding or clear", lambda reading: reading.status),
        "assessment": Question("Assessment", assessment_of, scale=_ASSESSMENTS),
        "density": Question("Density", _density, scale=_DENSITIES),
        "kind": Question("Kind of finding", of_finding=_class),
        "pathology": Question("Pathology", of_finding=_pathology),
    } | {
        f"attribute:{name}": Question(sentence_case(name), of_finding=partial(_attribute, name))
        for name in names
    }


def assessment_of(reading: Reading) -> str:
    """The reading's own, or else its lesions' highest.

    4A to 4C count as 4 and 6 as 5. Category 0 is no point on the scale, and is left out.
    """
    given = [reading.summary.assessment] if reading.summary.assessment else []
    given = given or [finding.descriptors.get("assessment", "") for finding in reading.lesions]
    digits = (main_category(text).replace("6", "5") for text in given)
    return max((digit for digit in digits if digit in _ASSESSMENTS), default="")


def _density(reading: Reading) -> str:
    density = reading.summary.density.lower()
    return density if density in _DENSITIES else ""


def _class(finding: Finding) -> str:
    """Anatomy is matched by its class, so it would always agree."""
    return "" if finding.kind in (Kind.UNSPECIFIED, Kind.ANATOMY) else finding.class_name


def _pathology(finding: Finding) -> str:
    return finding.pathology if finding.is_lesion and finding.pathology != Pathology.UNKNOWN else ""


def _attribute(name: str, finding: Finding) -> str:
    return finding.descriptors.get(name, "")
