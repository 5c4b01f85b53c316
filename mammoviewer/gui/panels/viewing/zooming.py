"""The commands for zoom, pan, tiles and frames."""

from functools import partial

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QInputDialog

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.stored_numbers import stored_number
from mammoviewer.reading.zoom import true_scale

_ZOOM_STEP = 1.4

_SCREEN_MM = 100.0, 10000.0


class ZoomCommands:
    """Adds the View menu's commands that choose which part of an image is shown."""

    def __init__(
        self, commands: Commands, canvas: ViewportGrid, window: MainWindow, settings: QSettings
    ) -> None:
        self._canvas, self._window, self._settings = canvas, window, settings
        session, navigation, on_active = canvas.session, canvas.navigation, canvas.on_active

        add = commands.section("View", 100, enabled=lambda: session.loaded)
        add("view.fit", "Fit the breast", navigation.fit, "Z", toolbar="fit-to-screen-outline")
        actual = on_active(navigation.actual_size)
        add("view.actual", "Actual pixels (1:1)", actual, "Q", toolbar="numeric-1-box-outline")
        add("view.true", "True size", on_active(self._true_size), "W")

        add = commands.section("View/Zoom and pan", 103, enabled=lambda: session.loaded)
        add("view.whole", "Fit the whole image", on_active(navigation.fit_whole), "Shift+Z")
        add("view.in", "Zoom in", on_active(navigation.zoom_by, _ZOOM_STEP), ("+", "="))
        add("view.out", "Zoom out", on_active(navigation.zoom_by, 1 / _ZOOM_STEP), "-")
        hold, release = lambda: self._hold_pan(True), lambda: self._hold_pan(False)
        add("view.pan", "Pan with the left button (hold)", hold, "Space", release=release)
        add = commands.section("View/Zoom and pan", 107)
        add("view.screen", "Set the screen's width for true size…", self._ask_screen_width)

        add = commands.section("View/Zoom and pan", 110, enabled=lambda: session.loaded)
        add("view.tile", "Next tile at 1:1", partial(self._step_tile, 1), "J")
        add("view.tile_back", "Previous tile at 1:1", partial(self._step_tile, -1), "Shift+J")

        canvas.badges.append(self._tile_badge)

        add = commands.section("View/Tomosynthesis", 250, enabled=self._is_stack)
        add("frame.next", "Next frame", on_active(canvas.gestures.step_frame, 1), ".")
        add("frame.previous", "Previous frame", on_active(canvas.gestures.step_frame, -1), ",")

    def _tile_badge(self, _: Viewport) -> str:
        index, count = self._canvas.navigation.tile or (0, 0)
        return f"Tile {index % count + 1} of {count}" if count else ""

    def _is_stack(self) -> bool:
        document = self._canvas.session.loaded
        return document is not None and document.record.header.frames > 1

    def _hold_pan(self, held: bool) -> None:
        canvas = self._canvas
        canvas.gestures.panning = held
        if held:
            canvas.focus_active()
        for viewport in canvas.viewports:
            viewport.setCursor(Qt.CursorShape.OpenHandCursor if held else canvas.tool.cursor)

    def _true_size(self, viewport: Viewport) -> None:
        assert viewport.document
        spacing, screen = viewport.document.record.header.spacing, viewport.screen()
        width = self._screen_width(screen)
        scale = true_scale(spacing, screen.geometry().width(), width)
        assert spacing
        self._canvas.navigation.zoom(viewport, scale / viewport.pixel[0])
        self._window.notify(f"True size, {spacing.basis.words}, on a screen {width:.0f} mm wide")

    def _screen_width(self, screen: QScreen) -> float:
        """In millimetres: what the user has measured, or else what the screen reports."""
        stated = screen.physicalSize().width() or 500.0
        return stored_number(self._settings, f"screens/{screen.name()}", stated, *_SCREEN_MM)

    def _ask_screen_width(self) -> None:
        screen = self._window.screen()
        question = "Width of this screen's picture, in millimetres"
        width, given = QInputDialog.getDouble(
            self._window, "True size", question, self._screen_width(screen), *_SCREEN_MM, 0
        )
        if given:
            self._settings.setValue(f"screens/{screen.name()}", width)

    def _step_tile(self, direction: int) -> None:
        navigation = self._canvas.navigation
        if navigation.tile is None:
            navigation.show_tile(0)
        elif not navigation.step_tile(direction):
            navigation.fit()
            self._window.notify(
                "Every tile has been shown" if direction > 0 else "Back at the start"
            )
