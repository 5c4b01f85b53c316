"""Zoom, window and frame commands."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QInputDialog

from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.tool import Pointer
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets.controls import label
from mammoviewer.imaging.arrays import Box

_PRESET_KEYS = 9
_MOST_PRESETS = 24
_TILE_OVERLAP = 0.1


def install(bench: Application) -> None:
    looking = bench.parts["looking"] = Looking(bench)
    canvas, navigation, add = bench.canvas, bench.canvas.navigation, bench.commands.add

    def on_image(name: str, text: str, run: Callable[[Viewport], object], **options: Any) -> None:
        options.setdefault("menu", "View")
        options.setdefault("enabled", lambda: bench.session.loaded)
        add(name, text, lambda: canvas.active and run(canvas.active), **options)

    def is_stack() -> bool:
        return bench.session.loaded is not None and bench.session.loaded.record.header.frames > 1

    on_image(
        "view.fit",
        "Fit",
        lambda _: navigation.fit(),
        order=100,
        key="Z",
        icon="fit-to-screen-outline",
        toolbar=True,
    )
    on_image(
        "view.actual",
        "Actual pixels (1:1)",
        navigation.actual_size,
        order=101,
        key="Q",
        icon="numeric-1-box-outline",
        toolbar=True,
    )
    on_image("view.true", "True size", looking.true_size, order=102, key="W")
    on_image(
        "view.in",
        "Zoom in",
        lambda v: navigation.zoom(v, v.camera.zoom * 1.4),
        menu="View/Zoom and pan",
        order=103,
        key=("+", "="),
    )
    on_image(
        "view.out",
        "Zoom out",
        lambda v: navigation.zoom(v, v.camera.zoom / 1.4),
        menu="View/Zoom and pan",
        order=104,
        key="-",
    )
    on_image(
        "view.pan",
        "Pan with the left button (hold)",
        partial(looking.hold_pan, True),
        menu="View/Zoom and pan",
        order=105,
        key="Space",
        release=lambda: looking.hold_pan(False, None),
    )
    add(
        "view.screen",
        "Set the screen's width for true size…",
        looking.ask_screen_width,
        menu="View/Zoom and pan",
        order=106,
    )
    on_image("view.tile", "Next tile at 1:1", partial(looking.step_tile, 1), order=110, key="J")
    on_image(
        "view.tile_back",
        "Previous tile at 1:1",
        partial(looking.step_tile, -1),
        order=111,
        key="Shift+J",
    )
    on_image(
        "frame.next",
        "Next frame",
        lambda v: canvas.gestures.step_frame(v, 1),
        order=120,
        key=".",
        enabled=is_stack,
    )
    on_image(
        "frame.previous",
        "Previous frame",
        lambda v: canvas.gestures.step_frame(v, -1),
        order=121,
        key=",",
        enabled=is_stack,
    )
    on_image(
        "view.invert",
        "Invert",
        looking.invert,
        order=200,
        key="I",
        icon="invert-colors",
        toolbar=True,
    )
    on_image(
        "view.reset",
        "Reset window and level",
        lambda v: navigation.adjust(v, preset=0, shift=0, stretch=0),
        order=201,
        key="0",
        icon="contrast-box",
        toolbar=True,
    )
    for index in range(_MOST_PRESETS):
        key = str(index + 1) if index < _PRESET_KEYS else ()
        on_image(
            f"view.preset{index + 1}",
            f"Preset {index + 1}",
            partial(looking.preset, index),
            menu="View/Window preset",
            order=202,
            key=key,
        )
    looking.name_presets()
    add(
        "view.marks",
        "Hide all marks",
        looking.hide_marks,
        menu="View",
        order=300,
        key="H",
        icon="eye-off-outline",
        toolbar=True,
        checked=False,
    )
    navigation.linked = bool(bench.settings.value("view/linked", True, bool))
    add(
        "view.linked",
        "Link zoom, pan and window",
        looking.link,
        menu="View",
        order=310,
        checked=navigation.linked,
    )
    sidebar = bench.window.sidebar
    add(
        "view.cases",
        "Case list",
        sidebar.setVisible,
        menu="View/Panels",
        order=700,
        key="F9",
        checked=not sidebar.isHidden(),
    )
    add("view.full", "Full screen", looking.toggle_full_screen, menu="View", order=799, key="F11")


class Looking:
    def __init__(self, bench: Application) -> None:
        self._bench, self._navigation = bench, bench.canvas.navigation
        self._tile: tuple[object, int] = (None, 0)
        self._readout = label(role="muted", wrap=False)
        self._readout.setContentsMargins(0, 0, 8, 0)
        bench.window.statusBar().addPermanentWidget(self._readout)
        bench.canvas.pointer_moved.connect(self._read_out)
        bench.session.active_changed.connect(self.name_presets)
        bench.canvas.badges.append(lambda _: "" if bench.canvas.marks_shown else "MARKS HIDDEN")

    def invert(self, viewport: Viewport) -> None:
        assert viewport.document
        self._navigation.adjust(viewport, inverted=not viewport.document.look.inverted)

    def preset(self, index: int, viewport: Viewport) -> None:
        self._navigation.adjust(viewport, preset=index, shift=0, stretch=0)

    def name_presets(self) -> None:
        document = self._bench.session.loaded
        presets = document.image.greyscale.presets if document and document.image else ()
        for index in range(_MOST_PRESETS):
            action = self._bench.commands[f"view.preset{index + 1}"]
            action.setVisible(index < len(presets))
            if index < len(presets):
                action.setText(presets[index].name.replace("&", "&&"))

    def hide_marks(self, hidden: bool) -> None:
        self._bench.canvas.marks_shown = not hidden
        self._bench.canvas.redraw()

    def link(self, linked: bool) -> None:
        self._navigation.linked = linked
        self._bench.settings.setValue("view/linked", linked)

    def hold_pan(self, held: bool, viewport: Viewport | None) -> None:
        canvas = self._bench.canvas
        canvas.gestures.panning = held
        if viewport:
            viewport.setFocus()
        for other in canvas.viewports:
            other.setCursor(Qt.CursorShape.OpenHandCursor if held else canvas.tool.cursor)

    def toggle_full_screen(self) -> None:
        window = self._bench.window
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def true_size(self, viewport: Viewport) -> None:
        assert viewport.document
        spacing = viewport.document.record.header.spacing
        if spacing is None:
            raise UserError("True size needs the pixel size: use Draw > Calibrate first")
        width = self._screen_width(viewport)
        per_mm = viewport.screen().geometry().width() / width
        self._navigation.zoom(viewport, per_mm * spacing.column / viewport.pixel[0])
        self._bench.window.notify(
            f"True size, {spacing.basis.words}, on a screen {width:.0f} mm wide"
        )

    def ask_screen_width(self) -> None:
        window = self._bench.window
        question = "Width of this screen's picture, in millimetres"
        width, given = QInputDialog.getDouble(
            window, "True size", question, self._screen_width(window), 100, 10000, 0
        )
        if given:
            self._bench.settings.setValue(f"screens/{window.screen().name()}", width)

    def step_tile(self, direction: int, viewport: Viewport) -> None:
        """Goes through the breast at 1:1 in a serpentine, leaving out tiles of air."""
        self._navigation.actual_size(viewport)
        tiles = _tiles(viewport)
        key = (id(viewport.document), viewport.size())
        index = self._tile[1] + direction if self._tile[0] == key else 0
        if not 0 <= index < len(tiles):
            self._tile = (None, 0)
            self._navigation.fit()
            self._bench.window.notify(
                "Every tile has been shown" if direction > 0 else "Back at the start"
            )
            return
        self._tile = (key, index)
        self._navigation.centre_on(viewport, *tiles[index].centre)
        self._bench.window.notify(f"Tile {index + 1} of {len(tiles)}")

    def _screen_width(self, widget: Any) -> float:
        screen = widget.screen()
        stated = screen.physicalSize().width() or 500
        return float(str(self._bench.settings.value(f"screens/{screen.name()}", stated)))

    def _read_out(self, pointer: Pointer) -> None:
        image, text = pointer.document.image, ""
        if image and 0 <= pointer.x < image.shape[1] and 0 <= pointer.y < image.shape[0]:
            x, y = int(pointer.x), int(pointer.y)
            text = f"x {x}  y {y}  value {image.greyscale.modality[image.pixels[y, x]]:g}"
        self._readout.setText(text)


def _tiles(viewport: Viewport) -> list[Box]:
    """Boxes of the viewport's size over the breast; over everything if another breast follows."""
    assert viewport.document and viewport.document.image
    image = viewport.document.image
    seen = viewport.transform.inverted()[0].mapRect(QRectF(viewport.rect()))

    def starts(size: int, span: float) -> list[float]:
        count = 1 + max(0, math.ceil((size - span) / (span * (1 - _TILE_OVERLAP))))
        return [(size - span) * (i / (count - 1) if count > 1 else 0.5) for i in range(count)]

    tiles = []
    for number, y in enumerate(starts(image.shape[0], seen.height())):
        line = [
            Box(x, y, x + seen.width(), y + seen.height())
            for x in starts(image.shape[1], seen.width())
        ]
        tiles += line[::-1] if number % 2 else line
    if len(viewport.canvas.filled()) > 1 and viewport.canvas.navigation.linked:
        return tiles
    return [tile for tile in tiles if image.tissue(tile, (64, 64)).any()] or tiles
