"""The commands for window and level, the View menu's switches, and the pixel readout."""

import sys

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QLabel

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.tool import Pointer
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.widgets.controls import label, menu_text

_PRESET_KEYS = 9
_MOST_PRESETS = 24


def add_window_commands(commands: Commands, canvas: ViewportGrid) -> None:
    session, adjust = canvas.session, canvas.navigation.adjust

    def invert(viewport: Viewport) -> None:
        assert viewport.document
        adjust(viewport, inverted=not viewport.document.look.inverted)

    def use_preset(viewport: Viewport, index: int | None) -> None:
        adjust(viewport, preset=index, shift=0, stretch=0)

    def name_presets() -> None:
        image = session.active.image if session.active else None
        presets = image.greyscale.offered if image else ()
        for index, action in enumerate(actions):
            action.setVisible(index < len(presets))
            if index < len(presets):
                voi, _, saved = presets[index]
                own = session.visibility.text(saved.name if saved else "")
                action.setText(menu_text(voi.name + (own and f": {own}")))

    add = commands.section("View", 200, enabled=lambda: session.loaded)
    add("view.invert", "Invert", canvas.on_active(invert), "I", toolbar="invert-colors")
    reset = canvas.on_active(use_preset, None)
    add("view.reset", "Reset window and level", reset, "0", toolbar="contrast-box")

    add = commands.section("View/Window preset", 202, enabled=lambda: session.loaded)
    actions = []
    for number in range(1, _MOST_PRESETS + 1):
        run = canvas.on_active(use_preset, number - 1)
        key = str(number) if number <= _PRESET_KEYS else ()
        actions.append(add(f"view.preset{number}", f"Preset {number}", run, key))
    session.active_changed.connect(name_presets)
    session.visibility_changed.connect(name_presets)
    name_presets()


def add_switches(
    commands: Commands, canvas: ViewportGrid, window: MainWindow, settings: QSettings
) -> None:
    def hide_marks(hide: bool) -> None:
        canvas.show_marks(not hide)

    def link(linked: bool) -> None:
        canvas.navigation.linked = linked
        settings.setValue("view/linked", linked)

    def toggle_full_screen() -> None:
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    add = commands.section("View", 300)
    marks = add(
        "view.marks", "Hide all marks", hide_marks, "H", toolbar="eye-off-outline", checked=False
    )
    canvas.marks_toggled.connect(lambda shown: marks.setChecked(not shown))
    canvas.badges.append(lambda _: "" if canvas.marks_shown else "MARKS HIDDEN")

    linked = canvas.navigation.linked = bool(settings.value("view/linked", True, bool))
    commands.section("View", 310)("view.linked", "Link zoom, pan and window", link, checked=linked)
    add, sidebar = commands.section("View/Panels", 700), window.sidebar
    add("view.cases", "Case list", sidebar.setVisible, "F9", checked=not sidebar.isHidden())
    key = "Ctrl+Meta+F" if sys.platform == "darwin" else "F11"  # There F11 shows the desktop.
    commands.section("View", 799)("view.full", "Full screen", toggle_full_screen, key)


def pixel_readout(canvas: ViewportGrid) -> QLabel:
    """A label that shows the place and the value of the pixel under the pointer."""

    def follow(pointer: Pointer) -> None:
        image, text = pointer.document.image, ""
        if image and 0 <= pointer.x < image.shape[1] and 0 <= pointer.y < image.shape[0]:
            x, y = int(pointer.x), int(pointer.y)
            text = f"x {x}  y {y}  value {image.greyscale.modality[image.pixels[y, x]]:g}"
        readout.setText(text)

    readout = label(role="muted", wrap=False)
    readout.setContentsMargins(0, 0, 8, 0)
    canvas.pointer_moved.connect(follow)
    return readout
