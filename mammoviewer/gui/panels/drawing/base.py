"""What the drawing tools share: a gesture's draft, and storing its result."""

from collections.abc import Callable

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor


class DrawingTool(Tool):
    """A tool that shows a gesture as a draft, and stores it as one edit when it ends."""

    def __init__(self, canvas: ViewportGrid, editor: Editor, notify: Callable[[str], None]) -> None:
        self.canvas, self.session, self.editor = canvas, canvas.session, editor
        self.notify = notify
        self.document: Document | None = None
        """Set while a gesture is in progress."""
        self.target: Finding | None = None
        """The finding that the gesture changes; None if it makes one."""

    def begin(self, pointer: Pointer, target: Finding | None) -> None:
        self.document, self.target = pointer.document, target
        self.session.select(pointer.document, target.id if target else None)
        self.canvas.show_marks(True)

    def show(self, outline: Outline | None) -> None:
        if self.document:
            self.session.set_draft(self.document, outline)

    def finish(self, outline: Outline | None, action: str) -> None:
        """Store the gesture. With no outline, a changed finding is deleted and no new one made."""
        document, target, editor = self.document, self.target, self.editor
        self.document = self.target = None
        if document is None:
            return
        if target and outline:
            editor.change(document, target, action, outline=outline)
        elif target:
            editor.apply(document, Edit(action, remove=(target.id,)))
        elif outline:
            editor.add(document, self.session.as_drawn(Finding(outline, method=self.name)), action)
        else:
            self.session.set_draft(document, None)

    @property
    def busy(self) -> bool:
        return self.document is not None

    def cancel(self) -> bool:
        busy = self.busy
        self.show(None)
        self.document = self.target = None
        return busy
