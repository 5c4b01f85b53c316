"""A study's report as a PDF."""

import re
import unicodedata
from collections.abc import Sequence

from mammoviewer.domain.report import Facts, Report
from mammoviewer.domain.visibility import ImageLabel
from mammoviewer.exchange.pdf import Pdf, typeset
from mammoviewer.reporting.pages import pages_of

_LONGEST_PART_BYTES = 80


def pdf_of(report: Report, facts: Facts, earlier: Sequence[Report] = ()) -> Pdf:
    """The report, and after it the study's `earlier` signed reports as they were signed."""
    further = (pages_of(other, other.facts) for other in earlier if other.facts)
    return typeset(pages_of(report, facts), *further)


def pdf_name(label: ImageLabel, date: str) -> str:
    """Such as `report_Jane-Doe_P27_2026-03-12.pdf`, which any file system takes."""
    patient = dict.fromkeys((label.patient, label.patient_id))
    return "_".join(filter(None, map(_file_safe, ("report", *patient, date)))) + ".pdf"


def _file_safe(text: str) -> str:
    """Letters, their accents and digits, with a hyphen for whatever else there is."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else "-" for c in text)
    short = re.sub("-+", "-", kept).encode()[:_LONGEST_PART_BYTES]
    return short.decode(errors="ignore").strip("-")
