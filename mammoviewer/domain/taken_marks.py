"""Whether a detector's mark has become a finding."""

import shapely

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.reading import Reading


def holds(outline: Outline, x: float, y: float) -> bool:
    return bool(shapely.contains_xy(to_geometry(outline), x, y))


def finding_at(reading: Reading, frame: int, mark: Mark) -> Finding | None:
    """The finding that a mark has become. A cluster inside a mass is a finding of its own."""
    for finding in reading.lesions:
        if finding.outline and finding.frame == frame:
            alike = (finding.kind is Kind.CALCIFICATION) == (mark.kind is Kind.CALCIFICATION)
            if finding.outline == mark.outline or (
                alike and holds(finding.outline, mark.x, mark.y)
            ):
                return finding
    return None
