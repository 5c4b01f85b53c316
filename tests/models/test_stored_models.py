"""Models as a release wrote them, by `stored/write_models.py`. These files are never rewritten."""

import json
from pathlib import Path

import pytest

import mammoviewer as mv

STORED = Path(__file__).parent / "stored" / "format-3"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_format_3_gives_the_score_that_its_release_gave(name, tmp_path):
    code = (STORED / "own.txt").read_text("utf-8")  # Git may have changed its line ends.
    (tmp_path / "own.py").write_bytes(code.encode())
    mv.trust(tmp_path / "own.py")
    model = mv.load_model(STORED / f"{name}.mvmodel", device="cpu")
    said, card, was = (
        model.predict(mv.read_image(STORED / "picture.dcm")),
        model.card,
        EXPECTED[name],
    )
    assert (said.score, said.label) == (pytest.approx(was["score"], abs=1e-4), was["label"])
    ancestors = [each.name for each in card.ancestors]
    assert [card.task, list(card.classes), card.performance, ancestors] == was["card"]
