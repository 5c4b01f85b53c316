import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import cohen_kappa_score

from mammoviewer.domain.consensus import Rule, disagreement_maps, propose, staple
from mammoviewer.domain.distance import hausdorff_95
from mammoviewer.domain.finding import Basis, Finding, Kind, Origin, Pathology
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.kappa import cohen, fleiss
from mammoviewer.domain.matching import dice, disagreement, match
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reading, Summary
from mammoviewer.imaging.header import Spacing, SpacingBasis
from tests.project.samples import ANN, HEADER, box


def readings(*marks):
    return [Reading(1, ANN, 1, tuple(own), Summary(clear=not own)) for own in marks]


def test_the_better_overlap_wins_and_points_match_what_they_touch():
    a, near, nearer, far = box(0), box(50), box(10), box(600)
    point, beside = Finding(Outline.point(650, 150)), Finding(Outline.point(400, 900))
    groups = match([[a, far], [near, nearer, point], [beside]], HEADER)
    assert groups == [
        (a, nearer, None),
        (far, point, None),
        (None, near, None),
        (None, None, beside),
    ]


def test_a_sliver_of_overlap_or_a_distant_slice_is_no_match():
    assert len(match([[box(0)], [box(95)]], HEADER)) == 2
    assert len(match([[box(0)], [box(0, frame=9)]], HEADER)) == 2
    assert len(match([[box(0)], [box(0, frame=2)]], HEADER)) == 1


@given(st.lists(st.lists(st.integers(0, 400), max_size=4), max_size=4))
def test_matching_keeps_each_finding_once_under_its_own_reader(places):
    marks = [[box(x) for x in own] for own in places]
    groups = match(marks, HEADER)
    for index, own in enumerate(marks):
        assert sorted(g[index].id for g in groups if g[index]) == sorted(f.id for f in own)


def test_disagreement():
    benign, malignant = (box(0, pathology=p) for p in (Pathology.BENIGN, Pathology.MALIGNANT))
    assert disagreement(readings([], []), HEADER) == 0
    assert disagreement(readings([benign], [box(20)]), HEADER) == pytest.approx(0.2)
    assert disagreement(readings([benign], [malignant]), HEADER) == 0.75
    assert disagreement(readings([benign], []), HEADER) == 1
    rated = {text: [box(0, descriptors={"assessment": text})] for text in ("3", "4a", "5")}
    assert disagreement(readings(rated["4a"], rated["5"]), HEADER) == 0
    assert disagreement(readings(rated["4a"], rated["3"]), HEADER) == 0.75


def test_dice_and_hausdorff_distance_agree_with_pixel_methods():
    a, b = Outline.ellipse(100, 100, 500, 400), Outline.polygon([(150, 80), (600, 200), (200, 450)])
    masks = [outline.mask((500, 700)) for outline in (a, b)]
    assert dice(a, b) == pytest.approx(2 * (masks[0] & masks[1]).sum() / np.sum(masks), abs=2e-3)
    edges = [mask & ~ndimage.binary_erosion(mask) for mask in masks]
    away = [ndimage.distance_transform_edt(~edge, sampling=0.1) for edge in edges]
    expected = max(np.percentile(away[0][edges[1]], 95), np.percentile(away[1][edges[0]], 95))
    assert hausdorff_95(a, b, HEADER.spacing) == pytest.approx(expected, rel=0.03)


def test_hausdorff_distance_uses_each_axis_spacing():
    a, spacing = Outline.box(0, 0, 100, 100), Spacing(0.2, 0.05, SpacingBasis.STATED)
    assert hausdorff_95(a, a.moved(10, 0), spacing) == pytest.approx(0.5)
    assert hausdorff_95(a, a.moved(0, 10), spacing) == pytest.approx(2.0)


@pytest.mark.parametrize("weights", [None, "quadratic"])
def test_cohens_kappa_agrees_with_scikit_learn(weights):
    rng = np.random.default_rng(0)
    first = rng.choice([0, 1, 3, 4], 200)
    second = np.where(rng.random(200) < 0.6, first, rng.choice([0, 1, 3, 4], 200))
    kappa = cohen(list(zip(first, second, strict=True)), 5, weighted=bool(weights))
    expected = cohen_kappa_score(first, second, labels=range(5), weights=weights)
    assert kappa.value == pytest.approx(expected)
    assert kappa.low < expected < kappa.high


