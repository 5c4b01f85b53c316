"""The window with an evaluation's outcome."""

import html
from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
import shiboken6
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTabWidget, QWidget

from mammoviewer.domain.own_columns import CELLS
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.models.figure_tables import figure_table
from mammoviewer.gui.panels.models.result_window import CaseRow, CaseTable, ResultWindow
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, column, group, label, menu_text, row, show_text
from mammoviewer.gui.widgets.table import Index, Table
from mammoviewer.models.evaluation.comparison import verdict_in_words
from mammoviewer.models.evaluation.report import AXES, COLOURS, write_report
from mammoviewer.models.evaluation.result import Evaluation, heading, subject
from mammoviewer.models.evaluation.wording import breakdown_tables, comparison_table
from mammoviewer.models.metrics import figure_rows
from mammoviewer.words import plain_title


class EvaluationWindow(ResultWindow):
    """The figures, plots and confusion matrix, and the wrong cases, each of which opens."""

    def __init__(
        self, result: Evaluation, wrong: CaseTable, dialogs: FileDialogs, session: Session
    ) -> None:
        figures = result.figures
        super().__init__(f"Evaluation of {subject(figures)}", dialogs)
        self.wrong = wrong
        self.figures = Table("Figure", "Value", "95 % interval")
        self.figures.fill((plain_title(title), *rest) for title, *rest in figure_rows(figures))
        self.figures.setMinimumWidth(self.figures.whole_width())
        self.confusion = _confusion(figures["classes"], figures["confusion"])
        cases = []
        for case in result.wrong:
            cells = case.truth, case.called, case.probabilities[case.called]
            cases.append(CaseRow(case.image_id, case.finding_id, case.image_name, cells))
        wrong.set_cases(cases)
        wrong.opened.connect(lambda: self._make_room(True))
        plots = [
            _titled(plain_title(title), _plot(result.curves[name], x, y, dots=name != "roc"))
            for name, (title, x, y) in AXES.items()
        ]
        warning = "warning" if figures["optimistic"] else "muted"
        verdict, notes = label(), label(" ".join(figures["notes"]), warning)
        self._summary = _titled(heading(figures), group(column(verdict, notes)))
        show_text(verdict, verdict_in_words(figures))
        self._lower = _titled("Right and wrong calls", self.confusion)
        upper = row(_titled("Figures", self.figures), *plots)
        self.pages = QTabWidget(tabBarAutoHide=True, documentMode=True)
        self.pages.addTab(group(upper), "All cases")
        if "comparison" in figures:
            table = comparison_table(figures)
            self.pages.addTab(figure_table(table._replace(note="")), menu_text(table.title))
        self._session, self._breakdowns = session, breakdown_tables(figures)
        self._first_breakdown = self.pages.count()
        self._show_breakdowns()
        self.pages.setCurrentIndex(self.pages.count() - 1)
        session.visibility_changed.connect(self._show_breakdowns)
        listed = _titled(f"{len(cases)} wrong cases; a click opens one", wrong)
        self.back = button("Back to the figures", lambda: self._make_room(False))
        name = f"{subject(figures)}.html"
        buttons = self.footer(name, lambda output: write_report(output, result), self.back)
        lower = row(self._lower, listed)
        self.setLayout(layout := column(self._summary, self.pages, lower, buttons))
        for box, stretches in ((upper, (4, 3, 3)), (lower, (1, 1)), (layout, (0, 3, 2))):
            for place, stretch in enumerate(stretches):
                box.setStretch(place, stretch)
        listed.setVisible(bool(result.cases))
        self.back.hide()
        self.resize(1040, 640)
        self._whole = self.geometry()

    def _show_breakdowns(self) -> None:
        while page := self.pages.widget(self._first_breakdown):
            self.pages.removeTab(self._first_breakdown)
            shiboken6.delete(page)
        for table in self._session.visibility.items(CELLS, self._breakdowns):
            self.pages.addTab(figure_table(table), menu_text(table.title))

    def _make_room(self, small: bool) -> None:
        """Shrink to the list of wrong cases, so that the opened image can be seen."""
        if small == self.back.isVisible():
            return
        if small:
            self._whole = self.geometry()
        for part in (self._summary, self.pages, self._lower):
            part.setVisible(not small)
        self.back.setVisible(small)
        if layout := self.layout():
            layout.activate()
        corner = (self.parentWidget() or self).geometry().bottomLeft()
        self.setGeometry(QRect(corner.x(), corner.y() - 330, 390, 300) if small else self._whole)


def _titled(title: str, widget: QWidget) -> QWidget:
    return group(column(label(title, "heading"), widget))


class _Shading(QStyledItemDelegate):
    """Shades each count of a confusion matrix by its share of the row."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.column():
            _, *counts = self._table.items[index.row()]
            shade = QColor(theme.ACCENT)
            shade.setAlphaF(0.6 * counts[index.column() - 1] / max(sum(counts), 1))
            option.backgroundBrush = QBrush(shade)
            option.displayAlignment = Qt.AlignmentFlag.AlignCenter


def _confusion(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> Table:
    table = Table("Truth \\ called", *classes)
    table.horizontalHeader().setStretchLastSection(False)
    table.setItemDelegate(_Shading(table))
    table.fill((name, *line) for name, line in zip(classes, counts, strict=True))
    table.resizeColumnsToContents()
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
