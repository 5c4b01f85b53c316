"""Weighing mass marks against a study's other views, on known values."""

import pytest

from mammoviewer.methods.mass_views import Candidate, SearchedView, weigh


def mass(logit=1.0, depth=80.0, radius=8.0, above=0.0):
    return Candidate(logit, 0.0, radius, (depth, depth, above))


def view(label, *candidates, guessed_mm=None):
    return SearchedView(label[0], label[1:], candidates, guessed_mm)


def first(*views):
    return weigh(views)[0][0]


def test_a_partner_at_the_same_depth_and_size_adds_half_of_its_logit():
    (cc,), (far, mlo) = weigh([view("LCC", mass(1)), view("LMLO", mass(2, depth=150), mass(2))])
    assert (cc.in_study, mlo.in_study, far.in_study) == pytest.approx((2, 2.5, 1.25), abs=1e-6)
    assert (cc.pair, mlo.pair, far.pair) == (1, 1, 0)


@pytest.mark.parametrize(
    "other",
    [view("LMLO", mass(radius=30)), view("LCC", mass()), view("RMLO", mass()), view("LMLO")],
)
def test_another_size_the_same_view_or_the_other_breast_makes_no_pair(other):
    weighed = first(view("LCC", mass()), other)
    assert weighed.pair == 0 and weighed.in_study < 1


def test_images_with_no_side_are_never_compared():
    cc, mlo = (SearchedView(None, name, [mass()]) for name in ("CC", "MLO"))
    assert first(cc, mlo) == first(cc)


def test_each_lesion_has_a_number_of_its_own_and_a_repeated_view_joins_it():
    both = mass(2, depth=50), mass(1, depth=120)
    labels = ("LCC", "LMLO", "LMLO", "RCC", "RMLO")
    pairs = [[each.pair for each in row] for row in weigh([view(x, *both) for x in labels])]
    assert pairs[0] == pairs[1] == pairs[2] and pairs[3] == pairs[4]
    assert sorted(pairs[0] + pairs[3]) == [1, 2, 3, 4]


def test_the_nipple_counts_against_a_mark():
    at, away = (first(view("LCC", mass(depth=depth))).in_study for depth in (0, 90))
    assert away - at == pytest.approx(1.5)


def test_a_mirror_image_lowers_the_mark_but_not_the_breasts_own_evidence():
    alone = first(view("LCC", mass()))
    mirrored = first(view("LCC", mass()), view("RCC", mass(0.5)))
    assert alone.in_study - mirrored.in_study == pytest.approx(0.3 * 2)
    assert mirrored.in_breast == alone.in_breast
    assert first(view("LCC", mass()), view("RCC", mass(above=90))) == alone


def test_guessed_pixel_sizes_are_brought_together():
    cc = view("LCC", mass(depth=120, radius=12), guessed_mm=0.3)
    mlo = view("LMLO", mass(depth=80, radius=8), guessed_mm=0.2)
    assert first(cc, mlo).in_study == pytest.approx(1.5)
