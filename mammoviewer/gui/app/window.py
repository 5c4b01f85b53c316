"""The main window."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, Qt, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.banner import Banner
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.job_status import JobStatus
from mammoviewer.gui.app.menus import Menus
from mammoviewer.gui.app.side_panels import SidePanels
from mammoviewer.gui.app.workspaces import Workspaces
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.tool import Tool
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import column, label, row

_NOTICE = "For research and teaching. Not a certified medical device."
_TYPING_PAUSE_SECONDS = 0.8
_NOTICE_MS = 6000


class MainWindow(QMainWindow):
    """Holds the case list, the viewports, the panels, the banner and the status bar."""

    dropped = Signal(object)
    closed = Signal()
    unbound_key = Signal()
    """A key that no command has is about to be looked up."""

    def __init__(
        self, session: Session, canvas: ViewportGrid, commands: Commands, settings: QSettings
    ) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        self._commands, self._settings = commands, settings
        self._tools = QActionGroup(self)
        self._hidden, self._sidebar_before_quiz = Content.NONE, True
        self._typing_until = 0.0
        self._typing_for_last_case = False
        self.close_guards: list[Callable[[], bool]] = []
        """Each may return False to keep the window open."""
        self.menus = Menus(self, commands)
        self._notice = label(_NOTICE, "muted", wrap=False)
        self._notice.setStyleSheet("font-size: 11px; padding: 4px 6px")
        if self.menuBar().isNativeMenuBar():  # It shows no widget of ours.
            self.statusBar().addPermanentWidget(self._notice)
        else:
            self.menuBar().setCornerWidget(self._notice)
        self.banner = Banner()
        self.panels = SidePanels()
        self.sidebar = QStackedWidget()
        """On the left; holds the case list."""
        self.centre = QStackedWidget()
        """The viewports, and the welcome page that replaces them while no image is open."""
        self.centre.addWidget(canvas)
        self.above_canvas = column(self.banner, self.centre)
        """A layout into which bars can be inserted, at index 1."""
        self.above_canvas.setStretchFactor(self.centre, 1)
        middle = QWidget()
        middle.setLayout(self.above_canvas)

        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        for part in (self.sidebar, middle, self.panels):
            self.splitter.addWidget(part)
        self.splitter.setStretchFactor(1, 1)
        self.sidebar.setMinimumWidth(200)
        self.panels.setMinimumWidth(310)
        self.splitter.setSizes([230, 800, 310])
        whole = QWidget()
        whole.setLayout(outer := row(self.splitter, self.panels.rail))
        for layout in (outer, self.above_canvas):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self.setCentralWidget(whole)

        self.hint = label(role="muted", wrap=False)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.hint.setIndent(6)
        self.job_status = JobStatus(session)
        self.statusBar().addWidget(self.hint, 1)
        self.statusBar().addPermanentWidget(self.job_status)
        self.statusBar().setSizeGripEnabled(False)
        self.job_status.hide()
        self.setAcceptDrops(True)
        self.resize(1360, 740)
        # Otherwise the first text field takes the focus, and with it every one-letter key.
        self.centre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.centre.setFocus()
        self._restore_layout()
        self.workspaces = Workspaces(self, session, commands, self.menus, self.panels, settings)
        session.jobs.failed.connect(lambda text: self.warn(text, f"job:{text}"))
        session.project_changed.connect(self.banner.leave_project)
        session.visibility_changed.connect(self._follow_visibility)

    def notify(self, text: str) -> None:
        """A passing line in the status bar. Keep file and patient names out of it."""
        self.statusBar().showMessage(text, _NOTICE_MS)

    def warn(
        self, text: str, key: str = "", actions: Mapping[str, Callable[[], object]] | None = None
    ) -> None:
        """A message in the banner, until it is dismissed or, by its key, its study is left."""
        self.banner.warn(text, key, actions)

    def add_panel(self, name: str, title: str, icon: str, widget: QWidget, order: int) -> None:
        self.panels.add(name, title, icon, widget, order)
        add = self._commands.section("View/Panels", 700 + min(order, 99))
        add(f"panel.{name}", f"{title} panel", lambda: self.panels.choose(name))

    def add_tool(self, tool: Tool, *, menu: str = "Draw", order: int = 100) -> None:
        canvas = self._canvas
        action = self._commands.section(menu, order)(
            f"tool.{tool.name}",
            tool.title,
            lambda _: canvas.use_tool(tool),
            tool.key,
            toolbar=tool.icon,
            checked=canvas.tool is tool,
        )
        self._tools.addAction(action)

        def follow() -> None:
            if canvas.tool is tool:
                action.setChecked(True)
                self.workspaces.fill_toolbar()
            else:
                action.setChecked(False)

        canvas.tool_changed.connect(follow)

    def show_dialog(self, dialog: QDialog) -> None:
        """Show a dialog without blocking. It is deleted when closed.

        Every dialog closes when a mode hides more, unless its property `follows_visibility` says
        that it fills itself anew.
        """
        dialog.setParent(self, dialog.windowFlags())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def store_layout(self) -> None:
        """Close the dialogs, and remember the window's size and panels."""
        for dialog in self.findChildren(QDialog):
            dialog.close()
        settings = self._settings
        settings.setValue("layout/window", self.saveGeometry())
        settings.setValue("layout/parts", self.splitter.saveState())
        self.workspaces.store()
        settings.setValue("layout/cases", not self.sidebar.isHidden())
        settings.sync()

    def _restore_layout(self) -> None:
        settings = self._settings
        if isinstance(geometry := settings.value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        if isinstance(parts := settings.value("layout/parts"), QByteArray):
            self.splitter.restoreState(parts)
        self.sidebar.setVisible(bool(settings.value("layout/cases", True, bool)))

    def _follow_visibility(self) -> None:
        """What was filled before now may show what has just been hidden."""
        before, self._hidden = self._hidden, self._session.visibility.hidden
        if self._hidden & ~before:
            self.statusBar().clearMessage()
            for dialog in self.findChildren(QDialog):
                if not dialog.property("follows_visibility"):
                    dialog.close()
        self.banner.conceal(Content.IDENTITY in self._hidden)
        if Content.PROJECT in self._hidden ^ before:
            in_quiz, shown = Content.PROJECT in self._hidden, not self.sidebar.isHidden()
            self.banner.leave_study()
            self.sidebar.setEnabled(not in_quiz)
            self.sidebar.setVisible(not in_quiz and self._sidebar_before_quiz)
            self._sidebar_before_quiz = shown

    def leave_study(self) -> None:
        """Close messages and pop-ups, so that none takes keys meant for the next patient."""
        self.banner.leave_study()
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
            if not self._commands.has_key(event):
                self.unbound_key.emit()
        elif event.type() == QEvent.Type.WindowDeactivate:
            self._commands.release()
        return super().event(event)

    def _continues_typing(self, event: QKeyEvent) -> bool:
        """Whether a key ends a sentence that a change of study cut off, and so is no command."""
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
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home):
            return isinstance(focus, QAbstractSlider | QTabBar)
        if key == Qt.Key.Key_Space:
            return (
                isinstance(focus, QAbstractButton | QAbstractItemView)
                and not self.centre.underMouse()
            )
        return False

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Give the keys to the image when the focused widget is hidden or disabled."""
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
