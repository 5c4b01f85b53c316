"""An evaluation's curves as SVG."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Text stays text, a class name is never a formula, and equal curves give equal files.
_STYLE: Any = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "mammoviewer"}


def curves_svg(
    curves: Mapping[str, Mapping[str, Any]],
    words: Mapping[str, tuple[str, str, str]],
    colours: Sequence[str],
) -> str:
    """An `<svg>` element with a plot for each key of `words`: its title and its axes' labels."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((4 * len(words), 4), layout="constrained")
        for place, (kind, (title, x, y)) in enumerate(words.items(), 1):
            axes = figure.add_subplot(1, len(words), place)
            axes.set(title=title, xlabel=x, ylabel=y, xlim=(0, 1), ylim=(0, 1), aspect="equal")
            axes.axline((0, 0), slope=1, color="#bbb", linestyle="--", linewidth=1)
            lines = [
                axes.plot(*zip(*points, strict=True), color=colour, clip_on=False, zorder=3)[0]
                for points, colour in zip(curves[kind].values(), cycle(colours))
            ]
            for number, line in enumerate(lines):
                line.set_gid(f"curve-{kind}-{number}")
            axes.legend(lines, list(curves[kind]), loc="lower right", frameon=False)
        text = io.StringIO()
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]
