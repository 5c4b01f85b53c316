"""An evaluation as one HTML file that needs nothing else. It names no image or patient."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from mammoviewer import __version__
from mammoviewer.models.evaluation.result import Evaluation, figure_rows, heading
from mammoviewer.output import OutputFile

COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999933")
AXES = {
    "roc": ("ROC", "1 − specificity", "Sensitivity"),
    "calibration": ("Calibration", "Score", "Share that really is"),
}
_SIDE, _EDGE = 260, 48
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; } td, th { padding: .25em .9em; text-align: left; }
tr { border-bottom: 1px solid #ddd; } figure { display: inline-block; margin: 0 1em 0 0; }
svg text { font-size: 12px; } .count { text-align: center; } .warning { background: #fde9c9; }
"""


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _STYLE.strip().splitlines()[-1].encode() in file.read(8192)


def write_report(output: OutputFile, result: Evaluation) -> None:
    with output.staged() as scratch:
        scratch.write_text(report_html(result), "utf-8")


def report_html(result: Evaluation) -> str:
    figures = result.figures
    rows = "".join(
        f"<tr><th>{escape(title)}<td>{value}<td>{interval}"
        for title, value, interval in figure_rows(figures)
    )
    warning = ' class="warning"' if figures["optimistic"] else ""
    notes = "".join(
        f"<p{warning if number == 0 else ''}>{escape(note)}</p>"
        for number, note in enumerate(figures["notes"])
    )
    plots = "".join(_plot(result.curves[name], *words) for name, words in AXES.items())
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{escape(figures['recipe'])}</title><style>{_STYLE}</style>"
        f"<h1>Evaluation of {escape(figures['recipe'])}</h1>"
        f"<p>{escape(heading(figures))}</p>{notes}"
        f"<table><tr><th>Figure<th>Value<th>95 % interval, by patient{rows}</table>"
        f"<h2>Curves</h2>{plots}<h2>Confusion</h2>{_confusion(figures)}"
        f"<p><small>MammoViewer {__version__}, seed {figures['seed']}, on {figures['device']}. "
        "For research and teaching.</small></p></html>\n"
    )


def _plot(lines: Mapping[str, Sequence[Sequence[float]]], title: str, x: str, y: str) -> str:
    far, middle = _EDGE + _SIDE, _SIDE / 2
    parts = [
        f'<rect x="{_EDGE}" y="10" width="{_SIDE}" height="{_SIDE}" fill="none" stroke="#999"/>',
        f'<path d="M{_EDGE} {10 + _SIDE}L{far} 10" stroke="#bbb" stroke-dasharray="4"/>',
        f'<text x="{_EDGE + middle}" y="{_SIDE + 44}" text-anchor="middle">{x}</text>',
        f'<text transform="translate(12 {10 + middle}) rotate(-90)" '
        f'text-anchor="middle">{y}</text>',
    ]
    for tick in (0, 0.5, 1):
        across, up = _EDGE + tick * _SIDE, 14 + (1 - tick) * _SIDE
        parts.append(f'<text x="{across}" y="{_SIDE + 26}" text-anchor="middle">{tick}</text>')
        parts.append(f'<text x="{_EDGE - 6}" y="{up}" text-anchor="end">{tick}</text>')
    for number, (name, points) in enumerate(lines.items()):
        colour = COLOURS[number % len(COLOURS)]
        path = " ".join(f"{_EDGE + a * _SIDE:.1f},{10 + (1 - b) * _SIDE:.1f}" for a, b in points)
        line = _SIDE - 15 * (len(lines) - number - 1)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(
            f'<text x="{far - 8}" y="{line}" text-anchor="end" fill="{colour}">'
            f"{escape(name)}</text>"
        )
    return (
        f'<figure><figcaption>{title}</figcaption><svg role="img" aria-label="{title}" '
        f'width="{far + 12}" height="{_SIDE + 52}">{"".join(parts)}</svg></figure>'
    )


def _confusion(figures: Mapping[str, Any]) -> str:
    names = [escape(name) for name in figures["classes"]]
    rows = "".join(
        f"<tr><th>Truly {name}"
        + "".join(
            f'<td class="count" style="background: rgba(86, 180, 233, '
            f'{count / max(sum(counts), 1):.2f})">{count}'
            for count in counts
        )
        for name, counts in zip(names, figures["confusion"], strict=True)
    )
    return f"<table><tr><th>{''.join(f'<th>Called {name}' for name in names)}{rows}</table>"
