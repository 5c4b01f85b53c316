"""The entries that follow from what is known, until the reader enters others."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mammoviewer.domain.assessment import most_urgent, usual_management
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study
from mammoviewer.domain.wording import category


def completed(report: Report, study: Study, comparison: str = "") -> Report:
    """A draft as it would be signed. The overall assessment waits for every imaged breast's."""
    if report.finished:
        return report
    breasts = [report[f"{side} assessment"] for side in study.sides or "RL"]
    known = all(breasts) or not study.sides
    overall = report["assessment"] or (most_urgent(breasts) if known else "")
    following = {
        "assessment": overall,
        "management": next(iter(usual_management(overall)), ""),
        "comparison": comparison,
    }
    added = {name: value for name, value in following.items() if value and not report[name]}
    return replace(report, entries={**report.entries, **added})


def comparison_words(study: Study, priors: Sequence[Study], shown: Collection[int]) -> str:
    """Names the priors that have an image among `shown`, or else says that the latest was not."""

    def date(prior: Study) -> str:
        return prior.date + " (under another name)" * (prior.patient != study.patient)

    dates = [date(prior) for prior in priors if any(i in shown for i in prior.image_ids)]
    if dates:
        return f"Prior {'study' if len(dates) == 1 else 'studies'} of {', '.join(dates)}"
    return f"Prior study of {date(priors[0])}, not viewed" if priors else ""


def conclusion_words(entries: Mapping[str, str]) -> str:
    """Such as `BI-RADS 1: negative; routine screening`."""
    parts = category(entries.get("assessment", "")), entries.get("management", "")
    return "; ".join(filter(None, parts))
