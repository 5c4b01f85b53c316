"""The worklist, readers, audit and maintenance, through the window."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDialog, QFileDialog, QLabel, QListWidget

from mammoviewer import locations
from mammoviewer.domain.finding import Origin, Pathology
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.reading import Edit, Role, Status
from mammoviewer.gui.panels import maintenance
from mammoviewer.gui.panels.cases.sheet import ContactSheet
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.readers.bar import ReaderBar
from mammoviewer.gui.widgets import theme
from mammoviewer.project import backups
from mammoviewer.project.predictions import StoredPrediction, store_prediction
from mammoviewer.project.problems import Problem
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project
from mammoviewer.reading.list_entries import Badge
from tests.project.samples import BOB, TRUTH, add_picture, box, breast, read

pytestmark = pytest.mark.slow

CANCER = box(40, 140, 40, pathology=Pathology.MALIGNANT, note="Zyxw")


@pytest.fixture
def path(tmp_path):
    """Four patients with one image each: a cancer, clear, a finding in air, and unread."""
    with Project(tmp_path / "set" / "p.mvproj", create=True) as project:
        for seed in range(4):
            file = tmp_path / "scans" / f"Zyxw{seed + 1}.png"
            add_picture(project, file, breast(seed), patient_id=f"Zyxw-{seed + 1}")
        read(project, 1, TRUTH, CANCER)
        read(project, 2, TRUTH)
        read(project, 3, TRUTH, box(220, 150, 20, pathology=Pathology.BENIGN))
    return project.path


@pytest.fixture
def ui(launch, path):
    ui = launch(path)
    show(ui, 1)
    return ui


def show(ui, image_id):
    ui.app.navigator.open(image_id)
    ui.settle()


def press(widget):
    assert widget.isVisible() and widget.isEnabled()
    widget.click()


def choose(box, text):
    box.setCurrentIndex(index := box.findText(text))
    assert index >= 0
    box.activated.emit(index)


def click_row(view, place):
    centre = view.visualRect(view.model().index(place, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=centre)


def dialog(ui):
    return next(d for d in ui.window.findChildren(QDialog) if d.isVisible())


def draw_box(ui, *corners):
    ui.run("tool.box")
    ui.drag(*corners)


def shows(ui, colour):
    difference = np.abs(ui.screen().astype(int) - QColor(colour).getRgb()[:3]).sum(axis=2)
    return (difference < 40).sum() > 50


def all_text(ui):
    """Of every panel, the case list and the open dialogs."""
    texts, cases = [], ui.find(Worklist).images.entries
    for command in ui.app.commands:
        if command.name.startswith("panel."):
            command.action.trigger()
            ui.settle()
            for widget in ui.window.findChildren(object):
                if isinstance(widget, QLabel | QAbstractButton) and widget.isVisible():
                    texts += [widget.text(), widget.toolTip()]
                elif isinstance(widget, QComboBox) and widget.isVisible():
                    texts.append(widget.currentText())
                elif isinstance(widget, QListWidget) and widget.isVisible():
                    texts += [widget.item(index).text() for index in range(widget.count())]
    return texts + [cases.row(place).tooltip for place in range(len(cases.ids))]


def test_truth_shows_at_once_and_can_be_corrected(ui):
    assert shows(ui, theme.OTHERS[0]) and not ui.findings
    press(ui.find(ReaderBar).correct)
    ui.drag((60, 160), (70, 170))
    reading = ui.session.project.readings.get(1, TRUTH)
    assert reading.findings[0].outline.bounds == pytest.approx((50, 150, 90, 190), abs=1)
    assert ui.session.project.history.of(reading)[-1].author == "Me"

    ui.run("readers.history")
    history = dialog(ui)
    click_row(history.table, 2)
    press(history.restore)
    assert ui.session.project.readings.get(1, TRUTH).findings == (CANCER,)
    assert ui.session.project.readers.all() == [TRUTH]


def test_a_corrected_imported_outline_says_so_once_until_it_is_undone(ui):
    project, given = ui.session.project, replace(CANCER, origin=Origin.IMPORTED, method="COCO")
    project.readings.apply(project.readings.get(1, TRUTH), Edit("Import", (given,)))
    ui.session.refresh(force=True)
    press(ui.find(ReaderBar).correct)
    ui.drag((60, 160), (70, 170))
    ui.drag((70, 170), (80, 180))
    (moved,) = project.readings.get(1, TRUTH).findings
    assert (moved.origin, moved.method) == (Origin.IMPORTED, "COCO, then corrected")
    ui.key("Ctrl+Z")
    ui.key("Ctrl+Z")
    assert project.readings.get(1, TRUTH).findings == (given,)


def test_a_click_names_another_readers_finding_and_a_double_click_edits_it(ui):
    ui.click(60, 160)
    assert ui.window.statusBar().currentMessage().startswith("Truth: Mass. Malignant")
    assert ui.session.reader.name == "Me"
    ui.click(60, 160)
    assert (ui.session.reader, ui.document.selected) == (TRUTH, CANCER)


def test_a_few_plain_files_bring_no_curation_into_view(launch):
    ui = launch()
    ui.open_phantom()
    draw_box(ui, (100, 400), (200, 500))
    ui.session.refresh(force=True)
    cases = ui.find(Worklist)
    assert not any(w.isVisible() for w in (ui.find(ReaderBar), cases.filters, cases.progress))


def test_the_list_filters_follows_and_leads_the_way(ui):
    cases = ui.find(Worklist)
    choose(cases.filters.status, "With findings")
    assert (cases.images.entries.ids.tolist(), cases.count.text()) == ([1, 3], "2 of 4 images")
    ui.key("PgDown")
    assert (ui.document.record.id, cases.rows.currentIndex().row()) == (3, 1)

    choose(cases.filters.status, "Not done")
    click_row(cases.rows, 0)
    ui.settle()
    ui.key("Ctrl+G")
    ui.qtbot.waitUntil(lambda: "1 done" in cases.count.text())
    assert (ui.document.record.id, cases.images.entries.ids.tolist()) == (2, [1, 2, 3, 4])
    ui.key("Down")
    ui.key("F2")
    choose(cases.filters.status, "Flagged")
    assert cases.images.entries.ids.tolist() == [3]

    cases.filters.reset()
    ui.key("Ctrl+F")
    QTest.keyClicks(cases.search, "zyxw-4")
    ui.key("Return")
    assert ui.document.record.id == 4


def test_checking_off_the_truth_adds_no_opinion_but_finishing_a_reading_does(ui):
    readings = ui.session.project.readings
    ui.key("Ctrl+D")
    assert ui.document.reading.summary.finished
    assert [reading.reader for reading in readings.truth(1).readings] == [TRUTH]
    show(ui, 4)
    ui.key("Ctrl+D")
    assert [reading.status for reading in readings.truth(4).readings] == [Status.CLEAR]
    ui.key("Ctrl+D")
    assert readings.truth(4).readings == ()


def test_the_contact_sheet_filters_findings_and_opens_one_to_correct(ui):
    ui.key("F4")
    sheet = ui.find(ContactSheet)
    assert [tile.image.id for tile in sheet.tiles] == [1, 3]
    choose(sheet.pathology, "Benign")
    click_row(sheet.grid, 0)
    press(sheet.correct)
    assert (ui.session.reader, ui.document.selected.pathology) == (TRUTH, Pathology.BENIGN)


def test_blind_mode_shows_the_same_whatever_others_have_said(launch, path, tmp_path):
    """Against a copy of the project in which the others have said nothing of any image."""
    bare = shutil.copy(path, path.with_name("bare.mvproj"))
    with Project(bare) as project, project.transaction():
        project.database.run("DELETE FROM readings")
        project.readers.add(BOB)
        for image_id in range(1, 5):
            project.database.changed(image_id)
    with Project(path) as project:
        read(project, 1, BOB, box(50, 150, 40), density="d", assessment="5")
        project.remarks.put(1, Remark(BOB, True, "obvious"))
        project.problems.add(Problem(1, "labels", "malignant"))
        said = Prediction("m", "malignancy", 0.9, "malignant", marks=(Mark(60, 160, 0.9),))
        store_prediction(project, StoredPrediction(1, said))
        store_prediction(project, StoredPrediction(1, replace(said, model="n", task="detect")))

    seen = []
    for file in (path, bare):
        ui = launch(file)
        ui.window.resize(1360, 740)
        ui.run("readers.blind")
        show(ui, 1)
        ui.run("readers.map")
        ui.run("cases.sheet")
        seen.append((all_text(ui), ui.screen().tobytes(), ui.find(ContactSheet).tiles))
        assert not ui.app.commands["readers.agreement"].isEnabled()
        ui.window.close()
    assert seen[0][0] == seen[1][0]
    assert seen[0][1:] == seen[1][1:]
    assert launch(path).session.visibility.blind


def test_finishing_blind_reveals_and_locks_and_a_repeat_hides_again(ui):
    ui.run("readers.blind")
    draw_box(ui, (45, 145), (85, 185))
    assert not shows(ui, theme.OTHERS[0])
    ui.key("Ctrl+D")
    assert shows(ui, theme.OTHERS[0])
    ui.key("Ctrl+Z")
    assert ui.document.reading.summary.finished and "Read again" in ui.messages[0]

    ui.run("readers.again")
    ui.settle()
    assert (ui.document.reading.round, ui.findings) == (2, ())
    assert not shows(ui, theme.OTHERS[0]) and ui.app.readers.others(ui.document) == []
    assert len(ui.session.project.readings.get(1, ui.session.reader, 1).findings) == 1


def test_two_people_at_one_computer_read_compare_and_settle(ui):
    for name, x in (("Ann", 44), ("Cem", 48)):
        ui.run("readers.name")
        dialog(ui).name.setEditText(name)
        press(dialog(ui).ok)
        assert not ui.findings
        draw_box(ui, (x, 140), (x + 40, 180))
    project = ui.session.project
    assert [reader.name for reader in project.readers.all()] == ["Truth", "Ann", "Cem"]

    ui.run("readers.propose")
    assert "Cem and Ann: overlap (Dice) 0.9" in ui.window.panels["readers"].differences.text()
    assert len(project.readings.truth(1).readings) == 3
    ui.key("Return")
    (settled,) = project.readings.truth(1).readings
    assert settled.reader.role is ui.session.reader.role is Role.CONSENSUS
    assert settled.findings[0].outline.bounds == pytest.approx((44, 140, 84, 180), abs=1)
    assert project.history.of(settled)[0].author == "Cem"

    ui.run("readers.agreement")
    ui.settle()
    assert dialog(ui).tables[0][1][:3] == ["Truth and Ann", "1", "1"]


def test_a_consensus_that_no_longer_holds_says_so_until_it_is_kept(ui):
    project, panel = ui.session.project, ui.window.panels["readers"]
    read(project, 1, BOB, box(42, 140, 40))
    ui.session.refresh(force=True)
    ui.run("readers.propose")
    ui.key("Return")
    assert not panel.doubt.isVisible() and not panel.keep.isVisible()
    read(project, 1, BOB, box(100, 200, 20))
    ui.session.refresh(force=True)
    assert "no longer holds" in panel.doubt.text() and project.readings.truth(1).reading is None
    assert ui.find(Worklist).images.entries.row(0).badges == (Badge.DONE, Badge.UNSETTLED)
    press(panel.keep)
    assert len(project.readings.truth(1).reading.findings) == 1 and not panel.keep.isVisible()


def test_marking_done_does_not_settle_a_readers_finding_as_clear(ui):
    read(ui.session.project, 1, BOB, box(42, 140, 40))
    ui.session.refresh(force=True)
    ui.run("readers.propose")
    ui.key("Return")
    show(ui, 3)
    assert ui.session.reader.role is Role.CONSENSUS
    ui.key("Ctrl+G")
    ui.settle()
    assert len(ui.session.project.readings.truth(3).reading.findings) == 1
    show(ui, 3)
    ui.key("Ctrl+0")
    assert ui.session.project.readings.truth(3).reading.status is Status.CLEAR


def test_a_figure_never_replaces_one_of_the_projects_images(ui, monkeypatch):
    source = ui.session.project.images.get(2).path
    before = source.read_bytes()
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(source)])
    ui.key("Ctrl+Shift+E")
    ui.settle()
    assert "never overwritten" in ui.messages[0] and source.read_bytes() == before


def test_a_name_given_later_reaches_earlier_readings(ui, path, tmp_path):
    draw_box(ui, (44, 140), (84, 180))
    ui.app.opener.open_project(tmp_path / "other.mvproj", create=True)
    ui.app.readers.introduce("Ann")
    ui.open(path)
    assert [reading.reader.name for reading in ui.session.project.readings.of_image(1)][1:] == [
        "Ann"
    ]
    assert len(ui.findings) == 1


def test_a_pack_goes_out_is_read_blind_and_comes_back(ui, path, tmp_path, monkeypatch):
    choose(ui.find(Worklist).filters.pathology, "Malignant")
    ui.run("readers.pack")
    dialog(ui).name.setEditText("Ann")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (tmp_path / "pack", ""))
    ui.press("Choose a folder…")
    ui.settle()

    ui.open(tmp_path / "pack")
    assert (ui.session.reader.name, ui.session.visibility.blind) == ("Ann", True)
    assert not ui.app.commands["readers.blind"].isEnabled()
    draw_box(ui, (42, 140), (82, 180))
    ui.key("Ctrl+D")

    ui.open(path)
    assert (ui.session.reader.name, ui.session.visibility.blind) == ("Me", False)
    returned = [tmp_path / "pack" / "reading.mvproj"]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (returned, ""))
    ui.run("readers.merge")
    ui.settle()
    assert "1 added" in ui.messages[0]
    ui.run("readers.settle")
    ui.settle()
    press(dialog(ui).ok)
    ui.settle()
    (settled,) = ui.session.project.readings.truth(1).readings
    assert settled.findings[0].outline.bounds == pytest.approx((42, 140, 80, 180), abs=1)


def test_the_audit_leads_to_a_problem(ui):
    panel = ui.window.panels["audit"]
    panel.model.setChecked(False)
    ui.run("audit.run")
    ui.settle()
    assert [(problem.image_id, problem.rule) for problem in panel.problems] == [(3, "air")]
    click_row(panel.list, 0)
    press(panel.correct)
    assert (ui.document.record.id, ui.document.selected.pathology) == (3, Pathology.BENIGN)
    assert Badge.AUDITED in ui.find(Worklist).images.entries.row(2).badges
    press(panel.dismiss)
    assert (
        panel.problems == [] and Badge.AUDITED not in ui.find(Worklist).images.entries.row(2).badges
    )


def test_presenting_shows_no_name(ui):
    project = ui.session.project
    project.problems.add(Problem(1, "duplicate", "Same as Zyxw2.png"))
    project.remarks.put(1, Remark(BOB, True, "Zyxw"))
    ui.session.refresh(force=True)
    assert "Zyxw" in str(all_text(ui))
    ui.run("teach.present")
    assert "Zyxw" not in str(all_text(ui))


def test_a_moved_folder_is_relinked(launch, path, tmp_path, monkeypatch):
    (tmp_path / "scans").rename(tmp_path / "moved")
    ui = launch(path)
    show(ui, 1)
    assert "no longer where it was" in ui.messages[0]
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: tmp_path / "moved")
    ui.press("Find moved images…")
    ui.settle()
    assert ui.document.image and not ui.messages


def test_removing_a_patient_purges_thumbnails_and_features(ui, monkeypatch):
    from mammoviewer.project.feature_cache import cached

    def thumbnails():
        return len(list(locations.cache_folder().glob("thumbnails/*/*")))

    ui.qtbot.waitUntil(lambda: thumbnails() == 4 and not ui.app.jobs.active)
    cached(ui.document.record.digest, "any", lambda: {"x": np.ones(1)})
    monkeypatch.setattr(maintenance, "confirm", lambda *_: True)
    ui.run("upkeep.remove")
    ui.settle()
    assert ui.find(Worklist).images.entries.ids.tolist() == [2, 3, 4] and ui.document.record.id == 2
    assert thumbnails() == 3 and not list(locations.cache_folder().rglob("*.safetensors"))
    assert b"Zyxw-1" not in ui.session.project.path.read_bytes()


def test_a_damaged_project_is_offered_its_automatic_backup(launch, path):
    ui = launch(path)
    show(ui, 4)
    draw_box(ui, (45, 145), (85, 185))
    ui.window.close()
    assert [backup.reason for backup in backups.backups_of(path)] == ["automatic"]
    path.write_bytes(damaged := path.read_bytes()[:9000])

    ui = launch()
    ui.open(path)
    assert "damaged" in ui.messages[0] and path.read_bytes() == damaged
    press(next(b for b in ui.window.banner.findChildren(QAbstractButton) if "Backups" in b.text()))
    click_row(dialog(ui).list, 0)
    press(dialog(ui).restore)
    ui.settle()
    show(ui, 4)
    assert ui.session.project.path == path and len(ui.findings) == 1
