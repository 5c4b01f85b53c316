"""The side panels, one shown at a time, and the rail that chooses among them."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from mammoviewer.gui.widgets import theme


class SidePanels(QStackedWidget):
    """The stack of panels. `rail` holds a button for each."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current = ""
        self.rail = QWidget()
        self.rail.setObjectName("rail")
        self.rail.setStyleSheet(
            f"#rail {{ background: {theme.BACKGROUND}; }} QToolButton {{ font-size: 11px; }}"
        )
        self.rail.setFixedWidth(68)
        self._rail = QVBoxLayout(self.rail)
        self._rail.setContentsMargins(2, 4, 2, 4)
        self._rail.setSpacing(2)
        self._rail.addStretch(1)
        self._entries: dict[str, tuple[int, QToolButton, QScrollArea]] = {}
        self._elsewhere: set[str] = set()

    def __getitem__(self, name: str) -> QWidget:
        widget = self._entries[name][2].widget()
        assert widget
        return widget

    def add(self, name: str, title: str, icon: str, widget: QWidget, order: int) -> None:
        """`title` is one short word. The widget must fit a width of 290 pixels; it may scroll."""
        tab = QToolButton()
        tab.setText(title)
        tab.setCheckable(True)
        tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tab.setIcon(theme.icon(icon))
        tab.setIconSize(QSize(20, 20))
        tab.setFixedWidth(64)
        tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tab.clicked.connect(lambda: self.choose("" if self.current == name else name))
        area = QScrollArea(widgetResizable=True)
        area.setWidget(widget)
        self._rail.insertWidget(sum(other <= order for other, _, _ in self._entries.values()), tab)
        self._entries[name] = (order, tab, area)
        self.addWidget(area)
        if name == self.current:
            self.choose(name)
        self._show_tabs()

    def hide_tabs(self, names: set[str]) -> None:
        """These panels have a button on the rail only while they are open."""
        self._elsewhere = names
        self._show_tabs()

    def fall_back(self, name: str) -> None:
        """Show this panel if the chosen one does not exist. Call it once all have been added."""
        if self.current and self.current not in self._entries:
            self.choose(name)

    def choose(self, name: str) -> None:
        """Show a panel, or with an empty name give the room to the images."""
        self.current = name
        for other, (_, tab, area) in self._entries.items():
            tab.setChecked(other == name)
            if other == name:
                self.setCurrentWidget(area)
        self.setVisible(bool(name))
        self._show_tabs()
        self.changed.emit()

    def _show_tabs(self) -> None:
        for name, (_, tab, _) in self._entries.items():
            tab.setVisible(name == self.current or name not in self._elsewhere)
