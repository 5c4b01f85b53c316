"""The case list by study, and where an opened folder starts, through the window."""

import pytest
from PySide6.QtCore import QDate, QPoint, Qt
from PySide6.QtTest import QTest

from mammoviewer.exchange.incoming import adding
from mammoviewer.exchange.incoming.adding import add_images
from mammoviewer.gui.launch import start
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.report.deciding import DOUBLE_PRESS_SECONDS
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.store import Project
from mammoviewer.reading import first_study
from mammoviewer.reading.list_entries import Badge
from tests.gui.test_viewing import corner_text
from tests.project.samples import add_picture, box, breast, read, score
from tests.project.test_study_list import sign

pytestmark = pytest.mark.slow

STUDIES = (("Cy", 2008), ("Bo", 2023), ("Al", 2025), ("Cy", 2024))
"""In the order of their files, so their ids are 1, 3, 5 and 7."""


def write_studies(folder, studies=STUDIES, name=None):
    folder.mkdir(exist_ok=True)
    for number, (patient, year) in enumerate(studies):
        for side in "RL":
            image = draw_phantom(side=side, view="CC", shape=(160, 130)).image
            dataset = phantom_dataset(image, patient=patient, date=f"{year}0301")
            dataset.PatientName, dataset.PatientAge = name or patient, f"{year - 1970:03}Y"
            dataset.save_as(folder / f"{number}{side}.dcm", enforce_file_format=True)
    return folder


@pytest.fixture
def room(launch, tmp_path):
    add_images(path := tmp_path / "room.mvproj", [write_studies(tmp_path / "scans")])
    ui = launch(path)
    ui.app.navigator.open_study(3)
    ui.settle()
    ui.cases = ui.find(Worklist)
    return ui


def rows(ui):
    model = ui.cases.studies.entries
    return [model.row(place) for place in range(model.rowCount())]


def ids(ui):
    return ui.cases.rows.entries.ids.tolist()


def opened(ui):
    study = ui.app.navigator.study
    return study.patient.id, int(study.date[:4])


def click(ui, place, *, priors=False):
    view = ui.cases.studies
    cell = view.visualRect(view.model().index(place, 0))
    point = QPoint(cell.right() - 12, cell.center().y()) if priors else cell.center()
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=point)
    ui.settle()


def choose(widget, text):
    assert widget.findText(text) >= 0
    widget.setCurrentText(text)


def test_a_row_is_a_study_and_its_priors_unfold(room):
    assert [(r.patient, r.age, r.date, r.priors, r.status) for r in rows(room)] == [
        ("Bo", "53", "2023-03-01", 0, "unread"),
        ("Al", "55", "2025-03-01", 0, "unread"),
        ("Cy", "54", "2024-03-01", 1, "unread"),
    ]
    assert [view and view.header.label for view in rows(room)[0].views] == [
        "RCC",
        "LCC",
        None,
        None,
    ]
    assert room.cases.count.text() == "3 studies" and room.app.navigator.listed == [*range(3, 9)]
    click(room, 2, priors=True)
    assert ids(room) == [3, 5, 7, 1] and opened(room) == ("Bo", 2023)
    assert room.cases.studies.currentIndex().row() == 0
    click(room, 3)
    assert opened(room) == ("Cy", 2008)
    room.key("Up")
    assert opened(room) == ("Cy", 2024) and room.cases.studies.currentIndex().row() == 2
    room.run("cases.priors")
    assert ids(room) == [3, 5, 7]
    room.app.navigator.open(2)
    assert ids(room) == [3, 5, 7, 1] and room.cases.studies.currentIndex().row() == 3


