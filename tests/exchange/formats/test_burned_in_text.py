"""A picture leaves without its burned-in text and with its findings, or is listed as left out."""

import numpy as np
import pytest
from PIL import Image

from mammoviewer.__main__ import main
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.project.store import Project
from tests.imaging.lettering import burned, film, ink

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
@pytest.mark.parametrize("negative", [False, True])
def test_no_name_leaves_from_the_air_the_skin_or_the_breast(lab, write, negative):
    letters = sum(ink(FILM.shape, *at) for at in ((600, 40), (400, 480), (60, 750))) > 0
    pixels = burned(FILM, letters)
    lab.read(lab.picture("a.png", 255 - pixels if negative else pixels), MASS)
    status, out = write(lab)
    (file,) = (out / "images").iterdir()
    values, mass = read_mammogram(file).values(), MASS.outline.bounds.slices
    assert not status and not values[letters].any()
    assert values[mass] == pytest.approx(FILM[mass] / 255, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("write", [export, lambda lab: export(lab, "crops"), pack])
def test_a_name_over_a_finding_leaves_the_picture_out_and_lists_it(lab, write, capsys):
    lab.read(lab.picture("clean.png", FILM), MASS)
    lab.read(lab.picture("named.png", burned(FILM, ink(FILM.shape, 120, 570))), MASS)
    status, out = write(lab)
    said = capsys.readouterr()
    assert not status and len(list((out / "images").iterdir())) == 1
    assert "named.png: left out, because burned-in text lies over a finding" in said.err
    assert "1 image" in said.out and "clean.png" not in said.err
    if write is pack:
        with Project(out / "reading.mvproj") as packed:
            assert len(packed.images.all()) == 1


def test_no_pack_is_made_of_nothing(lab, capsys):
    lab.read(lab.picture("named.png", burned(FILM, ink(FILM.shape, 120, 570))), MASS)
    status, out = pack(lab)
    assert status and not out.exists()
    assert "no image could be packed" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("write", [export, pack])
def test_a_finding_that_blanking_would_erase_is_listed(lab, write, capsys):
    pixels = FILM.copy()
    pixels[60:100, 700:740] = 150
    lab.read(lab.picture("clean.png", FILM), Finding(Outline.box(400, 500, 600, 620)))
    lab.read(lab.picture("node.png", pixels), Finding(Outline.box(695, 55, 745, 105)))
    write(lab)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "left out" in line)
    assert "node.png: left out, because a finding lies outside the breast" in line


@pytest.mark.slow
def test_each_breast_of_a_pair_gives_its_crop(lab):
    pair = np.hstack([FILM, film(side="R", seed=1)])
    lab.read(lab.picture("a.png", pair), MASS, Finding(Outline.box(1434, 540, 1514, 620)))
    left, right = sorted((lab.export("crops") / "crops").rglob("*.png"))
    assert np.array_equal(Image.open(left), pair[524:636, 134:246])
    assert np.array_equal(Image.open(right), pair[524:636, 1418:1530])
