"""Works the window with real mouse and key events."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom

LEFT, RIGHT, MIDDLE = Qt.LeftButton, Qt.RightButton, Qt.MiddleButton
MASS = Lesion("round", 0.5, 0.2, 11)


class Driver:
    def __init__(self, qtbot, app, folder):
        self.qtbot, self.app, self.folder = qtbot, app, folder
        self.session, self.canvas, self.window = app.session, app.canvas, app.window

    @property
    def document(self):
        return self.session.active

    @property
    def viewport(self):
        return self.canvas.active

    @property
    def findings(self):
        return self.document.reading.findings

    @property
    def messages(self):
        return self.window.banner.texts

    def settle(self, timeout=400_000):
        """Wait until no job is left."""
        self.qtbot.waitUntil(lambda: not self.app.jobs.active, timeout=timeout)
        QApplication.processEvents()

    def open(self, *paths):
        self.app.opener.open(paths)
        self.settle()

    def open_phantom(self, lesions=(MASS,), **options):
        phantom = draw_phantom(lesions=lesions, **options)
        path = self.folder / f"phantom-{len(list(self.folder.glob('*.dcm')))}.dcm"
        phantom_dataset(phantom.image, patient=path.stem).save_as(path, enforce_file_format=True)
        self.open(path)
        return phantom

    def run(self, command):
        action = self.app.commands[command]
        assert action.isEnabled(), command
        action.trigger()

    def find(self, kind):
        """The window's latest widget of a class, such as the dialog that a command opened."""
        return self.window.findChildren(kind)[-1]

    def panel(self, name):
        """Opens a side panel, as its menu item does."""
        self.run(f"panel.{name}")
        return self.window.panels[name]

    def press(self, text, within=None):
        """Clicks the one visible button with this text."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        (button,) = [each for each in buttons if each.isVisible() and each.text() == text]
        assert button.isEnabled(), text
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def key(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def mouse(
        self,
        kind,
        position,
        button=Qt.NoButton,
        held=Qt.NoButton,
        keys=Qt.NoModifier,
        viewport=None,
    ):
        viewport = viewport or self.viewport
        place = viewport.mapToGlobal(position)
        QApplication.sendEvent(viewport, QMouseEvent(kind, position, place, button, held, keys))

    def drag(
        self, *points, button=LEFT, keys=Qt.NoModifier, release=True, screen=False, viewport=None
    ):
        """Through points of the image, or with `screen` of the viewport."""
        viewport = viewport or self.viewport
        path = [QPointF(*p) if screen else viewport.to_screen(*p) for p in points]
        viewport.setFocus()
        self.mouse(QEvent.MouseButtonPress, path[0], button, button, keys, viewport)
        for position in path[1:]:
            self.mouse(QEvent.MouseMove, position, Qt.NoButton, button, keys, viewport)
        if release:
            self.mouse(QEvent.MouseButtonRelease, path[-1], button, Qt.NoButton, keys, viewport)

    def click(self, x, y, **options):
        self.drag((x, y), **options)

    def hover(self, x, y):
        self.mouse(QEvent.MouseMove, self.viewport.to_screen(x, y))

    def wheel(self, notches, at=None, keys=Qt.NoModifier):
        at = at or QPointF(self.viewport.rect().center())
        turn = QPoint(0, round(120 * notches))
        event = QWheelEvent(at, at, QPoint(), turn, Qt.NoButton, keys, Qt.NoScrollPhase, False)
        QApplication.sendEvent(self.viewport, event)

    def screen(self, widget=None):
        """What a widget paints, by default the active viewport, as rows of RGB."""
        image = (widget or self.viewport).grab().toImage().convertToFormat(QImage.Format_RGB32)
        return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 2::-1].copy()

    def colour_at(self, x, y):
        at = self.viewport.to_screen(x, y)
        return self.screen()[int(at.y()), int(at.x())].tolist()
