"""The main window: it lays the parts out, and knows nothing of what they do."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from mammoviewer.gui.canvas.stage import Stage
from mammoviewer.gui.commands import Commands
from mammoviewer.gui.jobs import Jobs
from mammoviewer.gui.shell.banner import Banner
from mammoviewer.gui.shell.job_status import JobStatus
from mammoviewer.gui.shell.menus import Menus
from mammoviewer.gui.shell.panels import Panels
from mammoviewer.gui.widgets import column, label, row

_NOTICE = "For research and teaching. Not a certified medical device."
_TYPING_PAUSE_SECONDS = 0.8


class Window(QMainWindow):
    dropped = Signal(object)
    closed = Signal()

    def __init__(self, stage: Stage, commands: Commands, jobs: Jobs) -> None:
        super().__init__()
        self._commands = commands
        self._typing_until = 0.0
        self._typing_for_last_case = False
        self.close_guards: list[Callable[[], bool]] = []
        """Each may return False to keep the window open."""
        self.menus = Menus(self, commands)
        self._notice = label(_NOTICE, "muted", wrap=False)
        self._notice.setStyleSheet("font-size: 11px; padding: 4px 6px")
        self.menuBar().setCornerWidget(self._notice)
        self.banner = Banner()
        self.panels = Panels()
        self.sidebar = QStackedWidget()
        """On the left; holds the case list."""
        self.centre = QStackedWidget()
        """The stage, and what stands in for it while no image is open."""
        self.centre.addWidget(stage)
        self.above_stage = column(self.banner, self.centre)
        """A layout into which bars can be inserted, at index 1."""
        self.above_stage.setStretchFactor(self.centre, 1)
        middle = QWidget()
        middle.setLayout(self.above_stage)

        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        for part in (self.sidebar, middle, self.panels):
            self.splitter.addWidget(part)
        self.splitter.setStretchFactor(1, 1)
        self.sidebar.setMinimumWidth(200)
        self.panels.setMinimumWidth(310)
        self.splitter.setSizes([230, 800, 310])
        whole = QWidget()
        whole.setLayout(outer := row(self.splitter, self.panels.rail))
        for layout in (outer, self.above_stage):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self.setCentralWidget(whole)

        self.hint = label(role="muted", wrap=False)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.hint.setIndent(6)
        self.job_status = JobStatus(jobs)
        self.statusBar().addWidget(self.hint, 1)
        self.statusBar().addPermanentWidget(self.job_status)
        self.statusBar().setSizeGripEnabled(False)
        self.job_status.hide()
        self.setAcceptDrops(True)
        self.resize(1360, 740)
        # Otherwise the first text field takes the focus, and with it every one-letter key.
        self.centre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.centre.setFocus()

    def leave_case(self) -> None:
        """Nothing that was open for one patient may take keys meant for the next."""
        self.banner.leave_case()
        self.statusBar().clearMessage()
        self._typing_for_last_case = time.monotonic() < self._typing_until
        while (popup := QApplication.activePopupWidget()) and popup.close():
            pass
        self.centre.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            if self._belongs_to_focus(event) or self._continues_typing(event):
                event.accept()
                return True
        elif event.type() == QEvent.Type.WindowDeactivate:
            self._commands.release()
        return super().event(event)

    def _continues_typing(self, event: QKeyEvent) -> bool:
        """The rest of a sentence that a change of case has cut off is no row of commands."""
        self._typing_for_last_case &= time.monotonic() < self._typing_until
        if self._typing_for_last_case and _is_text(event):
            self._typing_until = time.monotonic() + _TYPING_PAUSE_SECONDS
            return True
        return False

    def _belongs_to_focus(self, event: QKeyEvent) -> bool:
        """Keys that are commands, but that the focused control needs first."""
        focus, key = self.focusWidget(), event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            editable = isinstance(focus, QComboBox) and focus.isEditable()
            return editable or isinstance(focus, QLineEdit | QAbstractSpinBox)
        if key == Qt.Key.Key_Space:
            return (
                isinstance(focus, QAbstractButton | QAbstractItemView)
                and not self.centre.underMouse()
            )
        return False

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt also calls this when the focused widget is hidden or disabled."""
        focus = self.focusWidget()
        if focus is None or (focus.isVisible() and focus.isEnabled()):
            return super().focusNextPrevChild(forward)
        self.centre.setFocus()
        return True

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        focus = self.focusWidget()
        in_field = isinstance(focus, QLineEdit | QPlainTextEdit) and self.panels.isAncestorOf(focus)
        if in_field and _is_text(event):
            self._typing_until = time.monotonic() + _TYPING_PAUSE_SECONDS
        if not event.isAutoRepeat():
            self._commands.release(event.key())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.dropped.emit([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        # A field stores what was typed in it when it loses the focus.
        if focus := self.focusWidget():
            focus.clearFocus()
        if all(guard() for guard in self.close_guards):
            self.closed.emit()
        else:
            event.ignore()


def _is_text(event: QKeyEvent) -> bool:
    commanding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
    return (event.key() < Qt.Key.Key_Escape or entering) and not event.modifiers() & commanding
