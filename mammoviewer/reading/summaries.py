"""A finding or a reading in a few words. They hold no free text, so they name no patient."""

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.visibility import without_free_text
from mammoviewer.domain.wording import title


def brief(finding: Finding) -> str:
    """Such as `Mass, benign`."""
    known = finding.pathology is not Pathology.UNKNOWN
    return title(without_free_text(finding)) + (f", {finding.pathology}" if known else "")


def brief_reading(reading: Reading) -> str:
    """Its one finding, or how many it has, or else its status."""
    if len(reading.findings) == 1:
        return brief(reading.findings[0]) + ("" if reading.findings[0].outline else " (no place)")
    return f"{len(reading.findings)} findings" if reading.findings else reading.status.capitalize()
