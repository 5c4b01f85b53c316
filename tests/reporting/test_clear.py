import pytest

from mammoviewer.domain.reading import Summary
from mammoviewer.domain.report import Addendum, Report
from mammoviewer.reporting.clear import against_clear


@pytest.mark.parametrize(
    ("right", "left", "overall", "management", "addendum", "clear"),
    [
        ("", "", "", "", "", "RL?"),
        ("1", "2", "2", "routine screening", "", "RL?"),
        ("0", "1", "0", "additional imaging", "", "L"),
        ("1", "4A", "", "", "", "R"),
        ("3", "", "3", "", "", ""),
        ("1", "1", "0", "", "", ""),
        ("1", "1", "1", "tissue diagnosis", "", ""),
        ("1", "1", "1", "routine screening", "5", ""),
        ("0", "1", "0", "additional imaging", "1", "RL?"),
    ],
)
def test_which_breasts_may_be_clear(right, left, overall, management, addendum, clear):
    entries = {"R assessment": right, "L assessment": left, "assessment": overall}
    addenda = (Addendum("", "Ann", "Revised", addendum),) * bool(addendum)
    report = Report("ann", "Ann", entries | {"management": management}, addenda=addenda)
    sides = {"R": "R", "L": "L", "?": None}
    assert "".join(s for s in sides if not against_clear(Summary(), sides[s], report)) == clear


def test_an_images_own_assessment_counts_without_a_report():
    assert "category 5" in against_clear(Summary(assessment="5"), "L", Report("ann", "Ann"))
