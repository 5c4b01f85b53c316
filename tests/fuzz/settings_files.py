"""Targets for the files in the user's settings folder. No server in them is ever called."""

import os
import sys

from PySide6.QtCore import QEvent, QLoggingCategory
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs.servers import Server, load_servers, save_servers, servers_file
from mammoviewer.gui.application import Application, user_settings
from mammoviewer.gui.state.assessor import IN_BACKGROUND
from mammoviewer.models.settings import ModelSettings
from mammoviewer.project.store import Project
from mammoviewer.reading.protocols import shipped_protocols, store_protocols, stored_protocols
from tests.project.curated import make_curated

_CHOICES = {
    "keys/tool.box": "Shift+B",
    "protocol": "Screening",
    "cases/narrow": 300,
    "models/opacity": 0.5,
    "models/hidden": False,
    "models/recipe": "fuzzy-masses",
    "report/templates": '{"Normal": "Nothing in {side}"}',
    "stack/speed": 12,
    "stack/thickness": 5,
    "view/text": True,
    "export/format": "coco",
    "quiz/name": "Lea",
    "pacs/server": "Archive",
}


def settings(folder):
    store_protocols(shipped_protocols())
    ModelSettings("cpu", "~/weights").save()
    archive = Server("Archive", "127.0.0.1:11112", "ARCHIVE", move_port=11113)
    web = Server("Web", "https://127.0.0.1/dicom-web", user="ann", ca_file="ca.pem")
    save_servers({"Archive": archive, "Web": web})
    config = locations.config_folder()
    readers = {
        config / "protocols.json": stored_protocols,
        config / "models.toml": lambda: ModelSettings.load().weights_folder,
        servers_file(): lambda: [(s.endpoint, s.destination) for s in load_servers().values()],
    }
    return list(readers), lambda path: readers[path]()


def _without_model_process(jobs):
    """It would inherit the cap on memory, under which torch does not load."""
    start = jobs.start

    def on_a_thread(title, work, *arguments, **options):
        if isinstance(work, str):
            work, arguments, options = lambda progress: None, (), {}
        return start(title, work, *arguments, **options)

    jobs.start = on_a_thread


def window(folder):
    """Whatever `window.ini` holds, the window opens and works."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    qt, project, errors = QApplication([]), make_curated(folder), []
    QLoggingCategory.setFilterRules("default.warning=false")
    sys.excepthook = lambda kind, error, trace: errors.append(error)

    def read(path):
        errors.clear()
        (stored := user_settings()).setValue(IN_BACKGROUND, False)
        values = [str(stored.value(key)) for key in stored.allKeys()]
        app = Application(Project(project))
        _without_model_process(app.jobs)
        try:
            app.install_all()
            app.window.show()
            app.navigator.open_study(13)
            for name in ("view.true", "cases.wide", "cases.wide", "panel.models", "panel.report"):
                app.commands[name].trigger()
            while app.jobs.active:
                QTest.qWait(10)
            app.window.grab()
        finally:
            app.window.close()
            app.window.deleteLater()
            app.deleteLater()
            qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for error in errors:
            if not isinstance(error, UserError):
                raise error
        return values

    screen = {f"screens/{qt.primaryScreen().name()}": 500, "cut-offs/finder 0.2": 0.25}
    for key, value in (_CHOICES | screen).items():
        user_settings().setValue(key, value)
    read(locations.window_settings())
    return [locations.window_settings()], read
