"""A second window that takes the second half of each hanging, for two portrait monitors."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from mammoviewer.gui.application import Application


def install(bench: Application) -> None:
    annex = bench.parts["annex"] = Annex(bench)
    used = bool(bench.settings.value("layout/annex used", False, bool))
    used = used and len(QGuiApplication.screens()) > 1
    bench.commands.add(
        "view.annex", "Use two monitors", annex.use, menu="View", order=798, checked=used
    )
    if used:
        annex.use(True)


class Annex(QWidget):
    def __init__(self, bench: Application) -> None:
        super().__init__(bench.window, Qt.WindowType.Window)
        self._bench = bench
        self.setWindowTitle("MammoViewer")
        self.setAutoFillBackground(True)
        self.setPalette(Qt.GlobalColor.black)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        bench.commands.added.connect(lambda command: self.addAction(command.action))
        self.addActions([command.action for command in bench.commands])
        bench.session.closing.connect(self._leave)

    def use(self, used: bool) -> None:
        bench = self._bench
        bench.settings.setValue("layout/annex used", used)
        bench.canvas.use_annex(self._grid if used else None)
        if not used:
            self._leave()
        elif isinstance(geometry := bench.settings.value("layout/annex"), QByteArray):
            self.restoreGeometry(geometry)
            self.show()
        else:
            self._show_beside()

    def _show_beside(self) -> None:
        window = self._bench.window
        others = [screen for screen in QGuiApplication.screens() if screen is not window.screen()]
        if others:
            to_the_right = [s for s in others if s.geometry().x() > window.screen().geometry().x()]
            self.setGeometry((to_the_right or others)[0].availableGeometry())
            self.showMaximized()
        else:
            self.resize(self._bench.canvas.size())
            self.show()

    def _leave(self) -> None:
        if self.isVisible():
            self._bench.settings.setValue("layout/annex", self.saveGeometry())
            self.hide()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._bench.window.keyReleaseEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._bench.commands["view.annex"].isChecked() and not self._bench.session.closed:
            self._bench.commands["view.annex"].trigger()
