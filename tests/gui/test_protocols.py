"""Stepping through a reading protocol, priors, fitting, tiles and reading ahead."""

from itertools import permutations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from mammoviewer import locations
from mammoviewer.gui.panels.viewing.protocol_editor import ProtocolEditor
from mammoviewer.gui.panels.viewing.view_bar import ViewBar
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.gui.state.loader import Loader
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from tests.gui.driver import MIDDLE, RIGHT
from tests.gui.test_viewing import hung

VIEWS = ("RCC", "LCC", "RMLO", "LMLO")
OVERVIEW = list(VIEWS)


def write(folder, patient="A", date="20260101", views=VIEWS, shape=(256, 208), air=0, **more):
    """`air` adds empty detector beyond the nipple, and below the breast."""
    paths = []
    for label in views:
        seed = sum(map(ord, patient + date + label + str(more)))
        image = draw_phantom(side=label[0], view=label[1:], shape=shape, seed=seed).image
        dataset = phantom_dataset(image, patient=patient, date=date)
        pixels = np.pad(image.pixels, ((0, air), (air, 0) if label[0] == "R" else (0, air)))
        dataset.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
        dataset.update(more)
        paths.append(folder / f"{patient}-{date}-{label}-{len(more)}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


def open_study(ui, paths, *others):
    ui.open(*paths, *others)
    ui.app.navigator.open_study(ui.session.project.images.at(paths[0])[0].id)
    ui.settle()


@pytest.fixture
def with_prior(ui, tmp_path):
    open_study(ui, write(tmp_path), *write(tmp_path, date="20240101"), *write(tmp_path, "B"))
    return ui


def walk(ui, key="Right"):
    seen = []
    while not seen or hung(ui) != OVERVIEW:
        seen.append(", ".join(hung(ui)) + " tiles" * bool(ui.canvas.navigation.tile))
        ui.key(key)
        ui.settle()
    return seen


@pytest.mark.slow
def test_one_key_steps_through_the_screening_protocol_and_one_back(with_prior):
    ui = with_prior
    pairs = ["RCC, LCC", "RMLO, LMLO"]
    priors = ["prior RCC, RCC", "LCC, prior LCC", "prior RMLO, RMLO", "LMLO, prior LMLO"]
    expected = [", ".join(VIEWS), *pairs, *priors, *(f"{pair} tiles" for pair in pairs)]
    assert walk(ui) == walk(ui, "N") == expected
    for _ in range(3):
        ui.key("Right")
    assert {viewport.height() for viewport in ui.canvas.viewports} == {ui.canvas.height()}
    assert not ui.viewport.slot.prior
    ui.key("Left")
    assert hung(ui) == ["RMLO", "LMLO"]


@pytest.mark.slow
def test_the_diagnostic_protocol_shows_each_breast_and_the_extras(ui, tmp_path):
    stereo = write(tmp_path, views=["LCC"], ImageType=["ORIGINAL", "PRIMARY", "STEREO_SCOUT"])
    open_study(ui, write(tmp_path), *stereo)
    menu = ui.find(ViewBar).step.menu()
    menu.aboutToShow.emit()
    next(a for a in menu.actions() if a.text() == "Protocol: Diagnostic").trigger()
    assert walk(ui)[1:6] == ["RCC, RMLO", "LCC, LMLO", "LCC", "RCC, LCC", "RMLO, LMLO"]


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations(range(4)))[::7])
def test_every_study_starts_at_step_one_whatever_the_order_of_its_files(ui, tmp_path, order):
    views = [VIEWS[index] for index in order]
    open_study(ui, write(tmp_path), *write(tmp_path, "B", views=views))
    ui.key("Right")
    ui.key("Right")
    ui.key("PgDown")
    assert (ui.document.record.header.patient_id, hung(ui)) == ("B", OVERVIEW)
    assert ui.document.record.header.label == "RCC"
    assert [a.text() for a in ui.find(ViewBar).actions() if a.text() in VIEWS] == OVERVIEW


@pytest.mark.slow
def test_the_prior_takes_the_place_zoom_and_window_of_the_current_views(with_prior):
    ui = with_prior
    ui.key("Right")
    ui.key("B")
    ui.drag((150, 100), (170, 120))
    selected = ui.document.selected_id
    ui.wheel(4)
    ui.drag((100, 100), (140, 130), button=MIDDLE, screen=True)
    ui.drag((100, 100), (140, 130), button=RIGHT, screen=True)
    before = [(viewport.camera, viewport.document.look) for viewport in ui.canvas.viewports]
    for expected in (["prior RCC", "prior LCC"], ["RCC", "LCC"]):
        ui.key("Home")
        ui.settle()
        assert hung(ui) == expected
        assert [(v.camera, v.document.look) for v in ui.canvas.viewports] == before
    assert ui.document.selected_id == selected is not None
    ui.key("Home")
    ui.key("Right")
    assert hung(ui) == ["RMLO", "LMLO"]


@pytest.mark.slow
def test_an_older_prior_can_be_chosen(with_prior, tmp_path):
    ui = with_prior
    open_study(ui, write(tmp_path), *write(tmp_path, date="20200101"))
    menu = ui.find(ViewBar).priors.menu()
    menu.aboutToShow.emit()
    next(a for a in menu.actions() if a.text() == "Prior 2020-01-01").trigger()
    assert {d.record.header.study_date for d in ui.session.documents} == {"2020-01-01"}


