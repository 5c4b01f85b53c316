"""Stepping through layouts and cases, and the bar from which any view of a study is reached."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolBar

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import label
from mammoviewer.reading.hanging import Layout
from mammoviewer.reading.titles import layout_title, view_titles


def add_commands(commands: Commands, navigator: StudyNavigator, window: MainWindow) -> None:
    def go(direction: int) -> None:
        if not navigator.next_study(direction):
            window.notify(f"This is the {'last' if direction > 0 else 'first'} case")

    def layouts() -> list[Layout]:
        return navigator.hanging.layouts() if navigator.hanging else []

    def offered(layout: Layout) -> bool:
        return layout in layouts()

    add = commands.section("View", 0)
    add("case.previous", "Previous case", partial(go, -1), "PgUp", toolbar="chevron-up")
    add("case.next", "Next case", partial(go, 1), "PgDown", toolbar="chevron-down")
    add = commands.section("View", 10, enabled=lambda: len(layouts()) > 1)
    add("hanging.next", "Next hanging", navigator.next_hanging, "N", toolbar="view-grid-outline")
    add("hanging.previous", "Previous hanging", partial(navigator.next_hanging, -1), "Shift+N")
    add = commands.section("View/Hanging", 20)
    for layout in Layout:
        name, choose = f"hanging.{layout.name.lower()}", partial(navigator.choose, layout)
        add(name, layout.value, choose, enabled=partial(offered, layout))


class ViewBar(QToolBar):
    """A button for each layout, and for each image of the open study and its priors."""

    def __init__(self, session: Session, navigator: StudyNavigator) -> None:
        super().__init__()
        self._session, self._navigator = session, navigator
        self.setStyleSheet(
            f"QToolBar {{ background: {theme.BACKGROUND}; padding: 1px 4px; }}"
            "QToolButton { padding: 2px 1px; }"
        )
        navigator.hung.connect(self.refill, Qt.ConnectionType.QueuedConnection)
        session.visibility_changed.connect(self.refill)

    def refill(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        navigator, hanging, active = self._navigator, self._navigator.hanging, self._session.active
        self.setVisible(hanging is not None and len(hanging.images) > 1)
        if hanging is None or len(hanging.images) < 2:
            return
        for layout in hanging.layouts():
            if layout is not Layout.SINGLE:
                choose = partial(navigator.choose, layout)
                self._add(layout_title(layout), layout.value, layout is navigator.layout, choose)
        alone = active.record if active and navigator.layout is Layout.SINGLE else None
        for study in (hanging.study, *hanging.priors):
            self.addSeparator()
            prior = ""
            if study is not hanging.study:
                year = self._session.visibility.text(study.date[:4])
                prior = f"Prior {year}".strip() + " "
                self.addWidget(label(prior, "muted", wrap=False))
            for record, title in zip(study.images, view_titles(study), strict=True):
                show = partial(navigator.hang, Layout.SINGLE, record)
                self._add(title, f"Show {prior}{title} alone", record == alone, show)

    def _add(self, title: str, tip: str, chosen: bool, run: Callable[[], None]) -> None:
        action = self.addAction(tip)  # The menu of buttons that do not fit shows this.
        action.setIconText(title)
        action.setToolTip(tip)
        action.setCheckable(True)
        action.setChecked(chosen)
        action.triggered.connect(lambda: run())
