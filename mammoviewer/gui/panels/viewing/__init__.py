"""Viewing images: hangings, zoom, window, magnifier, corner text and measuring."""

from PySide6.QtCore import QSettings

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.viewing import correcting, display, hanging, measuring
from mammoviewer.gui.panels.viewing.corner_text import CornerText
from mammoviewer.gui.panels.viewing.magnifier import Magnifier
from mammoviewer.gui.panels.viewing.monitors import SecondWindow
from mammoviewer.gui.panels.viewing.view_bar import ViewBar
from mammoviewer.gui.panels.viewing.zooming import ZoomCommands
from mammoviewer.gui.state.session import Session


def install(
    session: Session,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    settings: QSettings,
) -> object:
    measurements = measuring.Measurements(canvas, navigator)
    hanging.add_commands(commands, navigator, window)
    display.add_window_commands(commands, canvas)
    display.add_switches(commands, canvas, window, settings)
    measuring.add_tools(commands, session, window, measurements)
    correcting.add_commands(commands, session, window, measurements)
    window.above_canvas.insertWidget(1, bar := ViewBar(session, navigator, commands))
    bar.refill()
    window.statusBar().addPermanentWidget(display.pixel_readout(canvas))
    corner_text = CornerText(commands, canvas, navigator, settings)
    return (
        ZoomCommands(commands, canvas, window, settings),
        Magnifier(commands, canvas),
        corner_text,
        SecondWindow(commands, canvas, window, settings),
    )
