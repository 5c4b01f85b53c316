"""Draws the README's picture: the real window on the demo's phantoms. Takes another path."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from benchmarks import gui_harness as gui
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.teaching.demo import TRUTH, add_demo

PICTURE = Path(__file__).parents[1] / "docs" / "window.png"


def choose_model(window, name):
    window.panels.choose("models")
    box = next(box for box in window.findChildren(QComboBox) if box.findData(name) >= 0)
    box.setCurrentIndex(box.findData(name))
    box.activated.emit(box.currentIndex())


def main():
    with gui.scratch_home() as folder, gui.window(folder) as app:
        app.window.resize(1440, 840)
        project = app.session.project
        add_demo(project.path)
        app.session.refresh()
        app.navigator.open(3)
        app.commands["hanging.mlo"].trigger()
        gui.rest(app)
        (truth,) = project.readings.get(3, project.readers.named(TRUTH)).findings
        app.commands["readers.others"].trigger()
        box = Outline.box(*truth.outline.bounds.grown(45))
        app.editor.add(app.session.loaded, Finding(box, Kind.MASS, method="box"))
        choose_model(app.window, "fuzzy-masses")
        app.commands["models.run"].trigger()
        gui.rest(app, 2)
        app.window.grab().save(sys.argv[1] if sys.argv[1:] else str(PICTURE))


if __name__ == "__main__":
    main()
