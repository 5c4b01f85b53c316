"""Drawing and correcting findings: the tools, undo, and the list of findings."""

from mammoviewer.domain.reading import Edit
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.tool import Tool
from mammoviewer.gui.panels.drawing.brush import Brush, BrushSize, Eraser
from mammoviewer.gui.panels.drawing.layer import paint_findings
from mammoviewer.gui.panels.drawing.panel import FindingsPanel
from mammoviewer.gui.panels.drawing.select import Select
from mammoviewer.gui.panels.drawing.shapes import (
    BoxTool,
    EllipseTool,
    Freehand,
    PointTool,
    PolygonTool,
    Redraw,
)


def install(bench: Application) -> None:
    canvas, add = bench.canvas, bench.commands.add
    canvas.default_tool = Select(bench)
    canvas.use_tool()
    size = BrushSize(canvas)
    tools: list[Tool] = [
        canvas.default_tool,
        *(kind(bench) for kind in (BoxTool, EllipseTool, PolygonTool, Freehand, PointTool)),
    ]
    tools += [Brush(bench, size), Eraser(bench, size), Redraw(bench)]
    for order, tool in enumerate(tools):
        bench.window.add_tool(tool, order=order)
    add("brush.smaller", "Smaller brush", size.shrink, menu="Draw", order=200, key="[")
    add("brush.larger", "Larger brush", size.grow, menu="Draw", order=201, key="]")
    canvas.add_layer(paint_findings)
    canvas.tool_changed.connect(lambda: bench.window.hint.setText(canvas.tool.hint))
    bench.window.hint.setText(canvas.tool.hint)
    editing = bench.parts["editing"] = Editing(bench)
    bench.window.add_panel("findings", "Findings", "vector-polygon", FindingsPanel(bench), 10)

    session = bench.session

    def selected() -> object:
        return session.active and session.active.selected

    add(
        "edit.undo",
        "Undo",
        editing.undo,
        menu="Edit",
        order=0,
        key="Ctrl+Z",
        icon="undo",
        toolbar=True,
        enabled=lambda: session.active and (bench.editor.last_step() or canvas.tool.busy),
    )
    add(
        "edit.redo",
        "Redo",
        editing.redo,
        menu="Edit",
        order=1,
        key=("Ctrl+Shift+Z", "Ctrl+Y"),
        icon="redo",
        toolbar=True,
        enabled=lambda: session.active and bench.editor.last_step(undone=True),
    )
    add("edit.accept", "Accept", editing.accept, menu="Edit", order=100, key=("Return", "Enter"))
    add("edit.cancel", "Reject or deselect", editing.cancel, menu="Edit", order=101, key="Esc")
    add(
        "edit.delete",
        "Delete finding",
        editing.delete,
        menu="Edit",
        order=200,
        key=("Del", "Backspace"),
        icon="delete-outline",
        enabled=selected,
    )
    add(
        "edit.next",
        "Select next finding",
        editing.select_next,
        menu="Edit",
        order=201,
        key="/",
        enabled=lambda: session.active and session.active.reading.findings,
    )
    add(
        "edit.clear",
        "Mark as read, with no findings",
        editing.toggle_clear,
        menu="Edit",
        order=202,
        key="Ctrl+0",
        enabled=lambda: session.active and not session.active.reading.findings,
    )


class Editing:
    def __init__(self, bench: Application) -> None:
        self._bench, self._session = bench, bench.session

    def undo(self) -> None:
        canvas = self._bench.canvas
        if canvas.tool.step_back():
            canvas.redraw()
        elif self._session.active and not canvas.gestures.abandon():
            self._bench.editor.undo(self._session.active)
            if step := self._bench.editor.last_step(undone=True):
                self._bench.window.notify(
                    f"Undone: {step.action}"
                )  # Its field may be out of sight.

    def redo(self) -> None:
        self._bench.canvas.gestures.abandon()
        if self._session.active:
            self._bench.editor.redo(self._session.active)

    def accept(self) -> None:
        any(handle() for handle in (self._bench.canvas.tool.accept, *self._bench.canvas.accepts))

    def cancel(self) -> None:
        canvas = self._bench.canvas
        if any(handle() for handle in (canvas.gestures.abandon, *self._bench.canvas.cancels)):
            return
        if canvas.tool is not canvas.default_tool:
            canvas.use_tool()
        elif self._session.active:
            self._session.select(self._session.active, None)

    def delete(self) -> None:
        document = self._session.active
        if document and document.selected and not self._bench.canvas.gestures.abandon():
            self._bench.editor.apply(
                document, Edit("Delete finding", remove=(document.selected.id,))
            )

    def select_next(self) -> None:
        document = self._session.active
        if document and (ids := [finding.id for finding in document.reading.findings]):
            self._bench.canvas.gestures.abandon()
            place = ids.index(document.selected_id) + 1 if document.selected_id in ids else 0
            self._bench.navigator.reveal(ids[place % len(ids)])

    def toggle_clear(self) -> None:
        if document := self._session.active:
            clear = not document.reading.summary.clear
            self._bench.editor.summarise(
                document, "Mark clear" if clear else "Mark unread", clear=clear
            )
