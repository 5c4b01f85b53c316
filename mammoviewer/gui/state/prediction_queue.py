"""The model runs that are waiting or under way. They outlast a change of image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Map
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session
from mammoviewer.project.predictions import StoredPrediction, background_results

if TYPE_CHECKING:
    from mammoviewer.models.model_file import Card


@dataclass(eq=False)
class QueuedRun:
    """One model's run on a finding, an image or a study."""

    image_ids: list[int]
    frame: int
    card: "Card"
    job: Job
    growing: Map | None = None
    """The map so far."""


class PredictionQueue(QObject):
    """Runs models in the model process, in the order in which they were asked."""

    changed = Signal()
    """A run began, ended or added to its map."""
    progressed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._runs: list[QueuedRun] = []
        session.project_changed.connect(lambda: session.jobs.cancel_owned(self))

    def on(self, document: Document) -> list[QueuedRun]:
        """Oldest first."""
        image_id = document.record.id
        return [run for run in self._runs if image_id in run.image_ids and not run.job.cancelled]

    def start(
        self,
        card: "Card",
        record: ImageRecord,
        frame: int,
        finding: Finding | None,
        done: Callable[[list[StoredPrediction]], object],
        failed: Callable[[Exception], object],
        *,
        alone: bool = False,
        occlusion: bool = False,
    ) -> None:
        """It replaces only a run of the same model on the same finding, image or study.

        With `alone`, a model that compares views gets only this image.
        """
        project = self._session.project
        whole = card.input == "study" or (card.recipe.compares_views and not alone)
        study = project.studies.of(record).images if whole else ()
        by_frame = card.input != "study" and record.header.frames > 1
        image_ids = [record.id] if by_frame or not study else [each.id for each in study]
        held = []
        if card.name in study_result.PARTS:
            found = background_results(project.database, study or (record,))
            held = [stored for stored in found if stored.prediction.model == card.name]

        def grew(shown: Map) -> None:
            run.growing = shown
            self.changed.emit()

        def ended() -> None:
            self._runs.remove(run)
            self.changed.emit()

        job = self._session.jobs.start(
            card.recipe.title,
            MODEL_JOBS + "predict_image",
            *(card.path, record, frame, finding, study, held, occlusion),
            done=done,
            failed=failed,
            partial=grew,
            progressed=lambda _: self.progressed.emit(),
            ended=ended,
            key=f"predict/{image_ids}/{frame}/{finding and finding.id}/{card.name}",
            owner=self,
            lane="long" if occlusion else "quick",
        )
        run = QueuedRun(image_ids, frame, card, job)
        self._runs.append(run)
        self.changed.emit()
