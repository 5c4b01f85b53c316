"""Adding model files, downloading backbones and trusting code, which ask first; and cards."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QApplication

from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.card import CardDialog
from mammoviewer.gui.state.catalogue import MODEL_JOBS, ModelCatalogue
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.gui.widgets import controls
from mammoviewer.models.backbones import download_in_words, missing_backbones
from mammoviewer.models.library import user_models_folder, user_path
from mammoviewer.models.model_file import SUFFIX, Card, read_card
from mammoviewer.models.trust import TrustNeeded, trust


class ModelFiles:
    """The user's dealings with the files behind the catalogue."""

    def __init__(
        self, window: MainWindow, jobs: Jobs, catalogue: ModelCatalogue, dialogs: FileDialogs
    ) -> None:
        self._window, self._jobs, self._dialogs = window, jobs, dialogs
        self.catalogue = catalogue
        jobs.ask_trust = self._ask_trust

    def _ask_trust(self, needed: TrustNeeded) -> bool:
        parent = QApplication.activeModalWidget() or self._window
        if not controls.confirm(parent, needed.question, "Trust and run"):
            return False
        try:
            trust(needed.code)
        except UserError as error:
            self._window.warn(str(error))
            return False
        return True

    def show_card(self, card: Card) -> None:
        self._window.show_dialog(CardDialog(card, self.catalogue, self._dialogs))

    def add(self) -> None:
        path = self._dialogs.ask_file(
            "Add a model", "MammoViewer models (*.mvmodel);;All files (*)"
        )
        if path and (target := self.place_for(read_card(path).name)):
            with writing(target) as scratch:
                shutil.copyfile(path, scratch)
            self.adopt(target)

    def place_for(self, name: str) -> Path | None:
        """Where the user's model of this name goes; None if they keep the one that is there."""
        target = user_path(user_models_folder(), name, SUFFIX)
        question = f"You have a model called {name}. Replace it?"
        kept = target.exists() and not controls.confirm(self._window, question, "Replace")
        return None if kept else target

    def adopt(self, path: Path) -> None:
        """Choose a model that has just been put in the user's folder."""
        self.catalogue.reload()
        self.catalogue.choose(path.stem)
        self._window.panels.choose("models")

    def with_backbones(self, names: Sequence[str], then: Callable[[], object]) -> None:
        """Go on once these are on the machine. Nothing is downloaded without a yes."""
        if not (missing := missing_backbones(names)):
            then()
        elif controls.confirm(
            self._window, f"This needs {download_in_words(missing)}. Download?", "Download"
        ):
            self.fetch(missing, then)

    def fetch(self, names: Sequence[str], then: Callable[[], object]) -> None:
        def done(faults: list[str]) -> None:
            self.catalogue.changed.emit()
            if faults:
                raise UserError("\n".join(faults))
            then()

        self._jobs.start("Downloading", MODEL_JOBS + "fetch", names, done=done, lane="long")
