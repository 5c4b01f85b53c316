"""Which model does each of the three jobs, and its latest result on an image."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.results import Results
from mammoviewer.gui.panels.classify.shelf import Shelf
from mammoviewer.gui.state.document import Document
from mammoviewer.project.predictions import StoredPrediction

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card

JOBS = "mammoviewer.models.jobs:"


class Staff(QObject):
    """Jobs are named by their recipe step, whose shipped model has the same name."""

    changed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        shelf, results = bench.parts["shelf"], bench.parts["results"]
        assert isinstance(shelf, Shelf) and isinstance(results, Results)
        self._bench, self.shelf, self.results = bench, shelf, results
        shelf.changed.connect(self.changed)
        results.changed.connect(self.changed)

    def candidates(self, step: str) -> dict[str, "Card"]:
        """The shipped model, and those that the user has trained from its recipe."""
        return {
            name: card
            for name, card in self.shelf.cards.items()
            if (network := card.recipe.stages.get("network")) and network.step.name == step
        }

    def name(self, step: str) -> str:
        chosen = str(self._bench.settings.value(f"assist/{step}", step))
        return chosen if chosen == step or chosen in self.candidates(step) else step

    def card(self, step: str) -> "Card":
        if card := self.candidates(step).get(self.name(step)):
            return card
        raise UserError(f"The model {step} is missing or damaged. Install MammoViewer again.")

    def choose(self, step: str, name: str) -> None:
        self._bench.settings.setValue(f"assist/{step}", name)
        self.changed.emit()

    def run(self, step: str) -> None:
        self.results.run(self.card(step))
        self._bench.window.panels.choose("assist")

    def result(
        self, document: Document, step: str, finding_id: str = ""
    ) -> StoredPrediction | None:
        """None also while results are hidden or withheld, or after a run that failed."""
        wanted = (self.name(step), finding_id)
        if not self.results.visible(document) or wanted in self.results.of(document).problems:
            return None
        listed = self.results.listed(document)
        return next((s for s in listed if (s.prediction.model, s.finding_id) == wanted), None)

    def problem(self, document: Document, step: str) -> Exception | None:
        return self.results.of(document).problem_of(self.name(step))

    def is_running(self, document: Document, step: str) -> bool:
        return any(run.model == self.name(step) for run in self.results.runs.on(document))
