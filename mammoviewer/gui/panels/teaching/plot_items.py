"""Colours, and the graphics items that the plots are made of.

Making a pyqtgraph item takes longer than drawing it, so each is kept and filled anew.
"""

import html
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGraphicsTextItem

from mammoviewer.gui.widgets import theme
from mammoviewer.teaching.plots import COLOURS, Series


@dataclass(frozen=True)
class ColourScheme:
    """The colours of plots on one background. `series` is in the order of COLOURS."""

    background: str
    text: str
    muted: str
    grid: str
    series: tuple[str, ...]

    def __getitem__(self, colour: str) -> str:
        return self.series[COLOURS.index(colour)]


_LIGHT = (theme.ACCENT, theme.MODEL, theme.PREVIEW, theme.OTHERS[0], theme.SELECTED, theme.MUTED)
_DARK = ("#0072b2", "#e08600", "#009e73", "#cc79a7", "#b8a800", "#888")
SCREEN = ColourScheme(theme.BACKGROUND, theme.TEXT, theme.MUTED, theme.FIELD, (*_LIGHT, "#fff"))
PAPER = ColourScheme("#fff", "#111", "#555", "#e4e4e4", (*_DARK, "#000"))
# pyqtgraph draws a symbol again for each new pen or brush.
_pen, _brush = cache(pg.mkPen), cache(pg.mkBrush)


class ItemPool:
    """Items that are made on demand and used again in the next frame."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make
        self._items: list[Any] = []

    @contextmanager
    def frame(self) -> Iterator[Callable[[type], Any]]:
        """Gives a function that takes an item of a class. Items that are not taken are hidden."""
        free = list(self._items)

        def take(kind: type) -> Any:
            item: Any = next((each for each in free if type(each) is kind), None)
            if item:
                free.remove(item)
            else:
                self._items.append(item := self._make(kind))
            item.setZValue(len(self._items) - len(free))
            item.show()
            return item

        yield take
        for item in free:
            item.hide()


class _FillsView:
    """Spares pyqtgraph from working out the data's bounds at every paint."""

    def boundingRect(self: Any) -> QRectF:
        view = self.getViewBox()
        return view.viewRect() if view else QRectF()


class SeriesLine(_FillsView, pg.PlotCurveItem):
    """A series as a line, or as the area under it."""

    def display(self, series: Series, colour: str, line: float, floor: float = 0) -> None:
        style = Qt.PenStyle.DashLine if series.style == "dashes" else Qt.PenStyle.SolidLine
        look = {"pen": _pen(colour, width=line / 9, style=style), "fillLevel": None}
        if series.style == "fill":
            look = {
                "pen": None,
                "fillLevel": floor,
                "brush": (*pg.mkColor(colour).getRgb()[:3], 90),
            }
        points = series.points
        self.setData(*points[:, :: points.shape[1] // 1000 + 1], antialias=True, **look)


class SeriesDots(_FillsView, pg.ScatterPlotItem):
    """A series as dots or stars."""

    def display(self, series: Series, colour: str, line: float, background: str) -> None:
        x, y = series.points
        dot = "o", 0.44 if len(x) < 100 else 0.34
        symbol, size = ("star", 1.25) if series.style == "star" else dot
        look = {"pen": _pen(background, width=0.8), "brush": _brush(colour), "antialias": True}
        self.setData(x, y, symbol=symbol, size=size * line, **look)


class BarSet(_FillsView, pg.BarGraphItem):
    """Horizontal bars from zero."""

    def __init__(self) -> None:
        super().__init__(x0=0, x1=1, y=[0], height=0.64, pen=_pen(None))


class PlotImage(pg.ImageItem):
    """Values from 0 to 1 as greys, as RGB or through a colour table."""

    def display(self, values: np.ndarray, table: np.ndarray | None, smooth: bool = True) -> None:
        self._smooth = smooth
        pixels = np.rint(values * 255).astype(np.uint8)
        self.setImage(pixels, autoLevels=False, axisOrder="row-major", lut=table)

    def render(self) -> None:
        super().render()
        self.qimage.convertTo(QImage.Format.Format_RGB32)  # Qt scales this format fastest.

    def paint(self, painter: QPainter, *options: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
        super().paint(painter, *options)


class PlotAxis(pg.AxisItem):
    """An axis beside a ViewBox, with given tick labels."""

    _shown: object = None

    def __init__(self, side: str, box: pg.ViewBox, line: str, text: str, grid: str) -> None:
        super().__init__(side, line, text, grid, parent=box.parentItem())
        self._box = box
        self.setStyle(tickAlpha=255, autoExpandTextSpace=False, hideOverlappingLabels=40)
        self.setZValue(-1000)
        self.enableAutoSIPrefix(False)

    def display(
        self, depth: float, labels: Mapping[float, str], title: str = "", grid: bool = False
    ) -> None:
        """Call it once the ViewBox has its place and range."""
        box, font, side = self._box.geometry(), self.parentItem().font(), self.orientation
        span = self._box.viewRange()[side != "bottom"]
        if (shown := (depth, labels, title, grid, box, font, span)) == self._shown:
            return
        self._shown = shown
        self.setStyle(tickFont=font, tickLength=-round(box.width()) * grid)
        if (html.escape(title), font) != (self.labelText, self.label.font()):
            self.label.setFont(font)
            self.setLabel(html.escape(title))
        if side == "bottom":
            self.setHeight(depth)
            self.setGeometry(box.left(), box.bottom(), box.width(), depth)
        else:
            self.setWidth(depth)
            left = box.left() - depth if side == "left" else box.right()
            self.setGeometry(left, box.top(), depth, box.height())
        self.setRange(*span)
        self.setTicks([list(labels.items())])
        self.resizeEvent()


class RichText(QGraphicsTextItem):
    """HTML in its parent's font."""

    _shown: object = None

    def display(self, text: str, width: float = -1) -> None:
        font = self.parentWidget().font()
        if (text, font, width) != self._shown:
            self._shown = text, font, width
            self.document().setDocumentMargin(1)
            self.setFont(font)
            self.setTextWidth(width)
            self.setHtml(text)


def coloured(text: str, colour: str, background: str = "transparent") -> str:
    """HTML for text that is broken only at its line ends."""
    text = html.escape(text).replace(" ", "&nbsp;").replace("\n", "<br>")
    return f"<span style='color:{colour}; background:{background}'>{text}</span>"
