"""A study's report as a PDF."""

from collections.abc import Sequence

from mammoviewer.domain.report import Facts, Report
from mammoviewer.exchange.pdf import Pdf, typeset
from mammoviewer.reporting.pages import pages_of


def pdf_of(report: Report, facts: Facts, earlier: Sequence[Report] = ()) -> Pdf:
    """The report, and after it the study's `earlier` signed reports as they were signed."""
    further = (pages_of(other, other.facts) for other in earlier if other.facts)
    return typeset(pages_of(report, facts), *further)
