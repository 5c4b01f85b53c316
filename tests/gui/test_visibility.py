"""Walks every panel, command and dialog in presentation mode and in blind mode.

Two projects that differ only in what the mode hides must look the same, in text and in pixels.
"""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMessageBox,
    QTabWidget,
    QWidget,
)

import mammoviewer.gui.panels
from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.state.thumbnails import ThumbnailCache
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.predictions import StoredPrediction, store_assessment, store_prediction
from mammoviewer.project.problems import Problem
from mammoviewer.project.remarks import Remark
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project
from mammoviewer.project.study_query import StudyOrder
from tests.gui.study_results import StandIn, made_up
from tests.project.samples import BOB, TRUTH, box, read

MODES = {"presenting": "teach.present", "blind": "readers.blind"}


def make_project(folder, me, name="Zyxwv", year=1999, opinion="Qmalign"):
    """A study and its prior. `name` is wherever identity can be, `opinion` wherever truth can."""
    with Project(folder / name / f"{name}.mvproj", create=True) as project:
        for date, side in ((f"{year}1231", "R"), (f"{year}1231", "L"), (f"{year - 2}0101", "R")):
            image = draw_phantom(side=side, view="CC", shape=(320, 260)).image
            letters = np.zeros(image.shape, np.uint8)
            cv2.putText(letters, name, (8 if side == "R" else 190, 24), 0, 0.6, 255, 2)
            image.pixels[letters > 0] = image.pixels.max()
            path = folder / name / f"{name}-{date}-{side}.dcm"
            phantom_dataset(image, patient=name, date=date).save_as(path, enforce_file_format=True)
            project.images.add(replace(ImageRecord.of_file(path), split="test"))
        truth = replace(TRUTH, name=f"{name}.csv")
        for reader in (truth, BOB):
            project.readers.add(reader)
        own = box(
            190,
            140,
            30,
            Kind.OTHER,
            note=f"{name} feels a lump",
            descriptors={"who": name, "special": name},
        )
        read(project, 1, me, own, finished=False)
        project.remarks.put(1, Remark(me, True, f"Ask {name}"))
        images = project.studies.of(project.images.get(1)).images
        Reports(project, images, me, 1).enter({"impression": name, "indication": name})
        if opinion:
            project.own_columns.put(1, OwnCells({f"{name} says": f"{name} {opinion}"}))
            project.records.put("window", "columns", [f"{name} says"])
            cancer = box(180, 150, 40, pathology=Pathology.MALIGNANT, note=f"{name} {opinion}")
            read(project, 1, truth, cancer)
            read(project, 2, truth, assessment="5", clear=False)
            read(project, 1, BOB, box(170, 100, 40), density="d", assessment="5")
            project.remarks.put(1, Remark(BOB, True, f"{name} {opinion}"))
            project.problems.add(Problem(1, "labels", f"{name}.dcm is {opinion}"))
            scored = Prediction("fuzzy-masses", "malignancy", 0.9, opinion, performance=opinion)
            marked = Prediction("mass-detector", "detect", 0.9, marks=(Mark(200, 160, 0.9, 20),))
            store_prediction(project, StoredPrediction(1, scored, own.id, own.outline))
            store_prediction(project, StoredPrediction(1, marked))
            store_assessment(project, made_up(project.studies.of(images[0]), basis=opinion))
    return project.path


def texts_of(top):
    """All that the visible widgets say, with tooltips, table cells and the items of lists."""
    texts = [top.windowTitle()]
    for widget in top.findChildren(QWidget):
        if not widget.isVisible() or widget.window() is not top:
            continue
        texts.append(widget.toolTip())
        if isinstance(widget, QLineEdit):
            texts.append(widget.displayText())
        elif isinstance(widget, QAbstractItemView | QComboBox) and (model := widget.model()):
            columns = model.columnCount() if model.inherits("QAbstractTableModel") else 1
            cells = (model.index(r, c) for r in range(model.rowCount()) for c in range(columns))
            texts += [str(cell.data(role)) for cell in cells for role in (0, Qt.ToolTipRole)]
        else:
            texts += [str(widget.property(name)) for name in ("text", "plainText")]
    return "\n".join(texts)


def each_tab(top):
    """Yields None for the window as it is, and then the index of each tab as it brings it up."""
    shown = [tabs for tabs in top.findChildren(QTabWidget) if tabs.isVisible()]
    yield None
    for tabs in shown:
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            yield index


def decline_questions(monkeypatch):
    """For a file, a folder or a number."""
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_, **__: ("", ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")
    monkeypatch.setattr(QFileDialog, "exec", lambda _: False)
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_, **__: (0.0, False))


