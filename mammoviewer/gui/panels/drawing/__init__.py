"""Drawing and correcting findings: the tools, the Edit menu, and the list of findings."""

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.drawing import shapes
from mammoviewer.gui.panels.drawing.brush import Brush, BrushSize, Eraser
from mammoviewer.gui.panels.drawing.edit_menu import EditCommands
from mammoviewer.gui.panels.drawing.layer import paint_findings
from mammoviewer.gui.panels.drawing.panel import FindingsPanel
from mammoviewer.gui.panels.drawing.select import SelectTool
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.words import with_native_keys

_BRUSH_STEP = 1.25


def install(
    session: Session,
    editor: Editor,
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    navigator: StudyNavigator,
    lesions: LesionEditor,
) -> object:
    arguments, size = (canvas, editor, window.notify), BrushSize(canvas)
    canvas.default_tool = SelectTool(*arguments)
    canvas.tool_changed.connect(lambda: window.hint.setText(with_native_keys(canvas.tool.hint)))
    canvas.use_tool()
    tools = [
        canvas.default_tool,
        shapes.BoxTool(*arguments),
        shapes.EllipseTool(*arguments),
        shapes.PolygonTool(*arguments),
        shapes.Freehand(*arguments),
        shapes.PointTool(*arguments),
        Brush(*arguments, size),
        Eraser(*arguments, size),
        shapes.Redraw(*arguments),
    ]
    for order, tool in enumerate(tools):
        window.add_tool(tool, order=order)
    add = commands.section("Draw", 200)
    add("brush.smaller", "Smaller brush", lambda: size.scale(1 / _BRUSH_STEP), "[")
    add("brush.larger", "Larger brush", lambda: size.scale(_BRUSH_STEP), "]")
    canvas.add_layer(
        lambda painter, viewport: paint_findings(painter, viewport, lesions, session.scheme)
    )
    session.reading_changed.connect(canvas.redraw)  # Other views' numbers may change.
    session.scheme_changed.connect(canvas.redraw)
    edit_commands = EditCommands(commands, canvas, editor, navigator, window)
    panel = FindingsPanel(session, editor, commands, navigator, lesions)
    window.add_panel("findings", "Findings", "vector-polygon", panel, 10)
    return edit_commands
