"""Finds the parts of the Models panel, and gives an image made-up results."""

import pytest

from mammoviewer.gui.panels.models.detection import DetectionSection
from mammoviewer.gui.panels.models.panel import ClassificationSection, OverlayControls
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.project.predictions import StoredPrediction, store_prediction


@pytest.fixture(autouse=True)
def no_device_search(monkeypatch):
    """Showing the panel otherwise starts the model process, to learn the device."""
    monkeypatch.setattr(ModelCatalogue, "find_device", lambda _: None)


def detection(ui):
    return ui.panel("models").findChild(DetectionSection)


def classification(ui):
    return ui.panel("models").findChild(ClassificationSection)


def overlay(ui):
    return ui.panel("models").findChild(OverlayControls)


def pick(box, value):
    assert box.findData(value) >= 0
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def store(ui, prediction, finding=None):
    """As a command or another window would."""
    about = (finding.id, finding.outline) if finding else ()
    stored = StoredPrediction(ui.document.record.id, prediction, *about)
    store_prediction(ui.session.project, stored)
    ui.session.refresh(force=True)
