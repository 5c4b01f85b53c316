"""Painting a prediction: dashed and in the model's colour, unlike a person's finding."""

import textwrap
from collections.abc import Collection, Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Map, Mark, Prediction
from mammoviewer.gui.canvas.painting import (
    draw_line,
    draw_outline,
    mapped,
    screen_rect,
    tag_outline,
)
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.tags import Tag, add_tag, tag_size
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.gui.widgets import theme
from mammoviewer.imaging.arrays import Box, Mask
from mammoviewer.reading.study_marks import cluster_size

CLASS_COLOURS = ("#0072b2", theme.MODEL, "#cc79a7", "#00c795", "#d55e00", "#9d9dff")
"""The first class is the background, and is only tinted. The others are only outlined."""
_SHORT_KINDS = {
    Kind.MASS: "mass",
    Kind.CALCIFICATION: "calc",
    Kind.DISTORTION: "dist",
    Kind.ASYMMETRY: "asym",
    Kind.OTHER: "other",
}
_MOST_TAGS = 12
_LEAST_LETTERS = 26
_SMALL_LESION = 80
_CLEARED = 1.5
"""How much wider than a lesion the tint's gap is. A box's corners need 1.42."""
_PARTICLES_FROM = 8
"""Screen pixels a millimetre from which a cluster's particles are ringed."""
_PARTICLE_RING_MM = 0.8
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def paint_map(
    painter: QPainter, viewport: Viewport, shown: Map, lesions: Sequence[Outline] | None = ()
) -> None:
    """A tint that leaves the lesions and the map's own hot spots clear, with contours round those.

    The reader's findings count as lesions too. One that is small on screen is also kept free of
    contours, which would fill it. With None for `lesions`, the map is drawn over all of them.
    """
    raster, document = viewport.raster, viewport.document
    assert document
    if shown.classes:
        codes = raster.sample(shown.values.astype(np.uint8), shown.box)
        tints, lines = _class_tables(len(shown.classes))
        bands = np.where(codes < len(shown.classes), codes, 0)
    else:
        codes = (shown.values.clip(0, 1) * 255).astype(np.uint8)
        codes = raster.sample(codes, shown.box, smooth=True)
        tints, lines, bands = _HEAT, _HEAT_LINES, _HEAT_BANDS.take(codes)
    if not codes.size:
        return
    colours = tints.take(codes, mode="clip")
    own = [finding.outline for finding in document.placed() if finding.outline]
    lesions = [] if lesions is None else [*lesions, *own]
    places = [screen_rect(viewport.transform, outline.bounds) for outline in lesions]
    small = [place for place in places if min(place.width(), place.height()) < _SMALL_LESION]
    colours[_around(raster, shown.box, places, codes.shape)] = 0
    edge = bands > cv2.erode(bands, _CROSS, iterations=round(1.4 * raster.ratio))
    edge &= ~_around(raster, shown.box, small, codes.shape)
    colours[edge] = lines.take(bands[edge])
    viewport.blank_text(raster, colours, shown.box)
    raster.draw(painter, colours, shown.box)


def _around(raster: Raster, box: Box, places: Sequence[QRectF], shape: tuple[int, ...]) -> Mask:
    """Places of the viewport and their margins, on the raster's grid for `box`."""
    mask = np.zeros(shape, np.uint8)
    rows, columns = raster.window(box)
    corner = np.array([raster.area.x() + columns.start, raster.area.y() + rows.start])
    for rect in places:
        centre = np.array([rect.center().x(), rect.center().y()]) * raster.ratio - corner
        size = (np.array([rect.width(), rect.height()]) * _CLEARED + 16) * raster.ratio
        cv2.ellipse(mask, (tuple(centre), tuple(size), 0), (1,), cv2.FILLED)
    return mask.view(bool)


def ring_of(viewport: Viewport, mark: Mark) -> Outline:
    return mark.ring(least_radius=10 / viewport.scale)


def paint_mark(painter: QPainter, viewport: Viewport, mark: Mark, colour: str) -> Outline:
    """Its ring, which is returned, and close up a cluster's particles.

    The particles' rings merge where they meet, so that no line crosses a particle.
    """
    ring, transform = ring_of(viewport, mark), viewport.transform
    draw_outline(painter, transform, ring, colour, dashed=True, width=2)
    if mark.particles and viewport.camera.zoom >= _PARTICLES_FROM:
        centres = shapely.multipoints(mapped(transform, np.array(mark.particles)))
        around = shapely.buffer(centres, _PARTICLE_RING_MM * viewport.camera.zoom, quad_segs=6)
        for line in shapely.get_rings(shapely.get_parts(around)):
            draw_line(painter, shapely.get_coordinates(line), colour, width=1)
    return ring


