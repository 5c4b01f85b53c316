"""Assistance that works out of the box: outlines, a malignancy score, and marks."""

from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.masses.detection import Detection
from mammoviewer.gui.features.masses.malignancy import Malignancy
from mammoviewer.gui.features.masses.panel import AssistPanel
from mammoviewer.gui.features.masses.staff import Staff
from mammoviewer.gui.features.masses.tool import MassTool


def install(bench: Bench) -> None:
    session, add, staff = bench.session, bench.commands.add, Staff(bench)
    tool = MassTool(bench, staff)
    malignancy, detection = Malignancy(bench, staff), Detection(bench, staff)
    bench.add_tool(tool, order=50)

    def may_run() -> object:
        return bench.document and not session.withholds(bench.document)

    def sighted() -> bool:
        return not session.blind

    for name, text, run, order, key, enabled in (
        ("score", "Score the mass for malignancy", malignancy.score, 100, "Shift+S", may_run),
        ("detect", "Find masses", detection.run, 101, "D", may_run),
        ("screen", "Find masses in the listed cases", detection.screen, 102, "", sighted),
    ):
        add(f"assist.{name}", text, run, menu="Models", order=order, key=key, enabled=enabled)
    panel = AssistPanel(bench, staff, malignancy, detection)
    bench.add_panel("assist", "Assist", "creation", panel, 40)
