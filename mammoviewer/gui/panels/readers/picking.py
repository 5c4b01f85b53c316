"""A click on another reader's outline says whose it is, and a second one edits it."""

import time
from dataclasses import replace

from PySide6.QtWidgets import QApplication

from mammoviewer.domain import editing
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.wording import describe
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.panels.readers.comparison import Comparison, brief


def _is_under(finding: Finding, pointer: Pointer) -> bool:
    outline, x, y = finding.outline, pointer.x, pointer.y
    if outline is None or finding.frame != pointer.document.shown_frame:
        return False
    return editing.contains(outline, x, y) or editing.nearest_edge(outline, x, y)[1] < pointer.reach


class Picker(Tool):
    """Asked before the tool on every press. It takes only the second of a double click."""

    def __init__(self, bench: Application, comparison: Comparison) -> None:
        self._bench, self._comparison, self._desk = bench, comparison, bench.readers
        self._last: tuple[Finding, float] | None = None

    def press(self, pointer: Pointer) -> bool:
        bench, desk, document = self._bench, self._desk, pointer.document
        last, self._last = self._last, None
        canvas, session = bench.canvas, bench.session
        if canvas.tool is not canvas.default_tool or not (
            canvas.marks_shown and self._comparison.shown
        ):
            return False
        if document.selected or any(_is_under(own, pointer) for own in document.reading.findings):
            return False
        for reading in desk.others(document):
            finding = next((f for f in reading.findings if _is_under(f, pointer)), None)
            if finding is None or not self._comparison.is_drawn(document, reading):
                continue
            quick = QApplication.doubleClickInterval() / 1000
            if (
                not session.blind
                and last
                and last[0] == finding
                and time.monotonic() - last[1] < quick
            ):
                desk.edit_reading(reading)
                session.select(document, finding.id)
                return True
            self._last = finding, time.monotonic()
            said = (
                f"{brief(finding)}." if session.presenting else describe(replace(finding, note=""))
            )
            advice = "" if session.blind else " Double-click to edit this reading."
            bench.window.notify(f"{desk.name_of(reading)}: {said}{advice}")
            break
        return False