def test_the_interval_matches_the_large_sample_formula_and_respects_patients():
    ratings = [(0, 0)] * 160 + [(1, 1)] * 160 + [(0, 1)] * 40 + [(1, 0)] * 40
    half_width = 1.96 * np.sqrt(0.8 * 0.2 / 400) / 0.5
    kappa = cohen(ratings, 2)
    assert (kappa.low, kappa.high) == pytest.approx((0.6 - half_width, 0.6 + half_width), abs=0.01)
    copies = cohen(ratings * 4, 2, patients=list(range(400)) * 4)
    assert (copies.low, copies.high) == pytest.approx((kappa.low, kappa.high))


def test_fleiss_kappa_of_the_textbook_table():
    table = [
        [0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7],
    ]  # fmt: skip
    assert fleiss([np.repeat(range(5), row) for row in table], 5).value == pytest.approx(
        0.210, 1e-3
    )


def test_kappa_says_when_it_has_no_value_or_interval():
    assert cohen([(1, 1)] * 5, 2).value is None
    assert fleiss([[1, 1, 1]] * 5, 2).value is None
    assert cohen([], 2).value is fleiss([], 2).value is None
    perfect = cohen([(0, 0), (1, 1)] * 5, 2)
    assert (perfect.value, perfect.low) == (1, None)


@pytest.mark.parametrize("readers", [2, 3, 6])
def test_staple_agrees_with_simpleitk(readers):
    rng = np.random.default_rng(readers)
    masks = [
        Outline.ellipse(*np.array([30, 30, 90, 80]) + rng.normal(0, 7, 4)).mask((110, 120))
        for _ in range(readers)
    ]
    oracle = sitk.STAPLEImageFilter()
    expected = oracle.Execute([sitk.GetImageFromArray(mask.astype(np.uint8)) for mask in masks])
    inside, sensitivity, specificity = staple(masks)
    assert inside == pytest.approx(sitk.GetArrayFromImage(expected), abs=1e-4)
    assert sensitivity == pytest.approx(oracle.GetSensitivity(), abs=1e-4)
    assert specificity == pytest.approx(oracle.GetSpecificity(), abs=1e-4)


@pytest.mark.parametrize(
    ("rule", "lesions", "left", "right"),
    [(Rule.MAJORITY, 2, 120, 220), (Rule.UNION, 3, 100, 240), (Rule.INTERSECTION, 1, 140, 200)],
)
def test_consensus_rules(rule, lesions, left, right):
    marks = readings([box(100), box(500)], [box(120), box(500)], [box(140), box(0, 700)])
    findings, summary = propose(marks, HEADER, rule)
    assert len(findings) == lesions and not summary.clear
    assert findings[0].outline.bounds == (left, 100, right, 200)
    assert to_geometry(findings[0].outline).area == (right - left) * 100
    assert (findings[0].origin, findings[0].method) == (Origin.CONSENSUS, rule)


def test_staple_follows_the_readers_who_agree():
    marks = readings([box(100)], [box(101)], [box(100, 101)], [box(150, 130)])
    (finding,), _ = propose(marks, HEADER, Rule.STAPLE)
    assert dice(finding.outline, marks[0].findings[0].outline) > 0.97


def test_a_tie_settles_nothing_and_a_biopsy_outweighs_opinions():
    assert propose(readings([box(0)], []), HEADER, Rule.MAJORITY) == ((), Summary(clear=False))
    assert propose(readings([box(0)], [], []), HEADER, Rule.MAJORITY) == ((), Summary(clear=True))
    benign = box(0, pathology=Pathology.BENIGN, basis=Basis.OPINION)
    proven = box(0, kind=Kind.ASYMMETRY, pathology=Pathology.MALIGNANT, basis=Basis.BIOPSY)
    (finding,), _ = propose(readings([benign], [benign], [proven]), HEADER, Rule.MAJORITY)
    assert (finding.kind, finding.pathology) == (Kind.MASS, Pathology.MALIGNANT)
    (finding,), _ = propose(readings([benign], [proven]), HEADER, Rule.MAJORITY)
    assert finding.kind is Kind.UNSPECIFIED
    imported = box(0, pathology=Pathology.MALIGNANT, origin=Origin.IMPORTED)
    (finding,), _ = propose(readings([benign], [benign], [imported]), HEADER, Rule.MAJORITY)
    assert finding.pathology is Pathology.MALIGNANT


def test_the_disagreement_map_covers_what_only_one_marked():
    (picture,) = disagreement_maps(readings([box(100)], [box(120)]), HEADER, 0)
    pixel_area = picture.box.width * picture.box.height / picture.values.size
    assert picture.values.sum() * pixel_area == pytest.approx(2 * 20 * 100, rel=0.02)
