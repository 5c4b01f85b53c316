"""Decoding and checking a stored finding."""

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.serial import decode

_FARTHEST = 1e9


def finding_of(text: str) -> Finding:
    finding = decode(text, Finding)
    if finding.outline and not all(abs(edge) < _FARTHEST for edge in finding.outline.bounds):
        raise ValueError("the outline is far outside any image")
    return finding
