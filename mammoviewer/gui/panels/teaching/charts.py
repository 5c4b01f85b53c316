"""Charts, bars and tables, drawn with one painter for the screen and for figures."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mammoviewer.gui.panels.teaching.pens import (
    LEFT,
    RIGHT,
    Shades,
    draw_series,
    line_height,
    text_width,
    write,
)
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.teaching.walkthroughs.exhibits import BLUE, ORANGE, Bars, Chart, Table


def ticks(low: float, high: float, most: float, data: np.ndarray) -> np.ndarray:
    """Round numbers within the range; whole ones if the data is whole."""
    rough = max((high - low) / max(most, 2), float((data % 1 == 0).all()))
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough * 0.999][0]
    return np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step + 0.0


def draw_chart(painter: QPainter, area: QRectF, chart: Chart, shades: Shades) -> None:
    line = line_height(painter)
    tables = [np.column_stack([s.x, s.y]).astype(float) for s in chart.series]
    xs, ys = np.vstack(tables).T
    (x0, x1), (y0, y1) = chart.x_range or _span(xs), chart.y_range or _span(ys)
    legend = _draw_legend(painter, area, chart, shades)
    y_ticks = ticks(y0, y1, area.height() / line / 3, ys)
    indent = max((text_width(painter, f"{tick:.4g}") for tick in y_ticks), default=0) + 5
    plot = area.adjusted(
        indent + (1.2 * line if chart.y_title else 0), legend, -line / 2, -2.2 * line
    )

    def placed(x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        across = plot.left() + (x - x0) / (x1 - x0) * plot.width()
        return np.stack([across, plot.bottom() - (y - y0) / (y1 - y0) * plot.height()], -1)

    if chart.backdrop is not None:
        _draw_backdrop(painter, plot, chart.backdrop, shades)
    for tick in y_ticks:
        y = placed(x0, tick)[1]
        if chart.backdrop is None:
            painter.setPen(QColor(shades.grid))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
        box = QRectF(plot.left() - indent, y - line / 2, indent - 4, line)
        write(painter, box, f"{tick:.4g}", shades.faint, RIGHT)
    for tick in ticks(x0, x1, plot.width() / line / 2.6, xs):
        box = QRectF(placed(tick, y0)[0] - 3 * line, plot.bottom() + 2, 6 * line, line)
        write(painter, box, f"{tick:.4g}", shades.faint)
    write(
        painter,
        QRectF(plot.left(), area.bottom() - line, plot.width(), line),
        chart.x_title,
        shades.faint,
    )
    painter.save()
    painter.translate(area.left(), plot.bottom())
    painter.rotate(-90)
    write(painter, QRectF(0, 0, plot.height(), line), chart.y_title, shades.faint)
    painter.restore()
    painter.drawPolyline([plot.topLeft(), plot.bottomLeft(), plot.bottomRight()])

    painter.save()
    painter.setClipRect(plot.adjusted(-3, -3, 3, 3))
    for series, table in zip(chart.series, tables, strict=True):
        draw_series(painter, series, placed(*table.T), shades, plot.bottom())
    painter.restore()
    for name, value in chart.rules.items():
        _draw_rule(painter, plot, placed(np.clip(value, x0, x1), y0)[0], name, shades)


def draw_bars(painter: QPainter, area: QRectF, bars: Bars, shades: Shades) -> None:
    line = line_height(painter)
    names = min(max(text_width(painter, name) for name, _, _ in bars.bars) + 8, 0.65 * area.width())
    head = 1.2 * line if bars.rule else 0
    pitch = min((area.height() - head) / len(bars.bars), 4 * line)
    top = area.center().y() - (pitch * len(bars.bars) + head) / 2
    number = text_width(painter, " 0.00 ")
    plot = QRectF(
        area.left() + names, top, area.width() - names - number, pitch * len(bars.bars) + head
    )
    for index, (name, value, colour) in enumerate(bars.bars):
        y = top + head + index * pitch
        write(painter, QRectF(area.left(), y, names - 8, pitch), name, shades.ink, RIGHT)
        bar = QRectF(plot.left(), y + 0.18 * pitch, plot.width(), 0.64 * pitch)
        painter.fillRect(bar, QColor(shades.grid))
        bar.setWidth(plot.width() * value)
        painter.fillRect(bar, QColor(shades.colours[colour]))
        write(painter, QRectF(plot.right(), y, number, pitch), f"{value:.2f}", shades.ink, RIGHT)
    if bars.rule:
        name, value = bars.rule
        _draw_rule(painter, plot, plot.left() + plot.width() * value, name, shades)


def draw_table(painter: QPainter, area: QRectF, table: Table, shades: Shades) -> None:
    line = line_height(painter)
    columns = zip(*table.rows, strict=True)
    widths = [max(text_width(painter, cell) for cell in cells) + 1.5 * line for cells in columns]
    pitch = max(min(area.height() / len(table.rows), 1.7 * line), 1.1 * line)
    width, height = sum(widths), pitch * len(table.rows)
    scale = min(area.width() / width, area.height() / height, 1)
    painter.translate(area.center())
    painter.scale(scale, scale)
    for index, cells in enumerate(table.rows):
        x, y = -width / 2, index * pitch - height / 2
        for place, (cell, room) in enumerate(zip(cells, widths, strict=True)):
            colour = shades.ink if index else shades.faint
            write(painter, QRectF(x, y, room, pitch), cell, colour, RIGHT if place else LEFT)
            x += room
        painter.setPen(QColor(shades.grid))
        painter.drawLine(QLineF(-width / 2, y + pitch, width / 2, y + pitch))


def _span(values: np.ndarray) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    spare = 0.04 * (high - low) if high - low > 1e-9 else 0.5
    return low - spare, high + spare


def _draw_legend(painter: QPainter, area: QRectF, chart: Chart, shades: Shades) -> float:
    """Gives the height that it took."""
    line, x, y = line_height(painter), area.left(), area.top()
    named = {series.name: series for series in chart.series if series.name}
    for name, series in named.items():
        width = 1.4 * line + text_width(painter, name)
        if x + width > area.right() and x > area.left():
            x, y = area.left(), y + line
        ends = [0.5] if series.style in ("dots", "star") else [0, 1.1]
        height = 0.2 if series.style == "fill" else 0.5
        points = np.array([[x + end * line, y + height * line] for end in ends])
        draw_series(painter, series, points, shades, y + 0.8 * line)
        write(painter, QRectF(x + 1.4 * line, y, width, line), name, shades.faint, LEFT)
        x += width + 0.7 * line
    return y - area.top() + (1.5 if named else 0.5) * line


def _draw_rule(painter: QPainter, plot: QRectF, x: float, name: str, shades: Shades) -> None:
    painter.setPen(QPen(QColor(shades.ink), 1.2, Qt.PenStyle.DashLine))
    painter.drawLine(QLineF(x, plot.top(), x, plot.bottom()))
    width = text_width(painter, name)
    left = x + 4 if x + 4 + width < plot.right() else x - 4 - width
    box = QRectF(left, plot.top(), width, line_height(painter))
    painter.fillRect(box, QColor(shades.paper))
    write(painter, box, name, shades.ink)


def _draw_backdrop(painter: QPainter, plot: QRectF, values: np.ndarray, shades: Shades) -> None:
    paper, low, high = (
        np.array(QColor(name).getRgb())[:3]
        for name in (shades.paper, shades.colours[BLUE], shades.colours[ORANGE])
    )
    leaning = 2 * values[::-1, :, None] - 1
    mixed = paper + 0.4 * np.abs(leaning) ** 0.6 * (np.where(leaning > 0, high, low) - paper)
    painter.drawImage(plot, picture(mixed.astype(np.uint8)))
