import pytest
from PySide6.QtGui import QGuiApplication

from mammoviewer import locations
from mammoviewer.gui.panels.help.doctor import DoctorDialog
from mammoviewer.gui.state import catalogue


@pytest.mark.slow
def test_help_runs_the_check_and_copies_its_report(ui):
    ui.run("help.doctor")
    dialog = ui.find(DoctorDialog)
    ui.press("Check", dialog)
    assert not dialog.check.isEnabled()
    ui.settle()
    ui.press("Copy", dialog)
    text = QGuiApplication.clipboard().text()
    assert "mass-detector" in text and str(locations.cache_folder()) in text
    assert dialog.status.text().startswith("No fault was found")


def device_in_use(*, progress):
    return "cpu", "The GPU cannot be used (it is busy), so models run on the CPU."


def test_the_window_says_once_that_the_cpu_stands_in(ui, monkeypatch, qtbot):
    monkeypatch.setattr(catalogue, "MODEL_JOBS", "tests.gui.test_doctor:")
    models = ui.app.catalogue
    models.find_device()
    ui.settle()
    assert models.device == "CPU" and "it is busy" in " ".join(ui.messages)
    with qtbot.assertNotEmitted(models.fell_back):
        models.find_device()
        ui.settle()
