"""The walk-through window, worked as a teacher would."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mammoviewer.gui.panels.teaching import dialog as dialog_module
from mammoviewer.gui.panels.teaching.charts import ticks
from mammoviewer.gui.panels.teaching.dialog import WalkthroughDialog
from mammoviewer.gui.panels.teaching.plot_grid import PlotGrid
from mammoviewer.gui.panels.teaching.state import WITHHELD
from mammoviewer.models.backbones import DownloadNeeded
from mammoviewer.teaching.plots import BarChart, Chart, Series
from mammoviewer.teaching.walkthroughs.stage import NO_IMAGE


def opened(ui, method=None, stage=0):
    ui.run("teach.walk")
    dialog = ui.find(WalkthroughDialog)
    if method:
        dialog.choose(method)
    dialog.stages.setCurrentRow(stage)
    ui.settle()
    return dialog


def press(ui, widget, key):
    QTest.keyClick(widget, key)
    ui.qtbot.wait(1)
    ui.settle()


@pytest.mark.slow
def test_it_asks_for_an_image_and_then_follows_the_drawn_region(ui):
    dialog = opened(ui)
    assert dialog.view.message == NO_IMAGE and not dialog.export.isEnabled()
    phantom = ui.open_phantom()
    assert "brightest blob" in dialog.outcome.text()
    (x0, y0), (x1, y1) = phantom.rings[0].min(0), phantom.rings[0].max(0)
    ui.run("tool.box")
    ui.drag((x0, y0), (x1 + 40, y1))
    ui.settle()
    assert "selected finding" in dialog.outcome.text()
    rows, columns = dialog.view.plots[1].values.shape
    assert columns > 1.2 * rows


def test_a_slider_redraws_its_stage_and_reaches_the_later_ones(ui):
    ui.open_phantom()
    dialog = opened(ui, stage=3)
    threshold = dialog.outcome.text()
    dialog.stages.setCurrentRow(1)
    ui.settle()
    crossover, before = dialog.form.controls["crossover"], ui.screen(dialog.view)
    found = crossover.value()
    assert found != 0.5 and not dialog.state.values
    press(ui, crossover.slider, Qt.Key_End)
    assert dialog.state.values == {"crossover": 0.95}
    assert np.abs(ui.screen(dialog.view).astype(int) - before).mean() > 1
    for _ in range(2):
        QTest.mouseClick(dialog.next, Qt.LeftButton)
    ui.settle()
    assert dialog.outcome.text().startswith("T = ") and dialog.outcome.text() != threshold
    dialog.stages.setCurrentRow(1)
    QTest.mouseClick(dialog.reset, Qt.LeftButton)
    ui.settle()
    assert dialog.form.controls["crossover"].value() == found


@pytest.mark.slow
def test_another_choice_brings_its_own_controls_and_formula(ui):
    ui.open_phantom()
    dialog = opened(ui, stage=1)
    press(ui, dialog.form.controls["enhancer"], Qt.Key_Down)
    assert list(dialog.form.controls) == ["enhancer", "strength"]
    assert "exp(λ)" in dialog.formula.text()
    press(ui, dialog.form.controls["strength"].slider, Qt.Key_End)
    press(ui, dialog.form.controls["enhancer"], Qt.Key_Down)
    assert dialog.state.values == {"enhancer": "pfs"}


@pytest.mark.slow
def test_play_adds_the_harmonics_one_by_one(ui, monkeypatch):
    monkeypatch.setattr(dialog_module, "_PLAY_MILLISECONDS", 0)
    ui.open_phantom()
    dialog, titles = opened(ui, "fcm-svm", 2), []
    dialog.state.shown.connect(lambda slide: titles.append(slide.plots[0].title))
    QTest.mouseClick(dialog.play, Qt.LeftButton)
    ui.qtbot.waitUntil(lambda: not dialog.play.isChecked(), timeout=60_000)
    assert titles == [f"Up to harmonic {n}" for n in range(1, 31)]


def test_a_blind_reading_is_not_helped(ui):
    ui.open_phantom()
    dialog = opened(ui)
    ui.session.set_visibility(blind=True)
    assert dialog.view.message == WITHHELD and not dialog.view.plots
    summary = replace(ui.document.reading.summary, finished=True)
    ui.session.set_reading(ui.document, replace(ui.document.reading, summary=summary))
    ui.settle()
    assert dialog.view.plots


@pytest.mark.slow
def test_a_download_waits_for_consent(ui):
    ui.open_phantom()
    dialog, asked = opened(ui, "hanman-nets"), []
    dialog.state.download = asked.append
    dialog.state.failed.emit(DownloadNeeded(["resnet18"]))
    assert "47 MB" in dialog.view.message and not asked
    QTest.mouseClick(dialog.download, Qt.LeftButton)
    assert asked == [("resnet18",)]


@pytest.mark.slow
def test_it_stays_open_for_a_presentation_and_closes_in_mid_job(ui):
    ui.open_phantom()
    dialog = opened(ui)
    ui.run("teach.present")
    assert dialog.isVisible() and dialog.minimumSizeHint().height() < 700
    dialog.stages.setCurrentRow(2)
    dialog.close()
    ui.settle()
    ui.open_phantom(seed=1)
    assert not ui.window.findChildren(WalkthroughDialog) and not ui.messages


@pytest.mark.parametrize("suffix", [".png", ".pdf"])
@pytest.mark.slow
def test_a_gallery_is_exported_and_counts_as_seeing_a_model(ui, monkeypatch, suffix):
    ui.open_phantom()
    dialog, path = opened(ui, "fcm-svm"), ui.folder / f"gallery{suffix}"
    monkeypatch.setattr(ui.app.file_dialogs, "ask_figure", lambda: path)
    assert not ui.document.reading.summary.saw_model
    QTest.mouseClick(dialog.export, Qt.LeftButton)
    dialog.close()
    ui.settle()
    assert ui.document.reading.summary.saw_model and not ui.messages
    page = Image.open(path) if suffix == ".png" else PdfReader(path).pages[0].images[0].image
    stages = np.array_split(np.array(page.convert("L")), 5)
    assert page.width == 2200 and all((band < 200).mean() > 0.01 for band in stages)
    assert b"phantom-0" not in path.read_bytes()


def test_reused_plots_look_like_new_ones(qtbot):
    def chart(height, **extras):
        lines = [Series("a", [0, 1], [0, height]), Series("b", [0.5], [height], "pink", "dots")]
        return Chart("Chart", "x", lines, y_range=(0, 1), **extras)

    def shown(grid):
        """What is on the screen, which `grab` would paint anew."""
        qtbot.wait(20)
        return grid.screen().grabWindow(grid.winId()).toImage()

    def grid_of(*slides):
        qtbot.addWidget(grid := PlotGrid())
        grid.resize(700, 400)
        grid.show()
        for plots in slides:
            grid.display(plots)
            image = shown(grid)
        grid.hide()
        return image

    bars = BarChart("Bars", [("one", 0.3, "blue"), ("two", 0.9, "orange")], ("half", 0.5))
    earlier = [chart(0.2, rules={"T": 0.4}, backdrop=np.eye(4)), bars]
    last = [chart(0.9), BarChart("Bars", [("one", 0.6, "green")])]
    fresh = grid_of(last)
    assert grid_of(earlier, [chart(0.5), last[1]], last) == fresh != grid_of(earlier)


def test_ticks_are_round_and_whole_for_whole_data():
    assert ticks(-0.03, 1.04, 6, np.array([0.3])) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
    assert list(ticks(0.3, 2.7, 9, np.array([1, 2]))) == [1, 2]
