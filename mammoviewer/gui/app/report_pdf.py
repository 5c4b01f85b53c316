"""A report's PDF, for the panels that save or send it. The launch does not import this."""

from collections.abc import Sequence

from mammoviewer.domain.report import Facts, Report
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.reporting.pdf import pdf_of


def report_pdf(
    window: MainWindow, report: Report, facts: Facts, earlier: Sequence[Report]
) -> bytes:
    """Typeset a report, and warn of any letters that no font has."""
    pdf = pdf_of(report, facts, earlier)
    if pdf.warning:
        window.warn(pdf.warning, "report fonts")
    return pdf.data