def paint_shapes(
    painter: QPainter,
    viewport: Viewport,
    prediction: Prediction,
    colour: str,
    marks: Collection[Mark] | None = None,
    letter: str = "",
) -> None:
    """The outlines, and these marks or else all. A mark's number is its place among all.

    `letter` tells this result's marks from another's on the same image.
    """
    transform, typed = viewport.transform, Purpose.of_task(prediction.task) is Purpose.DETECT
    for outline in prediction.outlines:
        draw_outline(painter, transform, outline, colour, dashed=True, width=2)
    numbered = [(n, m) for n, m in enumerate(prediction.marks, 1) if marks is None or m in marks]
    for place, (number, mark) in enumerate(numbered):
        ring = paint_mark(painter, viewport, mark, colour)
        if place < _MOST_TAGS:
            text, short = f"Mark {letter}{number}", f"{letter or 'M'}{number}"
            if typed and mark.kind in _SHORT_KINDS:
                text, short = f"{text}: {mark.kind}", f"{short} {_SHORT_KINDS[mark.kind]}"
            pair = f", pair {mark.pair}" * bool(mark.pair)
            text, short = "\n".join(filter(None, (text + pair, cluster_size(mark)))), short + pair
            tag_outline(painter, transform, ring, text, colour, short=short)


def paint_captions(
    painter: QPainter,
    viewport: Viewport,
    captions: Sequence[tuple[str, str]],
    *,
    needed: bool = False,
) -> None:
    """Each text and colour, below the corner text, which stands away from the chest wall.

    One that would lie on the breast there moves down to the first air, if there is any.
    """
    metrics, corner = painter.fontMetrics(), QRectF()
    for plate in viewport.reserved:
        if plate.top() < viewport.height() / 2:
            corner |= plate
    letters = max(_LEAST_LETTERS, viewport.width() // 3 // metrics.averageCharWidth())
    right, y = corner.center().x() > viewport.width() / 2, corner.bottom() + 4
    floor = min((p.top() for p in viewport.reserved if p.top() > y), default=viewport.height())
    for text, colour in captions:
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, letters)]
        size = tag_size(painter, wrapped := "\n".join(lines))
        at = QPointF(corner.right() - size.width() if right else corner.left(), y)
        lower = (at + QPointF(0, down) for down in range(0, int(floor - y - size.height()), 16))
        at = next((p for p in lower if not viewport.covers_breast(QRectF(p, size))), at)
        add_tag(painter, Tag(wrapped, colour, at, needed=needed))
        y = at.y() + size.height() + 2


def _premultiplied(rgb: NDArray[np.number], alpha: NDArray[np.floating]) -> NDArray[np.uint32]:
    """As ARGB."""
    parts = np.rint(np.column_stack([np.full(len(alpha), 255), rgb]) * alpha[:, None])
    return (parts.astype(np.uint32) << np.array([24, 16, 8, 0], np.uint32)).sum(1, np.uint32)


def class_colour(index: int) -> str:
    return CLASS_COLOURS[index and 1 + (index - 1) % (len(CLASS_COLOURS) - 1)]


def _class_tables(classes: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The colours of each class's tint and of its contour."""
    rgb, index = np.zeros((256, 3)), np.arange(256)
    for number in range(min(classes, 255)):
        colour = QColor(class_colour(number))
        rgb[number] = colour.red(), colour.green(), colour.blue()
    return _premultiplied(rgb, 0.15 * (index == 0)), _premultiplied(rgb, 1.0 * (index < classes))


_LEVELS = np.arange(256)
_HEAT_BANDS = np.digitize(_LEVELS, (128, 192)).astype(np.uint8)
"""Contours run at a half and at three quarters. From a half up there is no tint."""
_RAMP = np.linspace(60, 225, 256).astype(np.uint8)[:, None]
_RGB = cv2.applyColorMap(_RAMP, cv2.COLORMAP_INFERNO)[:, 0, ::-1]
_HEAT = _premultiplied(_RGB, 0.7 * _LEVELS / 255 * (_HEAT_BANDS == 0))
_HEAT_LINES = _premultiplied(_RGB[[0, 160, 240]], np.ones(3))
