import time

import pytest

from mammoviewer.curation.questions import assessment_of
from mammoviewer.domain.assessment import advice_of, is_abnormal
from mammoviewer.domain.reading import Reader, Reading, Summary
from mammoviewer.times import zoned_time


@pytest.mark.parametrize(
    ("spellings", "advice", "abnormal"),
    [
        (["", "normal", "7", "R4"], "", False),
        (["1", " 2 ", "BI-RADS 1"], "routine", False),
        (["0"], "recall", True),
        (["3", "birads-3"], "follow up", True),
        (["4", "4a", "BI-RADS 4B", "5", "6"], "biopsy", True),
    ],
)
def test_what_an_assessment_calls_for(spellings, advice, abnormal):
    assert {(advice_of(text), is_abnormal(text)) for text in spellings} == {(advice, abnormal)}


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to set the time zone")
def test_a_signature_says_its_time_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        shown = [zoned_time(f"2026-03-12T23:30:00{offset}") for offset in ("+00:00", "+01:00")]
    time.tzset()
    assert shown == ["2026-03-13 08:30 UTC+0900", "2026-03-12 23:30 UTC+0100"]


@pytest.mark.parametrize(("text", "step"), [("BI-RADS 4B", "4"), (" 6", "5"), ("0", ""), ("", "")])
def test_agreement_reads_a_category_however_it_is_spelled(text, step):
    reading = Reading(1, Reader("ann", "Ann"), summary=Summary(assessment=text))
    assert assessment_of(reading) == step
