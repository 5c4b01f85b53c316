"""Assistance that works out of the box: outlines, a malignancy score, and marks."""

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.masses.detection import Detection
from mammoviewer.gui.panels.masses.malignancy import Malignancy
from mammoviewer.gui.panels.masses.panel import AssistPanel
from mammoviewer.gui.panels.masses.staff import Staff
from mammoviewer.gui.panels.masses.tool import MassTool


def install(bench: Application) -> None:
    session, add, staff = bench.session, bench.commands.add, Staff(bench)
    tool = MassTool(bench, staff)
    malignancy, detection = Malignancy(bench, staff), Detection(bench, staff)
    bench.window.add_tool(tool, order=50)

    def may_run() -> object:
        return bench.session.loaded and not session.withholds(bench.session.loaded)

    def sighted() -> bool:
        return not session.blind

    for name, text, run, order, key, enabled in (
        ("score", "Score the mass for malignancy", malignancy.score, 100, "Shift+S", may_run),
        ("detect", "Find masses", detection.run, 101, "D", may_run),
        ("screen", "Find masses in the listed cases", detection.screen, 102, "", sighted),
    ):
        add(f"assist.{name}", text, run, menu="Models", order=order, key=key, enabled=enabled)
    panel = AssistPanel(bench, staff, malignancy, detection)
    bench.window.add_panel("assist", "Assist", "creation", panel, 40)
