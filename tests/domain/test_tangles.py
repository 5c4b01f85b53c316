"""Outlines that are cheap to write and dear to compute with are refused, or made cheap."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from mammoviewer.__main__ import main
from mammoviewer.domain import editing, matching
from mammoviewer.domain.consensus import Rule, propose
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_mask, to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.tangles import why_refused
from mammoviewer.exchange.dicom.graphics import Graphic, graphics_of, outline_of
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, HEADER, add_picture, breast, read

RANDOM = np.random.default_rng(0).random((2000, 2))
TANGLE = Outline.polygon(RANDOM * 50 + 50)


def star(points, step):
    """It crosses itself points x (step - 1) times."""
    angles = 2 * np.pi * step * np.arange(points) / points
    return Outline.polygon(100 + 50 * np.column_stack([np.cos(angles), np.sin(angles)]))


def comb():
    """500 teeth that fill half of a square of 50."""
    teeth = np.column_stack([np.tile([1, 50, 50, 1], 500), np.linspace(0, 50, 1000).repeat(2)])
    return np.concatenate([teeth, [[0, 50], [0, 0]]])


def test_the_limit_is_on_crossings_and_not_on_points():
    assert not why_refused(star(499, 3)) and not why_refused(star(20_000, 1))
    assert "crosses" in why_refused(star(503, 3)) and "crosses" in why_refused(star(101, 50))


@pytest.mark.parametrize(
    "outline",
    [
        TANGLE,
        Outline.polygon((RANDOM * 50).round()),
        Outline.polygon([[0, 0], [50, 50], [0, 50]] * 700),
        Outline.polygons([Outline.box(*p, *p + 40).parts[0] for p in RANDOM * 9]),
        Outline.polygons([Outline.box(-n, -n, n, n).parts[0] for n in range(1, 300)] * 4),
    ],
)
def test_a_tangle_is_refused_and_a_stored_one_has_a_small_valid_geometry(outline):
    assert why_refused(outline)
    geometry = to_geometry(outline)
    assert geometry.is_valid and shapely.get_num_coordinates(geometry) < 4 * 64**2
    assert shapely.box(*outline.bounds.grown(1e-6)).covers(geometry)


def test_a_speckled_mask_stays_exact():
    mask = np.random.default_rng(0).random((80, 80)) < 0.5
    outline = from_mask(mask)
    assert not why_refused(outline) and to_geometry(outline).area == mask.sum()


def test_a_stored_tangle_keeps_the_area_of_its_mask():
    fine = TANGLE.mask((500, 500), TANGLE.bounds).mean() * 50**2
    assert to_geometry(TANGLE).area == pytest.approx(fine, rel=0.05)


@given(st.integers(0, 1000), st.integers(17, 40))
def test_a_few_crossings_are_mended_as_geos_does(seed, count):
    ring = np.random.default_rng(seed).random((count, 2)) * 50
    mended, oracle = to_geometry(Outline.polygon(ring)), shapely.make_valid(shapely.Polygon(ring))
    assert mended.is_valid and mended.symmetric_difference(oracle).area < 1e-6


def test_crossed_combs_are_compared_on_a_grid():
    across, down = Outline.polygon(comb()), Outline.polygon(comb()[:, ::-1])
    assert matching.dice(across, down) == pytest.approx(0.5, abs=0.05)


def test_a_scribble_encloses_what_it_covers():
    area = to_geometry(editing.enclosed(RANDOM * 50))
    assert area.covers(shapely.box(5, 5, 45, 45)) and area.area < 51**2


@pytest.mark.parametrize("spread", [0, 1, 500])
def test_a_crowd_of_findings_is_matched_without_comparing_all_pairs(spread, monkeypatch):
    first = [Finding(Outline.box(*p, *p + 100)) for p in RANDOM[:300] * spread]
    second = [Finding(finding.outline) for finding in first]
    calls, likeness = [], matching.likeness
    monkeypatch.setattr(matching, "likeness", lambda *given: calls.append(0) or likeness(*given))
    groups = matching.match([first, second], HEADER)
    assert len(groups) == 300 and all(a.outline == b.outline for a, b in groups)
    assert len(calls) < 3000


def test_an_import_names_the_tangle_and_takes_the_rest(tmp_path, capsys):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        add_picture(project, tmp_path / "a.png", breast(0))
        shapes = [{"label": "mass", "points": p.tolist()} for p in (RANDOM * 50, RANDOM[:3] * 50)]
        (tmp_path / "a.json").write_text(json.dumps({"imagePath": "a.png", "shapes": shapes}))
        main(["import", str(tmp_path / "a.json"), "--project", str(project.path)])
        assert "crosses or overlaps itself" in "".join(capsys.readouterr())
        assert [len(reading.findings) for reading in project.readings.of_image(1)] == [1]


@pytest.mark.parametrize(
    "command",
    [
        "audit",
        "agreement",
        "consensus",
        "report --reader Ann -o r.pdf",
        "export --reader Ann --format coco -o out",
    ],
)
@pytest.mark.slow
def test_a_project_that_holds_a_tangle_still_works(tmp_path, monkeypatch, command, qapp):
    monkeypatch.chdir(tmp_path)
    with Project(tmp_path / "p.mvproj", create=True) as project:
        add_picture(project, tmp_path / "a.png", breast(0), spacing=HEADER.spacing)
        read(project, 1, ANN, Finding(TANGLE))
        read(project, 1, BOB, Finding(TANGLE.moved(1, 1)))
    assert main([*command.split(), "--project", "p.mvproj"]) == 0


@pytest.mark.parametrize("rings", [[(RANDOM * 50).round()], (RANDOM * 50).reshape(-1, 4, 2)])
def test_tangled_dicom_graphics_are_handed_on_to_be_refused(rings):
    graphics = [Graphic("POLYLINE", np.concatenate([ring, ring[:1]])) for ring in rings]
    assert "crosses" in why_refused(outline_of(graphics))


@pytest.mark.parametrize("slit", [False, True])
def test_a_speckled_outline_comes_back_from_dicom_graphics(slit):
    mask = np.random.default_rng(0).random((60, 60)) < 0.7
    graphics = graphics_of(from_mask(mask), mask.shape, slit=slit)
    assert (outline_of(graphics).mask(mask.shape) == mask).all()


def test_crossed_combs_have_a_small_consensus():
    outlines = [Outline.polygon(comb()), Outline.polygon(comb()[:, ::-1])]
    readings = [Reading(1, ANN, findings=(Finding(outline),)) for outline in outlines]
    [finding], _ = propose(readings, HEADER, Rule.UNION)
    assert finding.outline.vertex_count < 4 * 64**2
