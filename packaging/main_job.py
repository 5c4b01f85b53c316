"""The main job, on whichever MammoViewer is installed: open, draw, preview, classify, reopen.

Run it in an empty folder. It prints where the package was found.
"""

import os
import sys
import time
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QIcon
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mammoviewer
from mammoviewer import locations
from mammoviewer.gui.launch import start
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.project.predictions import predictions_of

COMMANDS = ("tool.box", "preview.toggle", "models.run")
"""Their panels are installed one by one, after the first image."""


def wait(app, condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        assert not app.window.banner.texts, app.window.banner.texts
        QApplication.processEvents()
        time.sleep(0.01)


def opened(paths):
    app = start(paths, None, demo=False)
    wait(app, lambda: app.session.loaded and all(name in app.commands for name in COMMANDS))
    return app


def scores(app):
    """The finding's. The study's result may have come too."""
    return [s.prediction.score for s in predictions_of(app.session.project, 1) if s.finding_id]


def main():
    os.environ["MAMMOVIEWER_HOME"] = str(Path("home").absolute())
    QApplication([])
    assert not QIcon(str(locations.resources() / "icons/mammoviewer.png")).pixmap(32).isNull()
    phantom = draw_phantom(lesions=[Lesion("spiculated")])
    phantom_dataset(phantom.image).save_as("a.dcm", enforce_file_format=True)

    app = opened([Path("a.dcm")])
    viewport, ring = app.canvas.active, phantom.rings[0]
    first, last = (viewport.to_screen(*end).toPoint() for end in (ring.min(0), ring.max(0)))
    app.commands["tool.box"].trigger()
    QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=first - QPoint(9, 9))
    QTest.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=last + QPoint(9, 9))
    app.commands["preview.toggle"].trigger()
    app.commands["edit.accept"].trigger()
    wait(app, lambda: app.session.loaded.reading.findings[0].origin == "threshold")
    app.commands["models.run"].trigger()
    wait(app, lambda: scores(app))
    findings = app.session.loaded.reading.findings
    app.window.close()

    app = opened([])
    assert app.session.loaded.reading.findings == findings
    assert 0 <= scores(app)[0] <= 1
    app.window.close()
    print(Path(mammoviewer.__file__).parent)


if __name__ == "__main__":
    sys.exit(main())
