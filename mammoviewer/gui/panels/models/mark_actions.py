"""Going to a listed mark, and accepting or rejecting it."""

from dataclasses import dataclass
from functools import partial

from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.taken_marks import finding_at
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.models.mark_list import MarkRow
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.marks import MarkReview, MarkState
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.project.predictions import every_prediction
from mammoviewer.reporting.lesions import FindingOnImage


@dataclass(eq=False)
class MarkActions:
    """A mark's view is brought on screen before anything is done to it."""

    session: Session
    navigator: StudyNavigator
    canvas: ViewportGrid
    report: ReportSession
    lesions: LesionEditor
    predictions: PredictionService
    review: MarkReview

    def show(self, row: MarkRow) -> Document:
        session = self.session
        if not any(document.record.id == row.record.id for document in session.documents):
            self.navigator.open(row.record.id)
        session.activate(document := self.report.document_of(row.record))
        if self.canvas.active:
            self.canvas.navigation.reveal(self.canvas.active, row.mark.ring(least_radius=1).bounds)
        return document

    def accept(self, row: MarkRow) -> None:
        """The second mark of a pair to be accepted is linked with the first."""
        document = self.show(row)
        link = partial(self._link, document, row)
        self.review.accept(document, row.mark, row.stored.prediction.model, link)

    def reject(self, row: MarkRow) -> None:
        self.review.set_rejected(self.show(row), row.mark, row.state is MarkState.OPEN)

    def _link(self, document: Document, row: MarkRow, finding: Finding) -> None:
        added = document.reading.finding(finding.id)
        if added and row.mark.pair and (partner := self._partner(row)):
            self.lesions.link(document, added, partner)

    def _partner(self, row: MarkRow) -> FindingOnImage | None:
        """A finding that the reader drew or has linked already is left as it is."""
        project, own = self.session.project, row.stored
        run = own.prediction.model, own.signature, own.study
        for record in project.studies.of(row.record).images:
            stored = every_prediction(project.database, record.id, maps=False)
            marks = (
                (other.frame, mark)
                for other in (*self.predictions.revealed, *stored)
                if other.image_id == record.id != own.image_id
                and (other.prediction.model, other.signature, other.study) == run
                for mark in other.prediction.marks
                if mark.pair == row.mark.pair
            )
            for frame, mark in marks:
                found = finding_at(self.report.document_of(record).reading, frame, mark)
                if found and found.origin is Origin.MODEL and not found.lesion:
                    return FindingOnImage(record, found)
        return None
