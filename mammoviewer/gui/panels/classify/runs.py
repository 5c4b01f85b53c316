"""The model runs that are waiting or under way. They queue, and outlast a change of image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.prediction import Map
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.shelf import JOBS
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.jobs import Job
from mammoviewer.project.predictions import StoredPrediction

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card


@dataclass(eq=False)
class ModelRun:
    image_id: int
    frame: int
    model: str
    job: Job
    growing: Map | None = None
    """The map so far."""


class Runs(QObject):
    changed = Signal()
    """A run began, ended or added to its map."""
    progressed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._jobs = bench.jobs
        self._runs: list[ModelRun] = []
        bench.session.project_changed.connect(lambda: self._jobs.cancel_owned(self))

    def on(self, document: Document) -> list[ModelRun]:
        """Oldest first."""
        return [r for r in self._runs if r.image_id == document.record.id and not r.job.cancelled]

    def growing(self, document: Document) -> Map | None:
        maps = (run.growing for run in self.on(document) if run.frame == document.shown_frame)
        return next(filter(None, maps), None)

    def start(
        self,
        document: Document,
        card: "Card",
        finding: Finding | None,
        done: Callable[[StoredPrediction], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """It replaces only a run of the same model on the same finding or image."""
        record, frame = document.record, document.shown_frame
        finding_id = finding.id if finding else ""

        def answered(results: list[StoredPrediction]) -> None:
            done(results[0])

        def grew(shown: Map) -> None:
            run.growing = shown
            self.changed.emit()

        def ended() -> None:
            self._runs.remove(run)
            self.changed.emit()

        job = self._jobs.start(
            card.recipe.title,
            JOBS + "predict_image",
            card.path,
            record,
            frame,
            finding,
            done=answered,
            failed=failed,
            partial=grew,
            progressed=lambda _: self.progressed.emit(),
            ended=ended,
            key=f"classify/{record.id}/{frame}/{finding_id}/{card.name}",
            owner=self,
        )
        run = ModelRun(record.id, frame, card.name, job)
        self._runs.append(run)
        self.changed.emit()
