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
    lesions = reading.lesions
    if len(lesions) == 1:
        return brief(lesions[0]) + ("" if lesions[0].outline else " (no place)")
    if lesions:
        return f"{len(lesions)} findings"
    only_anatomy = reading.findings and not reading.summary.clear
    return "Anatomy only" if only_anatomy else reading.status.capitalize()