def test_a_signature_shows_at_once_and_so_does_taking_it_back(room):
    def statuses():
        return [(row.status, row.assessment) for row in rows(room)]

    room.app.settings.setValue(f"signature/{room.session.reader.id}", "Dr Lee")
    room.window.repaint()
    room.key("Shift+B")
    room.qtbot.waitUntil(lambda: statuses()[0] == ("draft", ""))
    room.key("F7")
    assert "no RMLO" in room.messages[0]
    room.qtbot.wait(round(1000 * DOUBLE_PRESS_SECONDS) + 50)
    room.key("F7")
    room.qtbot.waitUntil(lambda: statuses()[0] == ("signed", "BI-RADS 1"))
    assert room.cases.count.text() == "3 studies · 1 signed" and opened(room) == ("Al", 2025)
    assert (room.cases.progress.value(), room.cases.progress.maximum()) == (1, 3)
    room.settle()
    room.key("Shift+F7")
    room.qtbot.waitUntil(lambda: statuses()[0] == ("draft", ""))


@pytest.mark.parametrize(("box", "title"), [("study_status", "Unread"), ("study_order", "Status")])
def test_work_on_the_open_study_does_not_lose_its_place_in_the_list(room, box, title):
    choose(getattr(room.cases.filters, box), title)
    room.key("Shift+B")
    room.session.refresh(force=True)
    assert ids(room) == [3, 5, 7] and rows(room)[0].status == "draft"
    room.key("PgDown")
    room.session.refresh(force=True)
    assert opened(room) == ("Al", 2025) and ids(room)[:2] == [5, 7]


def test_filters_search_and_a_models_ranking(room):
    project, filters = room.session.project, room.cases.filters
    sign(project, 5, "0", room.session.reader)
    read(project, 1, room.session.reader, box(20, 20, 20), finished=False)
    for image_id, value in {4: 0.2, 8: 0.9}.items():
        score(project, image_id, value)
    room.session.refresh(force=True)
    assert ids(room) == [3, 5, 7, 1]
    for title, expected in (("Unread", [3, 7]), ("Recalled", [5]), ("Draft", [1])):
        choose(filters.study_status, title)
        assert ids(room) == expected
    filters.reset()
    choose(filters.dates.span, "Between…")
    filters.dates.since.setDate(QDate(2023, 3, 1))
    filters.dates.until.setDate(QDate(2024, 12, 31))
    assert ids(room) == [3, 7] and room.cases.count.text() == "2 of 3 studies · 1 signed"
    filters.reset()
    room.app.navigator.ranking_wanted.emit("m")
    assert ids(room) == [7, 1, 3, 5] and rows(room)[0].remark == "score 0.90"
    room.key("Ctrl+F")
    QTest.keyClicks(room.cases.search, "2025-03")
    room.key("Return")
    assert opened(room) == ("Al", 2025)


def test_the_list_widens_into_a_table_that_sorts_by_its_headings(room):
    def click_heading(title):
        titles = [view.model().headerData(i, Qt.Horizontal) for i in range(header.count())]
        left = header.sectionViewportPosition(titles.index(title))
        QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=QPoint(left + 15, 8))

    view, panel = room.cases.studies, room.panel("report")
    header, narrow = view.horizontalHeader(), view.width()
    assert not header.isVisible()
    room.key("F10")
    room.qtbot.waitUntil(header.isVisible)
    assert view.horizontalScrollBar().maximum() == 0
    for title, expected in (("Patient", [5, 3, 7]), ("Patient", [7, 3, 5]), ("Date", [3, 7, 5])):
        click_heading(title)
        assert ids(room) == expected and opened(room) == ("Bo", 2023)
        assert [index.row() for index in view.selectionModel().selectedRows()] == [
            expected.index(3)
        ]
    room.key("F10")
    room.qtbot.waitUntil(lambda: view.width() == narrow and panel.isVisible())
    assert not header.isVisible()


def test_a_row_for_each_image_is_remembered_and_loose_pictures_start_with_it(
    room, launch, tmp_path
):
    with Project(tmp_path / "loose.mvproj", create=True) as loose:
        add_picture(loose, tmp_path / "a.png", breast(0), patient_id="mias-1")
    room.app.opener.open_project(loose.path)
    assert room.cases.count.text() == "1 image"
    room.app.opener.open_project(tmp_path / "room.mvproj")
    assert room.cases.count.text() == "3 studies"
    room.key("Shift+F9")
    assert ids(room) == room.app.navigator.listed == [*range(1, 9)]
    assert room.cases.images.isVisible() and not room.cases.studies.isVisible()
    room.window.close()
    assert launch(tmp_path / "room.mvproj").find(Worklist).count.text() == "8 images"


