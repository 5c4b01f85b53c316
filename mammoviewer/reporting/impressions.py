"""Templates for a report's impression. A placeholder is replaced by text, and nothing is run."""

import re
import tomllib
from collections.abc import Mapping

from mammoviewer import locations
from mammoviewer.domain.assessment import is_abnormal
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.domain.wording import SIDES, category, describe
from mammoviewer.reporting.lesions import lesions_of

NORMAL, RECALL = "Normal", "Recall"
PLACEHOLDERS = {
    "side": "the breasts that need more than routine screening, or else all",
    "assessment": "the overall assessment",
    "management": "the management",
    "composition": "each breast's composition",
    "findings": "each finding with its descriptors",
    "comparison": "the comparison",
    "date": "the study's date",
    "age": "the patient's age in years",
}
_PLACEHOLDER = re.compile(r"\{([^{}\n]*)\}")


def default_templates() -> dict[str, str]:
    path = locations.resources() / "templates" / "report-impressions.toml"
    return tomllib.loads(path.read_text("utf-8"))


def unknown_placeholders(template: str) -> list[str]:
    return [found[0] for found in _PLACEHOLDER.finditer(template) if found[1] not in PLACEHOLDERS]


def filled(template: str, report: Report, study: StudyReading) -> str:
    """The template for this report. What is not known reads `not stated`."""
    values = _values(report, study)

    def value(found: re.Match[str]) -> str:
        return values.get(found[1], found[0]) or "not stated"

    return _PLACEHOLDER.sub(value, template).strip()


def _values(report: Report, study: StudyReading) -> Mapping[str, str]:
    abnormal = [side for side in SIDES if is_abnormal(report[f"{side} assessment"])]
    sides, age = abnormal or study.study.sides, study.study.age
    stated = {SIDES[s].lower(): report[f"{s} composition"] for s in study.study.sides or SIDES}
    compositions = set(stated.values())
    by_side = ", ".join(f"{side} {value or 'not stated'}" for side, value in stated.items())
    return {
        "side": f"the {SIDES[sides[0]].lower()} breast" if len(sides) == 1 else "both breasts",
        "assessment": category(report["assessment"]),
        "management": report["management"],
        "composition": compositions.pop() if len(compositions) == 1 else by_side,
        "findings": " ".join(describe(one.findings[0]) for one in lesions_of(study))
        or "None is marked.",
        "comparison": report["comparison"] or "none",
        "date": study.study.date,
        "age": "" if age is None else str(age),
    }
