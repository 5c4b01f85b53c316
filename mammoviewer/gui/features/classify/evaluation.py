"""An evaluation's figures, plots and wrong cases."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from mammoviewer.gui import theme
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.classify.job_dialog import ask_where
from mammoviewer.gui.features.classify.tables import Table, case_name, open_case
from mammoviewer.gui.widgets import button, column, label, row
from mammoviewer.models.evaluation.report import AXES, COLOURS, write_report
from mammoviewer.models.evaluation.result import Evaluation, figure_rows, heading


class EvaluationWindow(QDialog):
    def __init__(self, bench: Bench, project: Path, result: Evaluation) -> None:
        figures = result.figures
        super().__init__()
        self.setWindowTitle(f"Evaluation of {figures['recipe']}")
        self.setProperty("anonymous", True)
        self._bench, self._project, self._result = bench, project, result
        self._wrong = result.wrong
        self.figures = Table(("Figure", "Value", "95 % interval"), sortable=False)
        self.figures.fill(figure_rows(figures))
        self.confusion = _confusion(figures["classes"], figures["confusion"])
        self.wrong = Table(("Image", "Truth", "Called", "Score"))
        self.wrong.clicked.connect(self._open)
        self.wrong.activated.connect(self._open)
        grid = QGridLayout()
        parts: list[tuple[str, QWidget, int, int, int]] = [
            ("Figures, with intervals by patient", self.figures, 0, 0, 1),
            ("Confusion", self.confusion, 1, 0, 1),
            (f"{len(self._wrong)} wrong cases; a click opens one", self.wrong, 1, 1, 2),
        ]
        for place, (name, (title, *axes)) in enumerate(AXES.items(), 1):
            parts.append(
                (title, _plot(result.curves[name], *axes, dots=name != "roc"), 0, place, 1)
            )
        for title, widget, top, left, span in parts:
            if widget is not self.wrong or result.cases:
                grid.addLayout(column(label(title, "heading"), widget), top, left, 1, span)
        for place, stretch in enumerate((4, 3, 3)):
            grid.setColumnStretch(place, stretch)
        grid.setRowStretch(0, 3)
        grid.setRowStretch(1, 2)
        self.notes = label(
            " ".join(figures["notes"]), "warning" if figures["optimistic"] else "muted"
        )
        buttons = row(button("Save report…", self._save), None, button("Close", self.accept))
        self.setLayout(layout := column(label(heading(figures)), self.notes, grid, buttons))
        layout.setStretch(2, 1)
        self.resize(1040, 640)
        bench.session.mode_changed.connect(self._list_wrong)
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

    def _save(self) -> None:
        name = f"{self._result.figures['recipe']}.html"
        if path := ask_where(self._bench, self, name, "Web pages"):
            write_report(path, self._result)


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
