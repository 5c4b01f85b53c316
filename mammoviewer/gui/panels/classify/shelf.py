"""The models that the window offers, the chosen one, and the downloads that they need."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.gui.application import Application
from mammoviewer.gui.widgets import controls as widgets

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card

JOBS = "mammoviewer.models.jobs:"
_TASK_ORDER = ("malignancy", "detect", "abnormality")


class Shelf(QObject):
    """Reads no model until one is wanted, which keeps launch quick."""

    changed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._bench = bench
        self._cards: dict[str, Card] | None = None
        self.device = ""
        """The one in use, in words, once the model process has said."""

    @property
    def cards(self) -> dict[str, "Card"]:
        """By name; within a task, the best measured first."""
        if self._cards is None:
            from mammoviewer.models.library import all_models, merit

            def place(card: "Card") -> tuple[int, str, float]:
                return (*_TASK_ORDER, card.task).index(card.task), card.task, -merit(card)

            cards, faults = all_models()
            self._cards = {card.name: card for card in sorted(cards, key=place)}
            if faults:
                self._bench.window.warn("\n".join(faults), "models")
        return self._cards

    @property
    def chosen(self) -> "Card | None":
        """Until the user chooses, the best shipped model that needs no download."""
        from mammoviewer.models.backbones import missing_backbones
        from mammoviewer.models.library import is_shipped

        cards = self.cards
        ready = (
            card
            for card in cards.values()
            if is_shipped(card.path) and not missing_backbones(card.recipe.backbones)
        )
        return cards.get(str(self._bench.settings.value("models/chosen"))) or next(ready, None)

    def choose(self, name: str) -> None:
        self._bench.settings.setValue("models/chosen", name)
        self.changed.emit()

    def reload(self) -> None:
        self._cards = None
        self.changed.emit()

    def ask_for_file(self) -> None:
        bench = self._bench
        kinds = "MammoViewer models (*.mvmodel);;All files (*)"
        name, _ = QFileDialog.getOpenFileName(
            bench.window, "Add a model", str(bench.file_dialogs.folder()), kinds
        )
        if name:
            self.add_file(Path(name))

    def add_file(self, path: Path) -> None:
        from mammoviewer.models.model_file import read_card

        if target := self.place_for(read_card(path).name):
            with writing(target) as scratch:
                shutil.copyfile(path, scratch)
            self.adopt(target)

    def place_for(self, name: str) -> Path | None:
        """Where the user's model of this name goes; None if they keep the one that is there."""
        from mammoviewer.models.library import user_models_folder, user_path
        from mammoviewer.models.model_file import SUFFIX

        target = user_path(user_models_folder(), name, SUFFIX)
        question = f"You have a model called {name}. Replace it?"
        kept = target.exists() and not widgets.confirm(self._bench.window, question, "Replace")
        return None if kept else target

    def adopt(self, path: Path) -> None:
        self._cards = None
        self.choose(path.stem)
        self._bench.window.panels.choose("models")

    def with_backbones(self, names: Sequence[str], then: Callable[[], object]) -> None:
        """Go on once these are on the machine. Nothing is downloaded without a yes."""
        from mammoviewer.models.backbones import download_in_words, missing_backbones

        if not (missing := missing_backbones(names)):
            then()
        elif widgets.confirm(
            self._bench.window, f"This needs {download_in_words(missing)}. Download?", "Download"
        ):
            self.fetch(missing, then)

    def fetch(self, names: Sequence[str], then: Callable[[], object]) -> None:
        def done(faults: list[str]) -> None:
            self.changed.emit()
            if faults:
                raise UserError("\n".join(faults))
            then()

        self._bench.jobs.start("Downloading", JOBS + "fetch", names, done=done, lane="long")

    def find_device(self) -> None:
        """This also warms the model process up."""

        def found(words: str) -> None:
            self.device = words
            self.changed.emit()

        self.device = "…"
        self._bench.jobs.start(
            "Finding the device",
            JOBS + "device_in_use",
            done=lambda name: found(device_in_words(name)),
            failed=lambda _: found("not available"),
            key="device",
            quiet=True,
        )


def device_in_words(name: str) -> str:
    return {"cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "GPU (Apple)"}.get(name, name)
