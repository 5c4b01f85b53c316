"""What the drawing tools share: a gesture's draft, and storing its result."""

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.reading import Edit
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.state.document import Document


class DrawingTool(Tool):
    def __init__(self, bench: Application) -> None:
        self.bench = bench
        self.document: Document | None = None
        """Set while a gesture is in progress."""
        self.target: Finding | None = None
        """The finding that the gesture changes; None if it makes one."""

    def begin(self, pointer: Pointer, target: Finding | None) -> None:
        self.document, self.target = pointer.document, target
        self.bench.session.select(pointer.document, target.id if target else None)
        if not self.bench.canvas.marks_shown:
            self.bench.commands["view.marks"].trigger()

    def show(self, outline: Outline | None) -> None:
        if self.document:
            self.bench.session.set_draft(self.document, outline)

    def finish(self, outline: Outline | None, action: str) -> None:
        """With no outline, a changed finding is deleted and a new one is not made."""
        document, target, editor = self.document, self.target, self.bench.editor
        self.document = self.target = None
        if document is None:
            return
        if target and outline:
            editor.change(document, target, action, outline=outline)
        elif target:
            editor.apply(document, Edit(action, remove=(target.id,)))
        elif outline:
            editor.add(document, Finding(outline, method=self.name), action)
        else:
            self.bench.session.set_draft(document, None)

    @property
    def busy(self) -> bool:
        return self.document is not None

    def cancel(self) -> bool:
        busy = self.busy
        self.show(None)
        self.document = self.target = None
        return busy


def selected_area(document: Document) -> Finding | None:
    """The selected finding, if it has an area on the shown frame."""
    outline = document.roi
    return document.selected if outline and outline.shape is not Shape.POINT else None
