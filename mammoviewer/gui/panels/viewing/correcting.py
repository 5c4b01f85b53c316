"""Correcting an image's side and view, and calibrating its pixel size."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFormLayout

from mammoviewer.domain import measure
from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.viewing.measuring import Measures
from mammoviewer.gui.widgets.controls import button, choice, label, row
from mammoviewer.imaging.header import VIEWS, Spacing, SpacingBasis
from mammoviewer.imaging.read import read_header


def install(bench: Application) -> None:
    def correct() -> None:
        if bench.session.active:
            bench.window.show_dialog(SideAndView(bench, bench.session.active.record))

    def calibrate() -> None:
        measures = bench.parts["measures"]
        assert isinstance(measures, Measures) and bench.session.loaded
        rulers = [points for points in measures.of(bench.session.loaded) if len(points) == 2]
        pixels = measure.distance(rulers[-1][0], rulers[-1][1], None) if rulers else 0
        bench.window.show_dialog(Calibration(bench, bench.session.loaded.record, pixels))

    add = bench.commands.add
    add(
        "image.correct",
        "Correct side and view…",
        correct,
        menu="Edit",
        order=300,
        enabled=lambda: bench.session.active,
    )
    add(
        "image.calibrate",
        "Calibrate…",
        calibrate,
        menu="Draw",
        order=303,
        enabled=lambda: bench.session.loaded,
    )


class _Correction(QDialog):
    def __init__(self, bench: Application, record: ImageRecord, title: str) -> None:
        super().__init__(bench.window, modal=True)
        self.setWindowTitle(title)
        self._bench, self._record = bench, record
        self.form = QFormLayout(self)
        self.setMinimumWidth(380)

    def finish_form(self) -> None:
        self.form.addRow(
            label("The project keeps the correction; the file is not changed.", "muted")
        )
        self.ok = button("Apply", self.apply)
        self.ok.setDefault(True)
        self.form.addRow(
            row(
                button("As in the file", self.restore), None, button("Cancel", self.reject), self.ok
            )
        )

    def store(self, **fields: object) -> None:
        self.accept()
        session = self._bench.session
        record = session.project.images.get(self._record.id)
        if record is None or record.digest != self._record.digest:
            raise UserError("That image is no longer in the open project")
        session.correct(replace(record, header=replace(record.header, **fields)))  # type: ignore[arg-type]

    def apply(self) -> None:
        raise NotImplementedError

    def restore(self) -> None:
        raise NotImplementedError


class SideAndView(_Correction):
    def __init__(self, bench: Application, record: ImageRecord) -> None:
        super().__init__(bench, record, "Side and view")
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


class Calibration(_Correction):
    def __init__(self, bench: Application, record: ImageRecord, ruler_pixels: float) -> None:
        super().__init__(bench, record, "Calibrate")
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
