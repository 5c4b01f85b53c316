"""An evaluation's figures, plots and wrong cases."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.tables import Table, case_name, open_case, without_default
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, label, row
from mammoviewer.models.evaluation.report import AXES, COLOURS, write_report
from mammoviewer.models.evaluation.result import Evaluation, figure_rows, heading


class EvaluationWindow(QDialog):
    def __init__(self, bench: Application, project: Path, result: Evaluation) -> None:
        figures = result.figures
        super().__init__()
        self.setWindowTitle(f"Evaluation of {figures['recipe']}")
        self.setProperty("follows_visibility", True)
        self._bench, self._project, self._result = bench, project, result
        self._wrong = result.wrong
        self.figures = Table(("Figure", "Value", "95 % interval"), sortable=False)
        self.figures.fill(figure_rows(figures))
        self.confusion = _confusion(figures["classes"], figures["confusion"])
        self.wrong = Table(("Image", "Truth", "Called", "Its score"))
        self.wrong.clicked.connect(self._open)
        self.wrong.activated.connect(self._open)
        plots = [
            _titled(title, _plot(result.curves[name], x, y, dots=name != "roc"))
            for name, (title, x, y) in AXES.items()
        ]
        warning = "warning" if figures["optimistic"] else "muted"
        self._summary = _titled(heading(figures), label(" ".join(figures["notes"]), warning))
        self._upper, self._lower = QWidget(), _titled("Confusion", self.confusion)
        self._upper.setLayout(upper := row(_titled("Figures", self.figures), *plots))
        wrong = _titled(f"{len(self._wrong)} wrong cases; a click opens one", self.wrong)
        self.back = button("Back to the figures", lambda: self._make_room(False))
        buttons = row(
            button("Save report…", self._save), self.back, None, button("Close", self.accept)
        )
        lower = row(self._lower, wrong)
        self.setLayout(layout := column(self._summary, self._upper, lower, buttons))
        upper.setContentsMargins(0, 0, 0, 0)
        for box, stretches in ((upper, (4, 3, 3)), (lower, (1, 1)), (layout, (0, 3, 2))):
            for place, stretch in enumerate(stretches):
                box.setStretch(place, stretch)
        wrong.setVisible(bool(result.cases))
        self.back.hide()
        without_default(self)
        self.resize(1040, 640)
        self._whole = self.geometry()
        bench.session.visibility_changed.connect(self._list_wrong)
        self._list_wrong()

    def _list_wrong(self) -> None:
        self.wrong.fill(
            (
                case_name(self._bench, c.image_id, c.image_name),
                c.truth,
                c.called,
                c.probabilities[c.called],
            )
            for c in ([] if self._bench.session.blind else self._wrong)
        )

    def _open(self) -> None:
        if (number := self.wrong.chosen) is not None:
            case = self._wrong[number]
            open_case(self._bench, self._project, case.image_id, case.finding_id)
            if self.back.isHidden():
                self._make_room(True)

    def _make_room(self, small: bool) -> None:
        """Shrink to the list of wrong cases, so that the opened image can be seen."""
        if small:
            self._whole = self.geometry()
        for part in (self._summary, self._upper, self._lower):
            part.setVisible(not small)
        self.back.setVisible(small)
        if layout := self.layout():
            layout.activate()
        corner = self._bench.window.geometry().bottomLeft()
        self.setGeometry(QRect(corner.x(), corner.y() - 330, 390, 300) if small else self._whole)

    def _save(self) -> None:
        name = f"{self._result.figures['recipe']}.html"
        if output := self._bench.file_dialogs.ask_output(name, "Web pages"):
            write_report(output, self._result)


def _titled(title: str, widget: QWidget) -> QWidget:
    whole = QWidget()
    whole.setLayout(layout := column(label(title, "heading"), widget))
    layout.setContentsMargins(0, 0, 0, 0)
    return whole


def _confusion(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> Table:
    table = Table(("Truth \\ called", *classes), sortable=False)
    table.header().setStretchLastSection(False)
    table.fill((name, *line) for name, line in zip(classes, counts, strict=True))
    for top, line in enumerate(counts):
        for left, count in enumerate(line, 1):
            shade = QColor(theme.ACCENT)
            shade.setAlphaF(0.6 * count / max(sum(line), 1))
            table.items.item(top, left).setBackground(shade)
            table.items.item(top, left).setTextAlignment(Qt.AlignmentFlag.AlignCenter)
    return table


def _plot(lines: Mapping[str, Sequence[Sequence[float]]], x: str, y: str, *, dots: bool) -> QWidget:
    plot = pg.PlotWidget(background=theme.BACKGROUND, enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.03)
    plot.setLabels(bottom=x, left=y)
    plot.addLegend(offset=(-4, -4), verSpacing=-8, labelTextColor=theme.TEXT)
    plot.plot((0, 1), (0, 1), pen=pg.mkPen(theme.BORDER, style=Qt.PenStyle.DashLine))
    for number, (name, points) in enumerate(lines.items()):
        colour = COLOURS[number % len(COLOURS)]
        marks = {"symbol": "o", "symbolSize": 5, "symbolBrush": colour, "symbolPen": None}
        style = {"pen": pg.mkPen(colour, width=2), "antialias": True} | (marks if dots else {})
        plot.plot(np.array(points), name=html.escape(name), **style)
    return plot
