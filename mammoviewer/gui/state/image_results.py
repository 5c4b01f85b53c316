"""The model results of one open image."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mammoviewer.domain.finding import Finding
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.project.predictions import StoredPrediction, every_prediction
from mammoviewer.project.results import staleness, standing_findings
from mammoviewer.project.store import Project


class FailedRun(NamedTuple):
    """A run that gave no result: the model refused, or it broke."""

    model: str
    finding_id: str
    purpose: Purpose
    error: Exception


@dataclass
class ImageResults:
    """What the project holds of an image, and what has happened since it was opened."""

    stored: dict[str, StoredPrediction] = field(default_factory=dict)
    unstored: set[str] = field(default_factory=set)
    """Keys of results that the project would not take."""
    picks: list[str] = field(default_factory=list)
    """Keys of the results that were made or chosen here, the latest first."""
    failures: list[FailedRun] = field(default_factory=list)
    others: list[Finding] = field(default_factory=list)
    """The other readers' findings."""

    def read(self, project: Project, document: Document) -> None:
        image_id, reader = document.record.id, document.reading.reader
        found = {s.key: s for s in every_prediction(project.database, image_id) if not s.background}
        for key, own in self.stored.items():
            # A result made here stays as it is: its stored copy has maps of only 8 bits.
            if key in self.unstored or (key in found and found[key].time == own.time):
                found[key] = own
        self.stored = found
        readings = project.readings.of_image(image_id) if found else ()
        self.others = standing_findings(r for r in readings if r.reader.id != reader.id)

    def on_frame(self, frame: int) -> list[StoredPrediction]:
        """The latest first."""
        found = (stored for stored in self.stored.values() if stored.frame == frame)
        return sorted(found, key=lambda stored: stored.time, reverse=True)

    def foremost(self, results: list[StoredPrediction]) -> StoredPrediction | None:
        """The one last picked, or else the first. None of a model that just failed stands in."""
        failed = {failure.model for failure in self.failures}
        sound = {stored.key: stored for stored in results if stored.prediction.model not in failed}
        return next((sound[key] for key in (*self.picks, *sound) if key in sound), None)

    def pick(self, stored: StoredPrediction) -> None:
        self.picks = [*dict.fromkeys((stored.key, *self.picks))]
        self.forget_failures(stored.prediction.model)

    def forget_failures(self, model: str) -> None:
        self.failures = [failure for failure in self.failures if failure.model != model]

    def staleness(self, document: Document, stored: StoredPrediction) -> str:
        """Why a result no longer describes its finding, even in mid-drag; empty while it does."""
        findings = self.others
        if own := document.reading.finding(stored.finding_id):
            dragged = document.draft if own.id == document.selected_id else None
            findings = [replace(own, outline=dragged) if dragged else own]
        reason = staleness(stored, findings)
        return reason and f"Stale: {reason}"
