"""The device, the weights folder, and fetching the backbones."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.shelf import Shelf, device_in_words
from mammoviewer.gui.panels.classify.tables import Table, without_default
from mammoviewer.gui.widgets import controls as widgets
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.models.backbones import BACKBONES, download_in_words, missing_backbones
from mammoviewer.models.settings import DEVICES, ModelSettings


class SettingsDialog(QDialog):
    def __init__(self, bench: Application, shelf: Shelf) -> None:
        super().__init__()
        self.setWindowTitle("Device and backbones")
        self._bench, self._shelf = bench, shelf
        self._settings = ModelSettings.load()
        titles = {name: device_in_words(name) for name in DEVICES}
        self.device = choice(titles | {"auto": "Automatic: a GPU if there is one"})
        self.device.setCurrentIndex(DEVICES.index(self._settings.device))
        self.in_use = label()
        self.folder = label()
        self.table = Table(("Backbone", "Size", "On this machine", "File"), sortable=False)
        self.fetch = button("Fetch all for use offline", self._fetch)
        form = QFormLayout()
        form.addRow("Device", self.device)
        form.addRow("In use", self.in_use)
        form.addRow("Weights folder", place := row(self.folder, button("Choose…", self._choose)))
        place.setStretch(0, 1)
        advice = label("For a machine without a network, copy the weights folder to it.", "muted")
        buttons = row(self.fetch, None, button("Close", self.accept, primary=True))
        self.setLayout(column(form, self.table, advice, buttons))
        without_default(self)
        self.resize(700, 360)
        self.device.activated.connect(self._device_chosen)
        shelf.changed.connect(self._show)
        if not shelf.device:
            shelf.find_device()
        self._show()

    def _show(self) -> None:
        missing = missing_backbones(BACKBONES)
        self.in_use.setText(self._shelf.device)
        concealed = self._bench.session.presenting
        self.folder.setText("Hidden" if concealed else str(self._settings.weights_folder))
        self.table.fill(
            (each.title, f"{each.megabytes} MB", "no" if name in missing else "yes", each.file_name)
            for name, each in BACKBONES.items()
        )

    def _store(self, settings: ModelSettings) -> None:
        settings.save()
        self._settings = settings
        self._shelf.reload()

    def _device_chosen(self) -> None:
        self._store(replace(self._settings, device=self.device.currentData()))
        self._shelf.find_device()
        self._show()

    def _choose(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Weights folder", str(self._bench.file_dialogs.folder())
        ):
            self._store(replace(self._settings, weights=name))

    def _fetch(self) -> None:
        bench, missing = self._bench, missing_backbones(BACKBONES)
        if not missing or widgets.confirm(
            self, f"Download {download_in_words(missing)}?", "Download"
        ):
            self._shelf.fetch(
                list(BACKBONES), lambda: bench.window.notify("All backbones are at hand.")
            )
