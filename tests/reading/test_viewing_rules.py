"""Tiles, true size, corner text, titles, captions and opened files, without a window."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoviewer.domain.finding import Finding, Kind, Origin, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Visibility
from mammoviewer.errors import UserError
from mammoviewer.imaging.greyscale import Look, plain_greyscale
from mammoviewer.imaging.header import Header, Spacing, SpacingBasis
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.reading import captions, corner_text, opened_files, zoom
from mammoviewer.reading.titles import titled_views

TENTH = Spacing(0.1, 0.1, SpacingBasis.USER)
HEADER = Header(
    40, 30, side="L", view="CC", patient_name="Doe", patient_id="7", study_date="2024-03-05"
)
IMAGE = Mammogram(HEADER, np.full((40, 30), 90, np.uint16), plain_greyscale(255))
OPEN = Visibility(Reader("me", "Me"))
PRESENTING = replace(OPEN, presenting=True)


def record(**fields):
    header = replace(HEADER, **fields)
    return ImageRecord(path=Path("a.dcm"), digest="0", size=0, modified_ns=0, header=header)


def texts(lines):
    return [line.text for line in lines]


def test_tiles_overlap_and_run_in_a_serpentine():
    points = np.argwhere(np.ones((201, 151))).astype(float)
    corners = [(0, 0), (50, 0), (100, 0), (100, 50), (50, 50), (0, 50)]
    assert zoom.tile_corners(points, 100, 100) == corners
    assert zoom.tile_corners(np.array([[10.0, 20], [60, 50]]), 100, 100) == [(0, 0)]


@given(st.lists(st.tuples(*[st.floats(-500, 3000)] * 2), min_size=1), st.integers(100, 900))
def test_tiles_cover_every_point_and_none_is_empty(places, side):
    points = np.array(places)
    corners = np.array(zoom.tile_corners(points, side, side, margin=4))
    offsets = points[:, None] - corners[None]
    inside = ((offsets >= -1e-6) & (offsets <= side + 1e-6)).all(axis=2)
    assert inside.any(axis=1).all() and inside.any(axis=0).all()


def test_true_scale():
    assert zoom.true_scale(TENTH, 1920, 480) == pytest.approx(0.4)
    with pytest.raises(UserError, match="Calibrate"):
        zoom.true_scale(None, 1920, 480)


@pytest.mark.parametrize(
    ("spacing", "scale", "length", "start"),
    [(TENTH, 1, 100, "10 mm"), (TENTH, 0.5, 100, "20 mm"), (None, 2, 100, "50 px")],
)
def test_the_scale_bar_is_a_round_length(spacing, scale, length, start):
    pixels, caption = corner_text.scale_bar(spacing, scale)
    assert pixels == pytest.approx(length) and caption.startswith(start)


def test_warnings_follow_the_view():
    lines = corner_text.image_lines(
        record(), IMAGE, OPEN, prior=True, mirrored=True, badges=["", "ENHANCED"]
    )
    assert texts(lines) == ["LCC", "PRIOR 2024-03-05", "Mirrored to hang", "ENHANCED"]
    unknown = corner_text.image_lines(record(side=None, view=None), IMAGE, OPEN)
    assert texts(unknown) == ["Side and view unknown"]


def test_identity_is_left_out_in_presentation_mode():
    assert texts(corner_text.identity_lines(record(), OPEN)) == ["Doe", "7", "2024-03-05"]
    assert texts(corner_text.identity_lines(record(patient_name=""), OPEN, prior=True)) == ["7"]
    assert corner_text.identity_lines(record(), PRESENTING) == []
    lines = corner_text.image_lines(record(), IMAGE, PRESENTING, prior=True)
    assert texts(lines) == ["LCC", "PRIOR"]


def test_the_display_lines_say_what_was_changed():
    size, preset = texts(corner_text.display_lines(IMAGE.greyscale, Look(), 1))
    assert size.endswith("1:1") and "adjusted" not in preset
    look = Look(shift=0.1, inverted=True)
    size, preset = texts(corner_text.display_lines(IMAGE.greyscale, look, 0.25))
    assert size.endswith("25%") and preset.endswith("adjusted, inverted")


def test_titles_tell_repeats_and_raw_images_apart():
    images = record(), record(), record(for_processing=True), record(side=None, view=None)
    study = Study(tuple(replace(image, id=number) for number, image in enumerate(images)))
    assert [title for title, _ in titled_views(study)] == ["LCC", "Image", "LCC (2)", "LCC raw"]


def test_captions():
    mass = Finding(Outline.ellipse(0, 0, 20, 10), Kind.MASS, pathology=Pathology.BENIGN)
    assert captions.finding_caption(mass, HEADER) == "Mass, benign"
    assert captions.finding_caption(Finding(None), HEADER) == "Finding, no place"
    assert captions.axes_caption(mass.outline, TENTH) == "2.0 × 1.0 mm"
    assert captions.size_caption(mass, None, IMAGE).endswith("Mean value 90.0")
    traced = replace(mass, origin=Origin.THRESHOLD, method="otsu", saw_model=True)
    assert captions.origin_caption(traced) == "Threshold (otsu), after seeing a model's result"
    assert captions.measurement_caption([(0, 0), (30, 40)], TENTH).startswith("5.0 mm")
    assert captions.measurement_caption([(9, 0), (0, 0), (0, 9)], None) == "90.0°"


def test_notes_count_only_beside_truth(tmp_path):
    truth, notes, other = (tmp_path / name for name in ("manifest.csv", "README.md", "a.xyz"))
    truth.write_text("image,pathology,x0,y0,x1,y1\na.png,benign,1,2,3,4")
    notes.write_text("A data set")
    other.write_text("?")
    assert opened_files.sort_files([truth, notes, other]) == ([], [truth], [notes])
    assert opened_files.sort_files([notes, other]) == ([], [], [])
    assert opened_files.common_source([truth]) == (truth, ())
    assert opened_files.common_source([truth, notes]) == (tmp_path, (truth, notes))


def test_a_lone_table_is_truth_whatever_its_columns(tmp_path):
    (table := tmp_path / "de.csv").write_text("Bild;Befund\na.png;maligne")
    assert opened_files.sort_files([table]).truth == [table]
