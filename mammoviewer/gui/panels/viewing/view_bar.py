"""The bar above the images, from which any step, view or prior of the open study is reached."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from mammoviewer.domain.study import Study
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import menu_text
from mammoviewer.reading.hanging import Hanging
from mammoviewer.reading.titles import titled_views

_MOST_BUTTONS = 6
_STEP_WIDTH = "00 of 00:  RMLO beside prior  00"


class ViewBar(QToolBar):
    """The protocol's step, a button for each view, and the priors."""

    def __init__(self, session: Session, navigator: StudyNavigator, commands: Commands) -> None:
        super().__init__()
        self._session, self._steps, self._commands = session, navigator.steps, commands
        self.setIconSize(QSize(18, 18))
        self.setStyleSheet(
            f"QToolBar {{ background: {theme.BACKGROUND}; padding: 1px 4px; }}"
            "QToolButton { padding: 2px 3px; }"
            "QToolButton::menu-indicator { image: none; }"
        )
        for name, icon in (("previous", "chevron-left"), ("next", "chevron-right")):
            commands[f"hanging.{name}"].setIcon(theme.icon(icon))
        self.addAction(commands["hanging.previous"])
        self.step = self._menu_button(self._fill_steps, "The steps of the reading protocol")
        self.step.setMinimumWidth(self.fontMetrics().horizontalAdvance(_STEP_WIDTH))
        self.addWidget(self.step)
        self.addAction(commands["hanging.next"])
        self.addSeparator()
        self._views = [self._switch(partial(self._show_view, n)) for n in range(_MOST_BUTTONS)]
        self.more = self._menu_button(self._fill_more, "The study's other images")
        self._more = self.addWidget(self.more)
        self._before_prior = self.addSeparator()
        self._prior = self._switch(commands["hanging.prior"].trigger)
        self.priors = self._menu_button(self._fill_priors, "Choose a prior, or one of its views")
        self._priors = self.addWidget(self.priors)
        navigator.hung.connect(self.refill)
        session.visibility_changed.connect(self.refill)

    def refill(self) -> None:
        steps, hanging = self._steps, self._steps.hanging
        self.setVisible(hanging is not None and len(hanging.images) > 1)
        if hanging is None or steps.screen is None:
            return
        place = f"{steps.index + 1} of {len(steps.screens)}:  " * steps.in_protocol
        self.step.setText(f"{place}{menu_text(steps.screen.name)}  ▾")
        views = titled_views(hanging.study)
        alone = steps.screen.records if len(steps.screen.slots) == 1 else ()
        for number, action in enumerate(self._views):
            action.setVisible(number < len(views))
            if number < len(views):
                title, record = views[number]
                action.setText(menu_text(title))
                action.setToolTip(f"Show {title} alone")
                action.setChecked(record in alone)
        self.more.setText(f"{len(views) - _MOST_BUTTONS} more  ▾")
        self._more.setVisible(len(views) > _MOST_BUTTONS)
        for action in (self._before_prior, self._prior, self._priors):
            action.setVisible(bool(hanging.priors))
        if hanging.priors:
            self._prior.setText(self._prior_title(hanging.priors[hanging.compared], 7))
            self._prior.setToolTip(self._commands["hanging.prior"].toolTip())
            self._prior.setChecked(steps.swapped)
            self.priors.setText(f"{len(hanging.priors)} priors  ▾" if hanging.priors[1:] else "▾")

    def _show_view(self, number: int) -> None:
        assert self._steps.hanging
        self._steps.show_image(titled_views(self._steps.hanging.study)[number][1], alone=True)

    def _fill_steps(self, menu: QMenu, hanging: Hanging) -> None:
        steps = self._steps
        for screen in steps.screens:
            _item(menu, screen.name, partial(steps.show, screen), screen == steps.screen)
        menu.addSeparator()
        for protocol in steps.protocols:
            use = partial(steps.use_protocol, protocol.name)
            _item(menu, f"Protocol: {protocol.name}", use, protocol == steps.protocol)
        menu.addAction(self._commands["hanging.edit"])

    def _fill_more(self, menu: QMenu, hanging: Hanging) -> None:
        for title, record in titled_views(hanging.study)[_MOST_BUTTONS:]:
            _item(menu, title, partial(self._steps.show_image, record, alone=True))

    def _fill_priors(self, menu: QMenu, hanging: Hanging) -> None:
        for number, prior in enumerate(hanging.priors):
            compare, chosen = partial(self._steps.compare_with, number), number == hanging.compared
            _item(menu, self._prior_title(prior, 10), compare, chosen)
        menu.addSeparator()
        for title, record in titled_views(hanging.priors[hanging.compared]):
            _item(menu, f"Its {title} alone", partial(self._steps.show_image, record, alone=True))

    def _prior_title(self, prior: Study, length: int) -> str:
        return f"Prior {self._session.visibility.text(prior.date[:length])}".strip()

    def _switch(self, run: Callable[[], object]) -> QAction:
        action = self.addAction("")
        action.setCheckable(True)
        action.triggered.connect(lambda: run())
        action.triggered.connect(self.refill)  # The click has ticked it, whatever came of that.
        return action

    def _menu_button(self, fill: Callable[[QMenu, Hanging], None], tip: str) -> QToolButton:
        def refill() -> None:
            menu.clear()
            if self._steps.hanging:
                fill(menu, self._steps.hanging)

        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setToolTip(tip)
        button.setMenu(menu := QMenu(button))
        menu.aboutToShow.connect(refill)
        return button


def _item(menu: QWidget, text: str, run: Callable[[], object], chosen: bool = False) -> None:
    action = QAction(menu_text(text), menu, checkable=chosen, checked=chosen)
    action.triggered.connect(lambda: run())
    menu.addAction(action)
