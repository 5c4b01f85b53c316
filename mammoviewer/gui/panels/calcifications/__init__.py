"""The view that makes particles stand out, and the tool that outlines a cluster."""

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.calcifications.cluster_tool import ClusterTool
from mammoviewer.gui.panels.calcifications.particle_view import ParticleView
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService


def install(
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    editor: Editor,
    predictions: PredictionService,
) -> ParticleView:
    window.add_tool(ClusterTool(editor, canvas, window, predictions), order=51)
    return ParticleView(commands, canvas)
