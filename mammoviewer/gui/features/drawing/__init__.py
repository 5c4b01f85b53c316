"""Drawing and correcting findings: the tools, undo, and the list of findings."""

from mammoviewer.findings.reading import Edit
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.canvas.tool import Tool
from mammoviewer.gui.features.drawing.brush import Brush, BrushSize, Eraser
from mammoviewer.gui.features.drawing.layer import paint_findings
from mammoviewer.gui.features.drawing.panel import FindingsPanel
from mammoviewer.gui.features.drawing.select import Select
from mammoviewer.gui.features.drawing.shapes import (
    BoxTool,
    EllipseTool,
    Freehand,
    PointTool,
    PolygonTool,
    Redraw,
)


def install(bench: Bench) -> None:
    stage, add = bench.stage, bench.commands.add
    stage.default_tool = Select(bench)
    stage.use_tool()
    size = BrushSize(stage)
    tools: list[Tool] = [
        stage.default_tool,
        *(kind(bench) for kind in (BoxTool, EllipseTool, PolygonTool, Freehand, PointTool)),
    ]
    tools += [Brush(bench, size), Eraser(bench, size), Redraw(bench)]
    for order, tool in enumerate(tools):
        bench.add_tool(tool, order=order)
    add("brush.smaller", "Smaller brush", size.shrink, menu="Draw", order=200, key="[")
    add("brush.larger", "Larger brush", size.grow, menu="Draw", order=201, key="]")
    stage.add_layer(paint_findings)
    stage.tool_changed.connect(lambda: bench.window.hint.setText(stage.tool.hint))
    bench.window.hint.setText(stage.tool.hint)
    editing = bench.parts["editing"] = Editing(bench)
    bench.add_panel("findings", "Findings", "vector-polygon", FindingsPanel(bench), 10)

    session = bench.session
    bench.editor.history_changed.connect(bench.commands.refresh)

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
        enabled=lambda: session.active and (bench.editor.last_step() or stage.tool.busy),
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
    def __init__(self, bench: Bench) -> None:
        self._bench, self._session = bench, bench.session

    def undo(self) -> None:
        stage = self._bench.stage
        if stage.tool.step_back():
            stage.redraw()
        elif self._session.active and not stage.gestures.abandon():
            self._bench.editor.undo(self._session.active)
            if step := self._bench.editor.last_step(undone=True):
                self._bench.notify(f"Undone: {step.action}")  # Its field may be out of sight.

    def redo(self) -> None:
        self._bench.stage.gestures.abandon()
        if self._session.active:
            self._bench.editor.redo(self._session.active)

    def accept(self) -> None:
        any(handle() for handle in (self._bench.stage.tool.accept, *self._bench.accepts))

    def cancel(self) -> None:
        stage = self._bench.stage
        if any(handle() for handle in (stage.gestures.abandon, *self._bench.cancels)):
            return
        if stage.tool is not stage.default_tool:
            stage.use_tool()
        elif self._session.active:
            self._session.select(self._session.active, None)

    def delete(self) -> None:
        document = self._session.active
        if document and document.selected and not self._bench.stage.gestures.abandon():
            self._bench.editor.apply(
                document, Edit("Delete finding", remove=(document.selected.id,))
            )

    def select_next(self) -> None:
        document = self._session.active
        if document and (ids := [finding.id for finding in document.reading.findings]):
            self._bench.stage.gestures.abandon()
            place = ids.index(document.selected_id) + 1 if document.selected_id in ids else 0
            self._bench.browser.reveal(ids[place % len(ids)])

    def toggle_clear(self) -> None:
        if document := self._session.active:
            clear = not document.reading.summary.clear
            self._bench.editor.summarise(
                document, "Mark clear" if clear else "Mark unread", clear=clear
            )
