"""Which stored model results still belong to a reading."""

from mammoviewer.findings.reading import Reading
from mammoviewer.project.predictions import StoredPrediction, predictions_of
from mammoviewer.project.store import Project


def current_results(project: Project, reading: Reading) -> list[StoredPrediction]:
    """Those about the whole image, and those about a finding that has not changed since."""
    outlines = {finding.id: finding.outline for finding in reading.findings}
    return [
        stored
        for stored in predictions_of(project, reading.image_id)
        if not stored.finding_id or outlines.get(stored.finding_id, False) == stored.region
    ]
