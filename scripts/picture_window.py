"""The real window, worked by keys and clicks, and saved as small PNG files."""

import time
from contextlib import contextmanager

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog
from scipy.spatial import KDTree

from benchmarks.gui_harness import rest
from mammoviewer.domain.reading import Role
from mammoviewer.gui.launch import start
from tests.gui.driver import Driver

SIZE = (1366, 800)
GREYS, COMMONEST = 86, 40


class PictureWindow(Driver):
    """Waits after each step, as a person does. `folder` takes the pictures."""

    def settle(self, seconds=0.3):
        rest(self.app, seconds)
        rest(self.app, 0.1)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, self.messages
            self.settle()

    @property
    def dialog(self):
        return next((d for d in self.window.findChildren(QDialog)[::-1] if d.isVisible()), None)

    def keys(self, *keys):
        for key in keys:
            self.focus()
            self.key(key)
            self.settle()

    def type(self, text):
        self.focus()
        QTest.keyClicks(QApplication.focusWidget(), text)

    def focus(self):
        """There is no window manager to give the keys to the window on top."""
        top = self.dialog or self.window
        top.activateWindow()
        assert QTest.qWaitForWindowActive(top)

    def menu(self, title, text):
        (name,) = [c.name for c in self.app.commands if (c.menu, c.action.text()) == (title, text)]
        self.run(name)
        self.settle()

    def press(self, text, within=None):
        super().press(text, within)
        self.settle()

    def lesions(self):
        """The bounds of the true lesion of each view on screen that has one, by its viewport."""
        project = self.session.project
        (truth,) = [reader for reader in project.readers.all() if reader.role is Role.TRUTH]
        return {
            viewport: finding.outline.bounds
            for viewport in self.canvas.filled()
            for finding in project.readings.get(viewport.document.record.id, truth).findings
        }

    def click_lesion(self, number=0):
        viewport, (x0, y0, x1, y1) = list(self.lesions().items())[number]
        self.click((x0 + x1) / 2, (y0 + y1) / 2, viewport=viewport)
        self.settle()

    def drag_round_lesion(self, margin):
        viewport, bounds = next(iter(self.lesions().items()))
        x0, y0, x1, y1 = bounds.grown(margin)
        self.drag((x0, y0), (x1, y1), viewport=viewport)
        self.settle()

    def take(self, name, widget=None):
        self.settle(1)
        assert not self.messages, (name, self.messages)
        with_palette(self.screen(widget or self.window)).save(
            self.folder / f"{name}.png", optimize=True
        )


def with_palette(pixels):
    """A picture in 256 colours: even greys for the tissue, the commonest colours, and a spread."""
    colours, places, counts = np.unique(
        pixels.reshape(-1, 3), axis=0, return_inverse=True, return_counts=True
    )
    tinted = np.ptp(colours, axis=1) > 0
    commonest = colours[tinted][np.argsort(-counts[tinted])[:COMMONEST]]
    spread = Image.fromarray(colours[tinted][None]).quantize(256 - GREYS - COMMONEST).getpalette()
    greys = np.linspace(0, 255, GREYS).round().repeat(3)
    palette = np.concatenate([greys, commonest.ravel(), spread]).astype(np.uint8).reshape(-1, 3)
    nearest = KDTree(palette).query(colours)[1]
    nearest[~tinted] = np.rint(colours[~tinted, 0] / 255 * (GREYS - 1))
    picture = Image.fromarray(nearest[places].astype(np.uint8).reshape(pixels.shape[:2]))
    picture.putpalette(palette.tobytes())
    return picture


@contextmanager
def opened(folder, *paths, demo=False):
    """The window as `mammoviewer PATH` or `mammoviewer --demo` opens it."""
    app = start(paths, None, demo)
    ui = PictureWindow(None, app, folder)
    try:
        app.window.showNormal()
        app.window.resize(*SIZE)
        ui.wait(lambda: "teach.walk" in app.commands and ui.document)
        ui.settle(2)
        yield ui
    finally:
        app.window.close()