@pytest.mark.slow
def test_breasts_fill_the_screen_at_one_scale_however_large_the_detector(ui, tmp_path):
    open_study(ui, write(tmp_path, air=256))
    scales = []
    for _ in range(2):
        ui.key("Right")
        ui.settle()
        heights = []
        for viewport in ui.canvas.viewports:
            y, x = np.nonzero(viewport.document.image.pixels)
            corners = viewport.to_screen(x.min(), y.min()), viewport.to_screen(x.max(), y.max())
            assert all(
                viewport.rect().adjusted(-1, -1, 1, 1).contains(c.toPoint()) for c in corners
            )
            heights.append((corners[1] - corners[0]).y() / viewport.height())
            scales.append(viewport.scale)
        assert min(heights) > 0.7  # The whole detector would leave them under a half.
    assert len(set(scales)) == 1
    ui.key("Shift+Z")
    top, bottom = (ui.viewport.to_screen(0, y).y() for y in (0, 512))
    assert top >= -1 and bottom <= ui.viewport.height() + 1


@pytest.mark.slow
def test_tiles_show_all_of_both_breasts_and_no_air_alone(ui, tmp_path):
    open_study(ui, write(tmp_path, views=VIEWS[:2], shape=(1536, 1248), air=600))
    ui.key("Right")
    unseen = [viewport.document.image.pixels > 0 for viewport in ui.canvas.viewports]
    tissue, count = [mask.copy() for mask in unseen], 0
    while ui.canvas.navigation.tile:
        shown = 0
        for viewport, left, whole in zip(ui.canvas.viewports, unseen, tissue, strict=True):
            assert viewport.scale == pytest.approx(1)
            x, y = (round(value) for value in viewport.to_image(QPointF()))
            tile = np.s_[max(y, 0) : y + viewport.height(), max(x, 0) : x + viewport.width()]
            left[tile], shown = False, shown + whole[tile].sum()
        assert shown
        count += 1
        ui.key("Right")
    assert count > 2 and not any(mask.any() for mask in unseen)


@pytest.mark.slow
def test_the_next_study_and_its_prior_are_decoded_ahead(ui, tmp_path):
    ahead = write(tmp_path, "B") + write(tmp_path, "B", "20240101")
    open_study(ui, write(tmp_path), *ahead)
    records = [ui.session.project.images.at(path)[0] for path in ahead]
    ui.qtbot.waitUntil(lambda: all(ui.session.loader.cached(r, 0) for r in records))
    for key in ("PgDown", "Home"):
        ui.key(key)
        assert all(document.image for document in ui.session.documents)


def test_an_image_that_was_being_read_ahead_is_forgotten_too(ui, tmp_path):
    ui.open(*write(tmp_path, views=["LCC"]))
    (record,), jobs = ui.session.project.images.all(), Jobs(ui.session)
    loader = Loader(jobs)
    loader.prefetch([(record, 0)])
    jobs.active[0].thread.join()
    loader.clear()
    ui.qtbot.waitUntil(lambda: not jobs.active)
    assert loader.cached(record, 0) is None


@pytest.mark.slow
def test_views_count_as_seen_once_painted_and_as_failed_even_off_screen(ui, tmp_path):
    (extra,) = write(tmp_path, views=["LCC"], ImageType=["ORIGINAL", "PRIMARY", "STEREO_SCOUT"])
    ui.open(*write(tmp_path, "B"), *(paths := write(tmp_path)), extra)
    extra.unlink()
    ui.session.loader.clear()
    navigator = ui.app.navigator
    navigator.open_study(ui.session.project.images.at(paths[0])[0].id)
    assert len(navigator.unseen()) == 5
    ui.qtbot.waitUntil(lambda: bool(navigator.failed()))
    assert [r.path for r in navigator.unseen()] == [r.path for r in navigator.failed()] == [extra]


@pytest.mark.slow
def test_a_protocol_is_edited_in_the_window_and_kept(ui, launch, tmp_path):
    open_study(ui, write(tmp_path))
    ui.run("hanging.edit")
    editor = ui.find(ProtocolEditor)
    ui.press("Copy", editor)
    QTest.keyClicks(editor.name, "R&D <b>")
    editor.views.selectAll()
    QTest.keyClicks(editor.views, "l-mlo; oblique")
    ui.press("Save and use", editor)
    assert "“oblique” is no view" in editor.problem.text()
    for _ in "oblique":
        QTest.keyClick(editor.views, Qt.Key_Backspace)
    QTest.keyClicks(editor.views, "L CC")
    ui.press("Save and use", editor)
    assert hung(ui) == ["LMLO", "LCC"]
    ui.window.close()
    again = launch()
    again.app.navigator.open_study(1)
    assert hung(again) == ["LMLO", "LCC"]
    names = [protocol.name for protocol in again.app.navigator.steps.protocols]
    assert names == ["Screening", "Diagnostic", "R&D <b>"]


def test_a_damaged_file_of_protocols_is_named_and_left_alone(launch):
    (path := locations.config_folder() / "protocols.json").parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[{")
    ui = launch()
    assert "protocols.json" in ui.messages[0]
    assert (ui.app.navigator.steps.protocol.name, path.read_text()) == ("Screening", "[{")


@pytest.mark.slow
def test_corner_details_give_way_to_a_fitted_breast(ui, tmp_path):
    open_study(ui, write(tmp_path))
    counts = []
    for size in ((1360, 740), (1100, 560)):
        ui.window.resize(*size)
        ui.settle()
        for viewport in ui.canvas.viewports:
            ui.screen(viewport)
            for plate in viewport.reserved[2:]:  # After the view and SYNTHETIC.
                (x0, y0), (x1, y1) = map(viewport.to_image, (plate.topLeft(), plate.bottomRight()))
                under = Box(x0, y0, x1, y1).grown(-3).whole((256, 208)).slices
                assert not viewport.document.image.pixels[under].any()
        counts.append(sum(len(viewport.reserved) for viewport in ui.canvas.viewports))
    assert min(counts) > 8