def test_another_name_under_the_id_is_listed_with_a_warning(room, tmp_path):
    add_images(room.session.project.path, [write_studies(tmp_path / "x", [("Bo", 2019)], "Roe")])
    room.session.refresh()
    assert [row.id for row in rows(room) if Badge.SHARED_ID in row.badges] == [3, 9]
    assert "under Roe" in room.messages[0]
    room.key("Home")
    room.settle()
    assert {"PRIOR 2019-03-01", "UNDER ANOTHER NAME"} <= set(corner_text(room))
    room.qtbot.wait(10)
    room.press("Open it")
    assert opened(room) == ("Bo", 2019) and "under Bo" in room.messages[0]
    room.run("teach.present")
    said = "\n".join(row.tooltip for row in rows(room))
    assert "Study 9" in said and not [word for word in ("Roe", "Bo", "2019", "49") if word in said]


def test_done_and_next_goes_from_study_to_study_past_the_priors(room):
    for _ in range(2):
        room.key("Ctrl+G")
        room.settle()
    assert opened(room) == ("Cy", 2024)
    room.qtbot.waitUntil(lambda: [row.status for row in rows(room)] == ["draft", "draft", "unread"])


def watch(ui):
    shown = []
    ui.app.navigator.study_changed.connect(lambda: shown.append(opened(ui)))
    return shown


def test_a_folder_starts_at_its_first_unread_latest_study(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(adding, "_BATCH_SECONDS", -1)  # Each file arrives by itself.
    folder = write_studies(tmp_path / "scans", [("Cy", 2008), ("Cy", 2024), ("Bo", 2023)])
    shown = watch(ui)
    for _ in range(3):
        ui.open(folder)
        first = ui.app.navigator.study.image_ids[0]
        if len(shown) < 3:
            sign(ui.session.project, first, "1", ui.session.reader)
    assert shown == [("Cy", 2024), ("Bo", 2023), ("Cy", 2024)]


def test_a_huge_folder_starts_early_and_does_not_settle_on_a_prior(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(first_study, "LOOK_SECONDS", -1)
    monkeypatch.setattr(first_study, "LEAST_FILES", 4)
    shown = watch(ui)
    ui.open(
        write_studies(tmp_path / "scans", [("Cy", 2008), ("Bo", 2023), *STUDIES[2:], ("Bo", 2026)])
    )
    assert shown == [("Bo", 2023), ("Bo", 2026)]


def test_the_window_is_maximised_at_first_and_for_a_folder(launch, qtbot, tmp_path):
    def starts_maximised(*paths):
        app = start(paths, tmp_path / "p.mvproj", demo=False)
        maximised = app.window.isMaximized()
        app.window.showNormal()
        app.window.close()
        app.window.deleteLater()
        app.deleteLater()
        return maximised

    folder = write_studies(tmp_path / "scans", STUDIES[:1])
    found = [starts_maximised(*paths) for paths in ([], [], [folder / "0R.dcm"], [folder])]
    assert found == [True, False, False, True]


def test_enter_in_the_search_prefers_the_patient_with_just_that_id(room, tmp_path):
    studies = [("A91", 2020), ("A9", 2021)]
    add_images(room.session.project.path, [write_studies(tmp_path / "x", studies)])
    room.session.refresh()
    room.key("Ctrl+F")
    QTest.keyClicks(room.cases.search, "A9")
    room.key("Return")
    assert opened(room) == ("A9", 2021)


def test_the_place_is_stored_without_closing_the_window(room):
    records = room.session.project.records
    room.qtbot.waitUntil(lambda: records.get("window", "last image") in (3, 4))
