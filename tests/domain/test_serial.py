import json

import numpy as np
import pytest

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.serial import decode, encode
from mammoviewer.imaging.header import Header, Spacing, SpacingBasis

STORED = (
    '{"outline":{"shape":"box","bounds":[1.0,2.0,3.5,4.0]},"kind":"mass","pathology":"unknown",'
    '"basis":"unknown","note":"gr\\u00f6\\udcdfer","frame":0,"descriptors":{"shape":"oval"},'
    '"edition":"","lesion":"","origin":"drawn","method":"","saw_model":false,"id":"a"}'
)


def test_a_finding_keeps_the_text_that_earlier_releases_stored():
    box, terms = Outline.box(1, 2, 3.5, 4), {"shape": "oval"}
    finding = Finding(box, Kind.MASS, note="grö\udcdfer", descriptors=terms, id="a")
    assert encode(finding.to_json()) == STORED and decode(STORED, Finding) == finding


def test_numpy_numbers_are_stored_as_plain_ones():
    header = Header(np.int64(2), 3, spacing=Spacing(np.float64(0.1), 0.2, SpacingBasis.USER))
    assert decode(encode(header), Header) == header


@pytest.mark.parametrize(
    "change", [{"note": 1}, {"kind": "x"}, {"descriptors": {"a": 1}}, {"outline": {"shape": "box"}}]
)
def test_a_wrong_type_is_refused(change):
    with pytest.raises(ValueError):
        decode(json.dumps(json.loads(STORED) | change), Finding)
