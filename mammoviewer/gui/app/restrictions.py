"""Controls that follow the session's Visibility, so that their panels need not ask."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.state.session import Session


class Restriction(QObject):
    """Calls `apply(allowed)` whenever the content is hidden or shown, while the widget lives."""

    def __init__(
        self, session: Session, widget: QWidget, content: Content, apply: Callable[[bool], object]
    ) -> None:
        super().__init__(widget)
        self._session, self._content, self._apply = session, content, apply
        self._allowed = True
        session.visibility_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if (allowed := self._session.visibility.allows(self._content)) != self._allowed:
            self._allowed = allowed
            self._apply(allowed)


def hide_unless(session: Session, content: Content, *widgets: QWidget) -> None:
    """For widgets that nothing else shows or hides."""
    for widget in widgets:
        Restriction(session, widget, content, widget.setVisible)


def disable_unless(session: Session, content: Content, *widgets: QWidget) -> None:
    """For widgets that nothing else enables or disables."""
    for widget in widgets:
        Restriction(session, widget, content, widget.setEnabled)


def mask_free_text(session: Session, field: QLineEdit) -> None:
    """A field that may name a patient still takes typing in presentation mode, but shows dots."""
    modes = {True: QLineEdit.EchoMode.Normal, False: QLineEdit.EchoMode.Password}
    Restriction(session, field, Content.IDENTITY, lambda shown: field.setEchoMode(modes[shown]))
