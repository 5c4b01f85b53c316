"""The device, the weights folder, and fetching the backbones."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QFormLayout

from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.state.catalogue import device_in_words
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import controls
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.gui.widgets.table import Table
from mammoviewer.models.backbones import BACKBONES, download_in_words, missing_backbones
from mammoviewer.models.settings import DEVICES, ModelSettings


class SettingsDialog(QDialog):
    """The settings that the window shares with the command line."""

    def __init__(
        self, window: MainWindow, session: Session, files: ModelFiles, dialogs: FileDialogs
    ) -> None:
        super().__init__()
        self.setWindowTitle("Device and backbones")
        self._window, self._session, self._dialogs = window, session, dialogs
        self._files, self._catalogue = files, files.catalogue
        self._settings = ModelSettings.load()
        titles = {name: device_in_words(name) for name in DEVICES}
        self.device = choice(titles | {"auto": "Automatic: a GPU if there is one"})
        self.device.setCurrentIndex(DEVICES.index(self._settings.device))
        self.in_use = label()
        self.folder = label()
        self.table = Table("Backbone", "Size", "On this machine", "File")
        self.fetch = button("Fetch all for use offline", self._fetch)
        form = QFormLayout()
        form.addRow("Device", self.device)
        form.addRow("In use", self.in_use)
        form.addRow("Weights folder", place := row(self.folder, button("Choose…", self._choose)))
        place.setStretch(0, 1)
        advice = label("For a machine without a network, copy the weights folder to it.", "muted")
        buttons = row(self.fetch, None, button("Close", self.accept, primary=True))
        self.setLayout(column(form, self.table, advice, buttons))
        self.resize(700, 360)
        self.device.activated.connect(self._device_chosen)
        self._catalogue.changed.connect(self._show)
        if not self._catalogue.device:
            self._catalogue.find_device()
        self._show()

    def _show(self) -> None:
        missing = missing_backbones(BACKBONES)
        self.in_use.setText(self._catalogue.device)
        folder = str(self._settings.weights_folder)
        self.folder.setText(self._session.visibility.text(folder, "Hidden"))
        self.table.fill(
            (each.title, f"{each.megabytes} MB", "no" if name in missing else "yes", each.file_name)
            for name, each in BACKBONES.items()
        )

    def _store(self, settings: ModelSettings) -> None:
        settings.save()
        self._settings = settings
        self._catalogue.reload()

    def _device_chosen(self) -> None:
        self._store(replace(self._settings, device=self.device.currentData()))
        self._catalogue.find_device()
        self._show()

    def _choose(self) -> None:
        if folder := self._dialogs.ask_folder("Weights folder"):
            self._store(replace(self._settings, weights=str(folder)))

    def _fetch(self) -> None:
        missing = missing_backbones(BACKBONES)
        if not missing or controls.confirm(
            self, f"Download {download_in_words(missing)}?", "Download"
        ):
            self._files.fetch(
                list(BACKBONES), lambda: self._window.notify("All backbones are at hand.")
            )
