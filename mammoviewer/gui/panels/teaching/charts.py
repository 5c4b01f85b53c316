"""Each kind of plot as a pyqtgraph item."""

import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF

from mammoviewer.gui.panels.teaching import plot_items as items
from mammoviewer.gui.panels.teaching.plot_items import SCREEN, ColourScheme, PlotAxis, coloured
from mammoviewer.teaching.plots import BarChart, Chart, ImagePlot, Series, TextTable

_LEGEND_SIGNS = {"line": "━━", "dashes": "╸╸╸", "dots": "●", "fill": "■", "star": "★"}
_TINT = 0.9, 0.62, 0.0
_VIRIDIS = pg.colormap.get("viridis").getLookupTable(nPts=256)


class PlotCell(pg.GraphicsWidget):
    """One plot under its title. All sizes follow the font's line height."""

    take: Callable[[type], Any]

    def __init__(self, scheme: ColourScheme) -> None:
        super().__init__()
        self.scheme, self.line = scheme, 0.0
        self.box = pg.ViewBox(self, enableMouse=False, enableMenu=False)
        self._pool = items.ItemPool(self._new_item)
        self._shown: object = None

    def display(self, plot: Any, area: QRectF, font: QFont) -> None:
        """Draw the plot in `area`, unless it is already shown there."""
        if (shown := (pickle.dumps(plot), area, font)) == self._shown:
            return
        self._shown, self.line = shown, QFontMetricsF(font).height()
        self.setFont(font)
        with self._pool.frame() as self.take:
            title = f"<center>{coloured(plot.title, self.scheme.text)}</center>"
            heading = self.take(items.RichText)
            heading.display(title + self._legend(plot), area.width())
            heading.setPos(area.topLeft())
            self._draw(plot, area.adjusted(0, heading.boundingRect().height(), 0, 0))

    def _legend(self, plot: Any) -> str:
        return ""

    def _draw(self, plot: Any, area: QRectF) -> None:
        raise NotImplementedError

    def _new_item(self, kind: type) -> Any:
        if kind is items.RichText:
            return kind(self)
        self.box.addItem(item := kind(), ignoreBounds=True)
        return item

    def _place(self, area: QRectF, x_range: Any, y_range: Any, padding: float = 0) -> None:
        self.box.setGeometry(area)
        self.box.setRange(xRange=x_range, yRange=y_range, padding=padding)
        self.box.updateMatrix()  # Left until the paint, it would cause a second one.

    def _width(self, texts: Iterable[str]) -> float:
        advances = map(QFontMetricsF(self.font()).horizontalAdvance, texts)
        return max(advances, default=0) + self.line / 2

    def _series(self, series: Series, scheme: ColourScheme, floor: float = 0) -> None:
        colour = scheme[series.colour]
        if series.style in ("dots", "star"):
            self.take(items.SeriesDots).display(series, colour, self.line, scheme.background)
        else:
            self.take(items.SeriesLine).display(series, colour, self.line, floor)

    def _rule(self, name: str, x: float) -> None:
        (x_range, y_range), scheme = self.box.viewRange(), self.scheme
        x = np.clip(x, *x_range)
        rule = Series(name, [x, x], y_range, style="dashes")
        self.take(items.SeriesLine).display(rule, scheme.text, 0.7 * self.line)
        label = self.take(items.RichText)
        label.display(coloured(name, scheme.text, scheme.background))
        top = self.box.mapFromViewToItem(self, QPointF(x, y_range[1]))
        width = label.boundingRect().width() + 3
        fits = top.x() + width < self.box.geometry().right()
        label.setPos(top + QPointF(3 if fits else -width, 0))


class TableCell(PlotCell):
    """A table, shrunk if it must be."""

    def _draw(self, plot: TextTable, area: QRectF) -> None:
        line, scheme = self.line, self.scheme
        pitch = round(np.clip(area.height() / len(plot.rows), 1.1 * line, 1.7 * line))
        columns = list(zip(*plot.rows, strict=True))
        edges = np.cumsum([0, *(self._width(cells) + line for cells in columns)])
        size = QPointF(edges[-1], pitch * len(plot.rows))
        scale = min(area.width() / size.x(), area.height() / size.y(), 1)
        corner = area.center() - size * scale / 2
        self._place(QRectF(corner, corner + size * scale), (0, 1), (-len(plot.rows), 0))
        rules = 0.02 - np.arange(1, len(plot.rows) + 1)
        self.take(items.BarSet).setOpts(y=rules, height=1 / pitch / scale, brush=scheme.grid)
        # A text item for each column, since Qt is slow to lay out an HTML table.
        for index, (title, *cells) in enumerate(columns):
            lines = coloured(title, scheme.muted) + coloured("\n".join(["", *cells]), scheme.text)
            style = f"align='{'right' if index else 'left'}' style='line-height:{pitch}px'"
            text = self.take(items.RichText)
            text.display(f"<p {style}>{lines}</p>", edges[index + 1] - edges[index])
            text.setScale(scale)
            text.setPos(corner + QPointF(edges[index], (line - pitch) / 3) * scale)


