"""Correcting an image's side and view, and calibrating its pixel size."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFormLayout

from mammoviewer.domain import measure
from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.viewing.measuring import Measurements
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, label, row
from mammoviewer.imaging.header import VIEWS, Spacing, SpacingBasis
from mammoviewer.imaging.read import read_header


def add_commands(
    commands: Commands, session: Session, window: MainWindow, measurements: Measurements
) -> None:
    def correct() -> None:
        if session.active:
            window.show_dialog(SideAndViewDialog(session, session.active.record))

    def calibrate() -> None:
        if document := session.loaded:
            rulers = [points for points in measurements.of(document) if len(points) == 2]
            pixels = measure.distance(rulers[-1][0], rulers[-1][1], None) if rulers else 0
            window.show_dialog(CalibrationDialog(session, document.record, pixels))

    add = commands.section("Edit", 300, enabled=lambda: session.active)
    add("image.correct", "Correct side and view…", correct)
    add = commands.section("Draw", 303, enabled=lambda: session.loaded)
    add("image.calibrate", "Calibrate…", calibrate)


class _CorrectionDialog(QDialog):
    def __init__(self, session: Session, record: ImageRecord, title: str) -> None:
        super().__init__(modal=True)
        self.setWindowTitle(title)
        self._session, self._record = session, record
        self.form = QFormLayout(self)
        self.setMinimumWidth(380)

    def finish_form(self) -> None:
        note = label("The project keeps the correction; the file is not changed.", "muted")
        restore, cancel = button("As in the file", self.restore), button("Cancel", self.reject)
        self.ok = button("Apply", self.apply)
        self.ok.setDefault(True)
        self.form.addRow(note)
        self.form.addRow(row(restore, None, cancel, self.ok))

    def store(self, **fields: Any) -> None:
        self.accept()
        record = self._session.project.images.get(self._record.id)
        if record is None or record.digest != self._record.digest:
            raise UserError("That image is no longer in the open project")
        self._session.correct(replace(record, header=replace(record.header, **fields)))

    def apply(self) -> None:
        raise NotImplementedError

    def restore(self) -> None:
        raise NotImplementedError


class SideAndViewDialog(_CorrectionDialog):
    """Corrects the side and the view that the project holds for an image."""

    def __init__(self, session: Session, record: ImageRecord) -> None:
        super().__init__(session, record, "Side and view")
        self.side = choice({"": "Unknown", "R": "Right", "L": "Left"})
        self.view = choice({"": "Unknown"} | {view: view for view in VIEWS})
        self.side.setCurrentIndex(self.side.findData(record.header.side or ""))
        self.view.setCurrentIndex(self.view.findData(record.header.view or ""))
        self.form.addRow("Side", self.side)
        self.form.addRow("View", self.view)
        self.finish_form()

    def apply(self) -> None:
        side, header = self.side.currentData() or None, self._record.header
        # The file's directions were read for the other side, so the picture must decide.
        oriented = header.oriented and side == header.side
        self.store(side=side, view=self.view.currentData() or None, oriented=oriented)

    def restore(self) -> None:
        header = read_header(self._record.path)
        self.store(side=header.side, view=header.view, oriented=header.oriented)


class CalibrationDialog(_CorrectionDialog):
    """Sets the pixel size, as a number or from the true length of a ruler."""

    def __init__(self, session: Session, record: ImageRecord, ruler_pixels: float) -> None:
        super().__init__(session, record, "Calibrate")
        spacing = record.header.spacing
        self.size_mm = QDoubleSpinBox(decimals=5, minimum=0.005, maximum=5, suffix=" mm")
        self.size_mm.setValue(spacing.column if spacing else 0.1)
        if ruler_pixels:
            self.length = QDoubleSpinBox(
                decimals=2, suffix=" mm", minimum=0.005 * ruler_pixels, maximum=5 * ruler_pixels
            )
            self.length.setValue(self.size_mm.value() * ruler_pixels)
            self.length.valueChanged.connect(lambda mm: self.size_mm.setValue(mm / ruler_pixels))
            self.form.addRow("True length of the last ruler", self.length)
        else:
            self.form.addRow(label("Type the pixel size, or first lay a ruler on a known length."))
        self.form.addRow("Pixel size", self.size_mm)
        self.finish_form()

    def apply(self) -> None:
        self.store(spacing=Spacing(self.size_mm.value(), self.size_mm.value(), SpacingBasis.USER))

    def restore(self) -> None:
        self.store(spacing=read_header(self._record.path).spacing)
