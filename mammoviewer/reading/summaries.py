"""A finding or a reading in a few words. They hold no free text, so they name no patient."""

from dataclasses import replace

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.wording import title


def brief(finding: Finding) -> str:
    """Such as `Mass, benign`."""
    lexicon, given = birads().descriptors, finding.descriptors.items()
    terms = {name: value for name, value in given if name in lexicon and lexicon[name].term(value)}
    known = finding.pathology is not Pathology.UNKNOWN
    return title(replace(finding, descriptors=terms)) + (f", {finding.pathology}" if known else "")


def brief_reading(reading: Reading) -> str:
    """Its one finding, or how many it has, or else its status."""
    if len(reading.findings) == 1:
        return brief(reading.findings[0]) + ("" if reading.findings[0].outline else " (no place)")
    return f"{len(reading.findings)} findings" if reading.findings else reading.status.capitalize()
