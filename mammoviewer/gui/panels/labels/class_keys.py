"""A class's key gives that class to the selected finding, or else to those drawn next."""

from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QKeySequence, QShortcut

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.domain.wording import sentence_case
from mammoviewer.gui.app.commands import MENUS, Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.session import Session


def key_owner(commands: Commands, key: str) -> str:
    """The title of the command or the menu that has this key, if any."""
    wanted = QKeySequence(key)
    owners = [c.action.text() for c in commands if wanted in c.action.shortcuts()]
    owners += [f"{menu} menu" for menu in MENUS if wanted == QKeySequence(f"Alt+{menu[0]}")]
    return owners[0] if key and owners else ""


class ClassKeys(QObject):
    """The shortcuts of the open project's classes. A command keeps a key that both have."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        window: MainWindow,
        canvas: ViewportGrid,
        lesions: LesionEditor,
    ) -> None:
        super().__init__(session)
        self._session, self._commands, self._window = session, commands, window
        self._canvas, self._lesions = canvas, lesions
        self._shortcuts: list[QShortcut] = []
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._bind)
        commands.keys_changed.connect(self._later.start)
        session.scheme_changed.connect(self._bind)
        canvas.badges.append(self._badge)
        self._bind()

    def _bind(self) -> None:
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self._shortcuts = []
        for each in self._session.scheme.classes:
            if each.key and not key_owner(self._commands, each.key):
                shortcut = QShortcut(QKeySequence(each.key), self._window)
                shortcut.setAutoRepeat(False)
                shortcut.activated.connect(partial(self._use, each))
                self._shortcuts.append(shortcut)

    def _use(self, own: LabelClass) -> None:
        session, document = self._session, self._session.active
        if document and document.selected and not self._canvas.tool.busy:
            self._lesions.set_class(document, document.selected, own)
        else:
            session.draw_as(Kind.UNSPECIFIED if session.drawn_class == own else own.name)

    def _badge(self, viewport: Viewport) -> str:
        own = self._session.drawn_class
        chosen = viewport.is_active and own.name != Kind.UNSPECIFIED
        return f"DRAWING: {sentence_case(own.name)}" if chosen else ""
