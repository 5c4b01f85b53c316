"""The interface of a tool, which decides what the left mouse button does."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document


@dataclass(frozen=True)
class Pointer:
    """The mouse over an image, with the modifier keys."""

    viewport: Viewport
    document: Document
    position: QPointF
    """In the viewport."""
    x: float
    y: float
    """In stored pixels; they may lie outside the image."""
    shift: bool = False
    control: bool = False
    activates: bool = False
    """This press makes its view the active one, whose selection did not show until now."""

    @property
    def point(self) -> tuple[float, float]:
        """The nearest point inside the image."""
        rows, columns = self.document.record.header.shape
        return min(max(self.x, 0), columns), min(max(self.y, 0), rows)

    @property
    def reach(self) -> float:
        """How near, in stored pixels, the pointer must be to pick something."""
        return 7 / self.viewport.scale


class Tool:
    """A tool that does nothing, to be subclassed. It is called only on viewports with an image."""

    name = ""
    title = ""
    icon = ""
    key = ""
    hint = ""
    """Shown in the status bar."""
    cursor = Qt.CursorShape.CrossCursor

    def press(self, pointer: Pointer) -> bool:
        """Return False to leave the drag to window and level."""
        return False

    def drag(self, pointer: Pointer) -> None:
        """The pointer moved after a press."""

    def release(self, pointer: Pointer) -> None:
        """The button went up after a press."""

    def click(self, pointer: Pointer) -> None:
        """A press that the tool had declined ended where it began."""

    def hover(self, pointer: Pointer) -> None:
        """The pointer moved with no button down."""

    def double_click(self, pointer: Pointer) -> bool:
        """Return False to let it switch between one view and the hanging."""
        return self.press(pointer)

    def accept(self) -> bool:
        """Enter was pressed. Return whether it finished something."""
        return False

    def step_back(self) -> bool:
        """Undo was asked for. Return whether that took back a step of unfinished work."""
        return False

    @property
    def busy(self) -> bool:
        """There is unfinished work."""
        return False

    def cancel(self) -> bool:
        """Esc, or another tool or image was chosen. Return whether something was dropped."""
        return False

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        """Draw work in progress; called for the viewport under the pointer and the active one."""
