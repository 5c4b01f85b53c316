"""A second window that takes the second half of each hanging, for two portrait monitors."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.widgets.controls import flush


class SecondWindow(QWidget):
    """The window on the second monitor. It takes the same keys as the main one."""

    def __init__(
        self, commands: Commands, canvas: ViewportGrid, window: MainWindow, settings: QSettings
    ) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self._canvas, self._window, self._settings = canvas, window, settings
        self.setWindowTitle("MammoViewer")
        self.setAutoFillBackground(True)
        self.setPalette(Qt.GlobalColor.black)
        self._grid = flush(QGridLayout(self))
        self._grid.setSpacing(2)
        used = bool(settings.value("layout/annex used", False, bool))
        used = used and len(QGuiApplication.screens()) > 1
        add = commands.section("View", 798)
        self._switch = add("view.annex", "Use two monitors", self._use, checked=used)
        commands.added.connect(lambda command: self.addAction(command.action))
        self.addActions([command.action for command in commands])
        canvas.session.closing.connect(self._leave)
        if used:
            self._use(True)

    def _use(self, used: bool) -> None:
        self._settings.setValue("layout/annex used", used)
        self._canvas.use_second_window(self._grid if used else None)
        if not used:
            self._leave()
        elif isinstance(geometry := self._settings.value("layout/annex"), QByteArray):
            self.restoreGeometry(geometry)
            self.show()
        else:
            self._show_beside()

    def _show_beside(self) -> None:
        window = self._window
        others = [screen for screen in QGuiApplication.screens() if screen is not window.screen()]
        if others:
            to_the_right = [s for s in others if s.geometry().x() > window.screen().geometry().x()]
            self.setGeometry((to_the_right or others)[0].availableGeometry())
            self.showMaximized()
        else:
            self.resize(self._canvas.size())
            self.show()

    def _leave(self) -> None:
        if self.isVisible():
            self._settings.setValue("layout/annex", self.saveGeometry())
            self.hide()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._window.keyReleaseEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._switch.isChecked() and not self._canvas.session.closed:
            self._switch.trigger()
