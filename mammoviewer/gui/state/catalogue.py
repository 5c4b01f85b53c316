"""The models that the window offers, and which one is chosen for each purpose.

The window builds this before its first image, so `models` is imported only on first use.
"""

from enum import Enum
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain import cad, study_result
from mammoviewer.errors import UserError
from mammoviewer.gui.state.jobs import Jobs

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card

MODEL_JOBS = "mammoviewer.models.jobs:"
_TASK_ORDER = ("malignancy", "abnormality", "detect")
_MASS_SCORER = "mass-malignancy"
"""The recipe step whose models also find similar cases."""


class Purpose(Enum):
    """What the window uses a model for. The value is the key of the setting that names it."""

    DETECT = "assist/mass-detector"
    OUTLINE = "assist/mass-outliner"
    CLASSIFY = "models/chosen"
    SCORE_MASS = "assist/mass-malignancy"

    @staticmethod
    def of_task(task: str) -> "Purpose":
        from mammoviewer.models.tasks import Output, find_task

        if task == cad.TASK:
            return Purpose.DETECT
        output = known.output if (known := find_task(task)) else Output.CLASS
        purposes = {Output.MARKS: Purpose.DETECT, Output.OUTLINE: Purpose.OUTLINE}
        return purposes.get(output, Purpose.CLASSIFY)

    def served_by(self, card: "Card") -> bool:
        if self is Purpose.SCORE_MASS:
            return any(choice.step.name == _MASS_SCORER for choice in card.recipe.stages.values())
        return self is Purpose.of_task(card.task) and card.task != study_result.TASK


class ModelCatalogue(QObject):
    """The shipped models and the user's own. Their cards are read on first use."""

    changed = Signal()
    unreadable = Signal(str)
    """A line for each model file that cannot be read."""
    fell_back = Signal(str)
    """Says once that the GPU does not work, and why."""

    def __init__(self, jobs: Jobs, settings: QSettings) -> None:
        super().__init__(jobs)
        self._jobs, self._settings = jobs, settings
        self._cards: dict[str, Card] | None = None
        self.device = ""
        """The one in use, in words, once `find_device` has been called."""
        self._fallback = ""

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
                self.unreadable.emit("\n".join(faults))
        return self._cards

    def offered(self, purpose: Purpose) -> dict[str, "Card"]:
        return {name: card for name, card in self.cards.items() if purpose.served_by(card)}

    def chosen(self, purpose: Purpose) -> "Card | None":
        """Until the user chooses, the best shipped model that needs no download."""
        from mammoviewer.models.backbones import missing_backbones
        from mammoviewer.models.library import is_default_choice, is_shipped

        cards = self.offered(purpose)
        ready = (
            card
            for card in cards.values()
            if is_shipped(card.path)
            and is_default_choice(card)
            and not missing_backbones(card.recipe.backbones)
        )
        return cards.get(str(self._settings.value(purpose.value))) or next(ready, None)

    def require(self, purpose: Purpose) -> "Card":
        if card := self.chosen(purpose):
            return card
        raise UserError("There is no model for this. Train one, or add a model file.")

    def choose(self, name: str) -> None:
        """Use this model for every purpose that it serves."""
        for purpose in Purpose:
            if name in self.offered(purpose):
                self._settings.setValue(purpose.value, name)
        self.changed.emit()

    def reload(self) -> None:
        self._cards = None
        self.changed.emit()

    @property
    def last_recipe(self) -> str:
        """The name of the recipe that was last trained, evaluated or saved."""
        return str(self._settings.value("models/recipe", "fuzzy-masses"))

    @last_recipe.setter
    def last_recipe(self, name: str) -> None:
        self._settings.setValue("models/recipe", name)

    def warm_up(self) -> None:
        """Start the model process, and have it load the models that the reader's keys run.

        Each is a job of its own, so that a key waits for one at most.
        """
        chosen = self.chosen(Purpose.DETECT), self.chosen(Purpose.OUTLINE)
        cards = *chosen, *map(self.cards.get, (*study_result.PARTS, study_result.MODEL))
        waiting = list(dict.fromkeys(card.path for card in cards if card))

        def load_next(_: object = None) -> None:
            if waiting:
                self._jobs.start(
                    "Loading the models",
                    MODEL_JOBS + "load",
                    waiting.pop(0),
                    done=load_next,
                    failed=load_next,  # It is said when the model is run.
                    quiet=True,
                )
            elif not self.device:
                self.find_device()

        load_next()

    def find_device(self) -> None:
        """Ask the model process, which also warms it up."""

        def found(name: str, fallback: str = "") -> None:
            self.device = device_in_words(name)
            if fallback and fallback != self._fallback:
                self._fallback = fallback
                self.fell_back.emit(fallback)
            self.changed.emit()

        self.device = "…"
        self._jobs.start(
            "Finding the device",
            MODEL_JOBS + "device_in_use",
            done=lambda answer: found(*answer),
            failed=lambda _: found("not available"),
            key="device",
            quiet=True,
        )


def device_in_words(name: str) -> str:
    return {"cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "GPU (Apple)"}.get(name, name)
