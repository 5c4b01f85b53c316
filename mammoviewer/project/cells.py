"""Stored JSON back into findings and summaries."""

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Summary
from mammoviewer.domain.serial import decode

_FARTHEST = 1e9


def finding_of(text: str) -> Finding:
    finding = decode(text, Finding)
    if finding.outline and not all(abs(edge) < _FARTHEST for edge in finding.outline.bounds):
        raise ValueError("the outline is far outside any image")
    return finding


def summary_of(text: str) -> Summary:
    return decode(text, Summary)