class ImageCell(PlotCell):
    """A grey image or a heat map, with lines over it."""

    def _draw(self, plot: ImagePlot, area: QRectF) -> None:
        values = np.clip(plot.values, 0, 1).astype(np.float32)
        rows, columns = values.shape
        if plot.tint is not None:
            tint = plot.tint.astype(np.float32)
            values = np.dstack([values + tint * (part - values) for part in _TINT])
        scale = min(area.width() / columns, area.height() / rows)
        fitted = QRectF(0, 0, scale * columns, scale * rows)
        fitted.moveCenter(area.center())
        self.box.invertY()
        self._place(fitted, (0, columns), (0, rows))
        smooth = scale < 1.5 or not plot.heat
        self.take(items.PlotImage).display(values, _VIRIDIS if plot.heat else None, smooth)
        for series in plot.lines:
            self._series(series, SCREEN)  # The image is dark on any background.


class ChartCell(PlotCell):
    """Lines and dots on two axes, under a legend."""

    def __init__(self, scheme: ColourScheme) -> None:
        super().__init__(scheme)
        look = self.box, scheme.muted, scheme.muted, scheme.grid
        self._x, self._y = PlotAxis("bottom", *look), PlotAxis("left", *look)

    def _legend(self, plot: Chart) -> str:
        named = {series.name: series for series in plot.series if series.name}
        return " ".join(
            coloured(_LEGEND_SIGNS[series.style], self.scheme[series.colour])
            + coloured(f" {name}  ", self.scheme.muted)
            for name, series in named.items()
        )

    def _draw(self, plot: Chart, area: QRectF) -> None:
        line = self.line
        xs, ys = np.hstack([series.points for series in plot.series])
        (x0, x1), (y0, y1) = plot.x_range or _span(xs), plot.y_range or _span(ys)
        y_labels = {y: f"{y:.4g}" for y in ticks(y0, y1, area.height() / line / 3, ys)}
        indent = self._width(y_labels.values()) + (1.3 * line if plot.y_title else 0)
        inner = area.adjusted(indent, line / 2, -line / 2, -2.4 * line)
        self._place(inner, (x0, x1), (y0, y1), padding=0.004)
        x_labels = {x: f"{x:.4g}" for x in ticks(x0, x1, inner.width() / line / 2.6, xs)}
        self._x.display(2.4 * line, x_labels, plot.x_title)
        self._y.display(indent, y_labels, plot.y_title, grid=plot.backdrop is None)
        if plot.backdrop is not None:
            backdrop = self.take(items.PlotImage)
            backdrop.display(plot.backdrop, self._diverging_colours())
            backdrop.setRect(x0, y0, x1 - x0, y1 - y0)
        for series in plot.series:
            self._series(series, self.scheme, y0)
        for name, x in plot.rules.items():
            self._rule(name, x)

    def _diverging_colours(self) -> np.ndarray:
        shades = self.scheme.background, self.scheme["blue"], self.scheme["orange"]
        middle, low, high = (np.array(pg.mkColor(shade).getRgb()[:3]) for shade in shades)
        leaning = np.linspace(-1, 1, 256)[:, None]
        ends = np.where(leaning > 0, high, low)
        return (middle + 0.4 * np.abs(leaning) ** 0.6 * (ends - middle)).astype(np.uint8)


class BarCell(PlotCell):
    """Horizontal bars, with their names on the left and their values on the right."""

    def __init__(self, scheme: ColourScheme) -> None:
        super().__init__(scheme)
        look = self.box, scheme.background, scheme.text, scheme.background
        self._names, self._values = PlotAxis("left", *look), PlotAxis("right", *look)

    def _draw(self, plot: BarChart, area: QRectF) -> None:
        names, values, colours = zip(*plot.bars, strict=True)
        rows, head = [-row for row in range(len(names))], 1.2 * self.line if plot.rule else 0
        pitch = min((area.height() - head) / len(names), 4 * self.line)
        spare = (area.height() - head - pitch * len(names)) / 2
        left, right = min(self._width(names), 0.65 * area.width()), self._width(["0.00"])
        inner = area.adjusted(left, spare, -right, -spare)
        self._place(inner, (0, 1), (rows[-1] - 0.5, 0.5 + head / pitch))
        metrics, room = QFontMetricsF(self.font()), left - self.line / 2 + 1
        short = (metrics.elidedText(name, Qt.TextElideMode.ElideRight, room) for name in names)
        self._names.display(left, dict(zip(rows, short, strict=True)))
        self._values.display(right, {y: f"{x:.2f}" for y, x in zip(rows, values, strict=True)})
        self.take(items.BarSet).setOpts(y=rows, brush=self.scheme.grid)
        brushes = [self.scheme[colour] for colour in colours]
        self.take(items.BarSet).setOpts(y=rows, x1=np.array(values), brushes=brushes)
        if plot.rule:
            self._rule(*plot.rule)


CELLS = {ImagePlot: ImageCell, Chart: ChartCell, BarChart: BarCell, TextTable: TableCell}


def ticks(low: float, high: float, most: float, data: np.ndarray) -> np.ndarray:
    """Round numbers within the range; whole ones if the data is whole."""
    rough = max((high - low) / max(most, 2), float((data % 1 == 0).all()))
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough * 0.999][0]
    return np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step + 0.0


def _span(values: np.ndarray) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    spare = 0.04 * (high - low) if high - low > 1e-9 else 0.5
    return low - spare, high + spare
