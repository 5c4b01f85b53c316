"""Percent dense area: a panel with a threshold, and an overlay while the panel is open."""

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.density.areas import DenseAreas
from mammoviewer.gui.panels.density.overlay import DenseOverlay
from mammoviewer.gui.panels.density.panel import DensityPanel
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session

_NAME = "density"


def install(
    session: Session, editor: Editor, commands: Commands, window: MainWindow, canvas: ViewportGrid
) -> object:
    panels, before = window.panels, ""

    def show(shown: bool) -> None:
        nonlocal before
        if shown:
            before = panels.current
            canvas.show_marks(True)
        panels.choose(_NAME if shown else before)

    def follow() -> None:
        action.setChecked(panels.current == _NAME)
        areas.measure(panels.current == _NAME)

    areas = DenseAreas(session, editor.landmarks)
    panel = DensityPanel(session, commands, canvas, areas)
    window.add_panel(_NAME, "Density", "texture-box", panel, 40)
    add = commands.section("Preview", 800)
    action = add("density.area", "Dense area", show, "Shift+W", checked=False)
    panels.changed.connect(follow)
    follow()
    return DenseOverlay(canvas, areas)