def walk(ui):
    """For each panel and each command that opens a dialog: the text and the pixels on show."""
    seen = {}

    def look(place, top):
        for index in each_tab(top):
            settle(ui)
            settle(ui)  # A scroll bar follows its panel's new height one round later.
            if focus := QApplication.focusWidget():
                focus.clearFocus()  # Its cursor blinks.
            text = texts_of(top) + ui.window.statusBar().currentMessage()
            seen[f"{place} {type(top).__name__} {index}"] = text, ui.screen(top).tobytes()

    for command in ui.app.commands:
        if command.name.startswith("panel."):
            command.action.trigger()
            look(command.name, ui.window)
    for command in ui.app.commands:
        if command.action.text().endswith("…") and command.action.isEnabled():
            command.action.trigger()
            settle(ui)
            for dialog in [d for d in ui.window.findChildren(QDialog) if d.isVisible()]:
                look(command.name, dialog)
                dialog.close()
    look("end", ui.window)
    return seen


def settle(ui):
    """Thumbnails are asked for by painting, one after another."""
    for _ in range(50):
        ui.window.repaint()
        ui.qtbot.wait(2)
        waiting = (
            timer for cache in ui.window.findChildren(ThumbnailCache) for timer in cache.children()
        )
        if not (ui.app.jobs.active or any(timer.isActive() for timer in waiting)):
            return
        ui.settle()
        ui.qtbot.wait(20)
    raise AssertionError("the window keeps starting jobs")


@pytest.fixture
def walked(launch, tmp_path, monkeypatch):
    """Walks a new project in a mode. Every question for a file or a decision is declined."""
    decline_questions(monkeypatch)
    monkeypatch.setattr("mammoviewer.project.history.local_time", lambda _: "then")
    monkeypatch.setattr("mammoviewer.gui.panels.maintenance._FIRST_CHECK_MS", 10**8)
    asked = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: asked.append(box.text()))
    empty = launch()
    me = empty.session.reader
    empty.window.close()

    def walk_project(mode, **planted):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        ui = launch(make_project(folder, me, **planted))
        ui.window.resize(1360, 740)
        StandIn(ui.app.jobs)
        if mode == "blind":  # It has to be on before the image is first seen.
            ui.run(MODES[mode])
        ui.app.navigator.open(1)
        ui.settle()
        ui.run("edit.next")
        ui.run("readers.map")
        ui.key("F12")
        ui.settle()
        assert ui.app.commands["assist.study"].isChecked() == (mode != "blind")
        ui.find(Worklist).filters.sort_studies(StudyOrder.SUSPICION)
        if mode == "presenting":
            ui.run("readers.history")  # A dialog from before must not stay.
            ui.run(MODES[mode])
        asked.clear()
        seen = walk(ui) | {"questions": ("\n".join(asked), b"")}
        ui.window.close()
        return {
            place: (text.replace(str(folder), ""), pixels) for place, (text, pixels) in seen.items()
        }

    return walk_project


def places_with(seen, word):
    return [place for place, (text, _) in seen.items() if word in text]


@pytest.mark.slow
def test_the_walk_finds_what_is_planted_when_nothing_is_hidden(walked):
    seen = walked("usual")
    assert len(places_with(seen, "Zyxwv")) > 10 and len(places_with(seen, "Qmalign")) > 2
    assert places_with(seen, "Right breast: suspicion 0.82")
    assert len({place.split()[1] for place in seen if " " in place}) > 18


@pytest.mark.slow
def test_presentation_mode_shows_the_same_whoever_the_patient_is(walked):
    seen, other = walked("presenting"), walked("presenting", name="Anita", year=2011)
    assert places_with(seen, "Zyxwv") == places_with(seen, "1999") == []
    assert seen.keys() == other.keys()
    assert [place for place in seen if seen[place] != other[place]] == []


@pytest.mark.slow
def test_blind_mode_shows_the_same_whatever_others_and_models_have_said(walked):
    seen, bare = walked("blind"), walked("blind", opinion="")
    assert places_with(seen, "Qmalign") == []
    assert seen.keys() == bare.keys()
    assert [place for place in seen if seen[place] != bare[place]] == []


def test_no_panel_asks_which_mode_is_on():
    asking = re.compile(r"\.(blind|presenting|hidden|withholds|allows)\b")
    files = list(Path(mammoviewer.gui.panels.__file__).parent.rglob("*.py"))
    lines = [line for file in files for line in file.read_text().splitlines()]
    code = [re.sub(r'"[^"]*"', "", line) for line in lines if "import " not in line]
    assert len(files) > 50 and [line for line in code if asking.search(line)] == []
