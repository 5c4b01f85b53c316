"""An evaluation as one HTML file that needs nothing else. It names no image or patient."""

from collections.abc import Sequence
from pathlib import Path

from mammoviewer import __version__
from mammoviewer.exchange.templates import templates
from mammoviewer.models.evaluation.result import Evaluation, heading, subject
from mammoviewer.models.evaluation.wording import further_tables
from mammoviewer.models.metrics import figure_rows
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.project.store import files_of

COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999933")
AXES = {
    "roc": ("ROC", "1 − specificity", "Sensitivity"),
    "calibration": ("Calibration", "Score", "Share that really is"),
}
_SIGNATURE = (
    "svg text { font-size: 12px; } .count { text-align: center; } .warning { background: #fde9c9; }"
)
"""A line of every report's style sheet, by which an earlier report is recognised."""


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURE.encode() in file.read(8192)


def report_file(
    path: Path, project: Path, sources: Sequence[Path | None], overwrite: bool
) -> OutputFile:
    """Where a report will go. Raises UserError at once if it may not."""
    inputs = filter(None, sources), files_of(project)
    return OutputFile(path, Replacing(is_report, *inputs, overwrite=overwrite))


def write_report(output: OutputFile, result: Evaluation) -> None:
    with output.staged() as scratch:
        scratch.write_text(report_html(result), "utf-8")


def report_html(result: Evaluation) -> str:
    from mammoviewer.models.evaluation.plots import curves_svg  # matplotlib is slow to import.

    template = templates(html=True).get_template("evaluation.html")
    return template.render(
        figures=result.figures,
        heading=heading(result.figures),
        rows=figure_rows(result.figures),
        subject=subject(result.figures),
        tables=further_tables(result.figures),
        plots=curves_svg(result.curves, AXES, COLOURS),
        signature=_SIGNATURE,
        version=__version__,
    )
