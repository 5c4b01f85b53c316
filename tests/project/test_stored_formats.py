"""Projects as each release wrote them, on the demo's phantoms. These files are never rewritten."""

import shutil
from pathlib import Path

from mammoviewer.findings.outline import Outline
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project


def test_format_1_opens_whole(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored/format-1.sqlite", tmp_path / "old.mvproj")
    with Project(path) as project:
        assert project.images.count() == 20
        header = project.images.get(1).header
        assert (header.label, header.study_date, header.spacing.row) == ("RCC", "2026-03-12", 1.875)
        truth, own = project.readings.of_image(1)
        assert [finding.pathology for finding in truth.findings] == ["malignant"]
        mass, point = own.findings
        assert (mass.pathology, mass.note, len(mass.outline.parts[0])) == ("benign", "größer", 2)
        assert point.outline == Outline.point(3.5, 4.5)
        assert project.database.value("SELECT count(*) FROM revisions WHERE finding_id = 'a'") == 2
        (result,) = predictions_of(project, 1)
        assert (result.prediction.score, result.region) == (0.25, mass.outline)
