"""Making room for the case list as a table, and giving the room back."""

from PySide6.QtCore import QSettings

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.stored_numbers import stored_number

_NARROW, _USUAL_WIDTH = "cases/narrow", 230
_MARGINS, _LEAST_FOR_IMAGES = 12, 300


class SidebarWidth:
    """Widens the sidebar at the cost of the images and, if need be, of the open panel."""

    def __init__(self, window: MainWindow, settings: QSettings) -> None:
        self._window, self._settings = window, settings
        self._closed_panel = ""

    def widen(self, content: int) -> None:
        window, wanted = self._window, content + _MARGINS
        window.sidebar.show()
        now = window.sidebar.width()
        if now >= wanted:
            return
        self._settings.setValue(_NARROW, now)
        left = window.splitter.width() - wanted - self._panel_width()
        if left < _LEAST_FOR_IMAGES and window.panels.current:
            self._closed_panel = window.panels.current
            window.panels.choose("")
        self._resize(wanted, _LEAST_FOR_IMAGES)  # The bars above the images would ask for more.

    def narrow(self) -> None:
        window = self._window
        narrow = stored_number(self._settings, _NARROW, _USUAL_WIDTH, 0, window.width())
        width = min(window.sidebar.width(), narrow)
        if self._closed_panel and not window.panels.current:
            window.panels.choose(self._closed_panel)
        self._closed_panel = ""
        self._resize(width, 0)

    def _panel_width(self) -> int:
        panels = self._window.panels
        return 0 if panels.isHidden() else max(panels.width(), panels.minimumWidth())

    def _resize(self, width: int, least_for_images: int) -> None:
        splitter = self._window.splitter
        if images := splitter.widget(1):
            images.setMinimumWidth(least_for_images)
        panel = self._panel_width()
        splitter.setSizes([width, max(splitter.width() - width - panel, 1), panel])
