"""Own columns in the case list, the Columns panel and the Export dialog."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.exchange.incoming.adding import add_images
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.transfer.export_dialog import ExportDialog
from mammoviewer.project.store import Project
from tests.gui.test_worklist import choose, ids, write_studies

pytestmark = pytest.mark.slow


@pytest.fixture
def room(launch, tmp_path):
    """The latest studies are 3, 5 and 7."""
    add_images(path := tmp_path / "room.mvproj", [write_studies(tmp_path / "scans")])
    with Project(path) as project:
        for image_id, site, dose in ((3, "Leeds", "10"), (5, "York", "9"), (8, "Leeds", "2.5")):
            project.own_columns.put(image_id, OwnCells({"site": site, "dose": dose}))
    ui = launch(path)
    ui.app.navigator.open(3)
    ui.settle()
    ui.cases = ui.find(Worklist)
    return ui


def tick(view, rect):
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=QPoint(rect.x() + 10, rect.center().y()))


def test_filters_add_up_and_a_mistake_filters_nothing(room):
    room.run("cases.filter")
    forms = room.cases.filters.cells.forms
    choose(forms[0].column, "site")
    QTest.keyClicks(forms[0].value, "leeds")
    assert ids(room) == [3, 7]
    choose(forms[1].column, "dose")
    choose(forms[1].test, "is between")
    QTest.keyClicks(forms[1].value, "3")
    assert ids(room) == [3]
    QTest.keyClicks(forms[1].upper, "x")
    assert ids(room) == [3, 7]
    room.press("Reset")
    assert ids(room) == [3, 5, 7] and len(forms) == 1


def test_a_ticked_column_is_shown_and_its_heading_sorts(room):
    table, studies = room.panel("columns").table, room.cases.studies
    dose = table.topLevelItem(1)
    assert (dose.text(0), dose.text(1)) == ("dose", "10")
    tick(table, table.visualItemRect(dose))
    assert studies.entries.row(2).cells == {"dose": "2.5"}
    room.run("cases.wide")
    room.settle()
    header = studies.horizontalHeader()
    for expected in ([7, 5, 3], [3, 5, 7]):
        at = QPoint(header.sectionViewportPosition(header.count() - 1) + 20, 5)
        QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=at)
        assert ids(room) == expected
    room.run("cases.by_image")
    choose(room.cases.filters.order, "site")
    assert ids(room)[:3] == [5, 3, 8]
    assert room.cases.images.entries.row(0).cells == {"site": "York", "dose": "9"}


@pytest.mark.parametrize("mode", ["teach.present", "readers.blind"])
def test_a_mode_drops_the_columns_filter_and_order(room, mode):
    filters, panel = room.cases.filters, room.panel("columns")
    choose(filters.cells.forms[0].column, "site")
    QTest.keyClicks(filters.cells.forms[0].value, "leeds")
    choose(filters.study_order, "dose")
    assert ids(room) == [7, 3]
    room.run(mode)
    assert ids(room) == [3, 5, 7] and not room.cases.studies.entries.row(0).cells
    assert filters.study_order.findText("dose") < 0 and not panel.table.topLevelItemCount()


def test_a_column_is_deleted(room, monkeypatch):
    monkeypatch.setattr("mammoviewer.gui.panels.cases.own_columns.confirm", lambda *_: True)
    choose(room.cases.filters.study_order, "site")
    table = room.panel("columns").table
    table.setCurrentItem(table.topLevelItem(0))
    room.press("Delete the column…")
    room.settle()
    assert [column.name for column in room.cases.columns] == ["dose"] and ids(room) == [3, 5, 7]


def test_the_export_dialog_adds_the_ticked_columns(room, tmp_path):
    room.run("file.export")
    dialog = room.find(ExportDialog)
    dialog.folder.edit.setText(str(tmp_path / "out"))
    tick(dialog.columns, dialog.columns.visualItemRect(dialog.columns.item(0)))
    assert "may identify" in dialog.identity.text()
    room.press("Export", dialog)
    room.settle()
    lines = (tmp_path / "out" / "images.csv").read_text().splitlines()
    assert [line.split(",")[-1] for line in lines] == ["site", "Leeds", "York", "Leeds"]
