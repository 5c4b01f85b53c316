"""A picture leaves without its burned-in text and with its findings, or is listed as left out."""

import numpy as np
import pytest
from PIL import Image

from mammoviewer.__main__ import main
from mammoviewer.findings.finding import Finding
from mammoviewer.findings.outline import Outline
from tests.imaging.lettering import film

FILM = film()
MASS = Finding(Outline.box(150, 540, 230, 620))


def pack(lab):
    out = lab.root / "pack"
    return main(["pack", "--project", str(lab.project), "--reader", "Bo", "-o", str(out)]), out


def export(lab, format="csv"):
    out = lab.root / "out"
    command = ["export", "--project", str(lab.project), "--format", format, "--images"]
    return main([*command, "-o", str(out)]), out


@pytest.mark.parametrize("write", [export, pack])
def test_a_finding_that_blanking_would_erase_is_listed(lab, write, capsys):
    pixels = FILM.copy()
    pixels[60:100, 700:740] = 150
    lab.read(lab.picture("clean.png", FILM), Finding(Outline.box(400, 500, 600, 620)))
    lab.read(lab.picture("node.png", pixels), Finding(Outline.box(695, 55, 745, 105)))
    write(lab)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "left out" in line)
    assert "node.png: left out, because a finding lies outside the breast" in line


def test_each_breast_of_a_pair_gives_its_crop(lab):
    pair = np.hstack([FILM, film(side="R", seed=1)])
    lab.read(lab.picture("a.png", pair), MASS, Finding(Outline.box(1434, 540, 1514, 620)))
    left, right = sorted((lab.export("crops") / "crops").rglob("*.png"))
    assert np.array_equal(Image.open(left), pair[524:636, 134:246])
    assert np.array_equal(Image.open(right), pair[524:636, 1418:1530])
