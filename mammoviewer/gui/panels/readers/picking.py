"""A click on another reader's outline says whose it is, and a second one edits it."""

import time
from dataclasses import replace

from PySide6.QtWidgets import QApplication

from mammoviewer.domain import editing
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.visibility import Content
from mammoviewer.domain.wording import describe
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.panels.readers.comparison import Comparison
from mammoviewer.gui.state.session import Session


def _is_under(finding: Finding, pointer: Pointer) -> bool:
    outline, x, y = finding.outline, pointer.x, pointer.y
    if outline is None or finding.frame != pointer.document.shown_frame:
        return False
    inside = finding.is_lesion and editing.contains(outline, x, y)
    return inside or editing.nearest_edge(outline, x, y)[1] < pointer.reach


class ReadingPicker(Tool):
    """Asked before the tool on every press. It takes only the second of a double click."""

    def __init__(
        self,
        session: Session,
        window: MainWindow,
        canvas: ViewportGrid,
        readers: ReaderSession,
        comparison: Comparison,
    ) -> None:
        self._session, self._window, self._canvas = session, window, canvas
        self._readers, self._comparison = readers, comparison
        self._last: tuple[Finding, float] | None = None

    def press(self, pointer: Pointer) -> bool:
        readers, document = self._readers, pointer.document
        last, self._last = self._last, None
        canvas, session = self._canvas, self._session
        if canvas.tool is not canvas.default_tool or not (
            canvas.marks_shown and self._comparison.shown
        ):
            return False
        if document.selected or any(_is_under(own, pointer) for own in document.reading.findings):
            return False
        for reading in readers.others(document):
            finding = next((f for f in reading.findings if _is_under(f, pointer)), None)
            if finding is None or not self._comparison.is_drawn(document, reading):
                continue
            quick = QApplication.doubleClickInterval() / 1000
            if last and last[0] == finding and time.monotonic() - last[1] < quick:
                readers.edit_reading(reading)
                if document.reading.finding(finding.id):
                    session.select(document, finding.id)
                    return True
            self._last, visibility = (finding, time.monotonic()), session.visibility
            words = describe(visibility.finding(replace(finding, note="")))
            advice = visibility.text(" Double-click to edit this reading.", content=Content.TRUTH)
            self._window.notify(f"{readers.name_of(reading)}: {words}{advice}")
            break
        return False
