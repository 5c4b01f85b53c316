"""Tags on an image. They are placed after every layer has drawn, so that none lies on a lesion."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

SMALL_VIEWPORT = 420
"""Below this width or height, a viewport gets the short form of each tag."""
_MOST_COVERED = 0.06
"""The share of a viewport that tags which are not `needed` may take."""
_GAP, _STEP, _REACH = 4, 8, 120
_PLATE = QColor(0, 0, 0, 200)


@dataclass(frozen=True)
class Tag:
    """Text that goes beside `owner`, or else as near to `at` as it can."""

    text: str
    colour: str
    at: QPointF
    owner: QRectF | None = None
    needed: bool = True
    """Otherwise it is left out where there is no room, as a panel says the same."""


@dataclass
class _Room:
    """What one painting of a viewport has taken so far."""

    taken: list[QRectF] = field(default_factory=list)
    waiting: list[Tag] | None = None


_rooms: WeakKeyDictionary[QPainter, _Room] = WeakKeyDictionary()


def begin_tags(painter: QPainter, taken: Sequence[QRectF]) -> None:
    """Hold tags back until `finish_tags`. They will keep off these places."""
    _rooms[painter] = _Room(list(taken), [])


def keep_tags_off(painter: QPainter, place: QRectF) -> None:
    if room := _rooms.get(painter):
        room.taken.append(place)


def is_small(painter: QPainter) -> bool:
    view = painter.clipBoundingRect()
    return min(view.width(), view.height()) < SMALL_VIEWPORT


def add_tag(painter: QPainter, tag: Tag) -> None:
    room = _rooms.setdefault(painter, _Room())
    if room.waiting is None:
        _draw(painter, tag, room.taken)
    else:
        room.waiting.append(tag)


def finish_tags(painter: QPainter) -> None:
    """Draw the tags that were held back. Later ones are drawn at once."""
    room, view = _rooms.setdefault(painter, _Room()), painter.clipBoundingRect()
    waiting, room.waiting = room.waiting or [], None
    allowance = _MOST_COVERED * view.width() * view.height()
    for tag in sorted(waiting, key=lambda tag: not tag.needed):
        size = tag_size(painter, tag.text)
        area = 0 if tag.needed else size.width() * size.height()
        if area <= allowance and _draw(painter, tag, room.taken):
            allowance -= area


def tag_size(painter: QPainter, text: str) -> QSizeF:
    return painter.boundingRect(QRectF(), Qt.AlignmentFlag.AlignLeft, text).size() + QSizeF(8, 2)


def _draw(painter: QPainter, tag: Tag, taken: list[QRectF]) -> bool:
    plate = _place(tag, tag_size(painter, tag.text), painter.clipBoundingRect(), taken)
    if plate is None:
        return False
    taken.append(plate)
    if tag.owner:
        end = _nearest(tag.owner, plate.center())
        if (leader := QLineF(_nearest(plate, end), end)).length() > 3 * _GAP:
            painter.setPen(QPen(QColor(tag.colour), 1, Qt.PenStyle.DotLine))
            painter.drawLine(leader)
    painter.fillRect(plate, _PLATE)
    painter.setPen(QColor(tag.colour))
    painter.drawText(plate.adjusted(4, 1, 0, 0), Qt.AlignmentFlag.AlignLeft, tag.text)
    return True


def _place(tag: Tag, size: QSizeF, view: QRectF, taken: Sequence[QRectF]) -> QRectF | None:
    width, height = size.width(), size.height()
    wanted = [(tag.at.x(), tag.at.y())]
    if owner := tag.owner:
        middle = owner.center().y() - height / 2
        wanted += [
            (owner.left(), owner.bottom() + _GAP),
            (owner.left(), owner.top() - _GAP - height),
            (owner.right() + _GAP, middle),
            (owner.left() - _GAP - width, middle),
        ]
    last = np.maximum((view.right() - width, view.bottom() - height), 0)
    places = np.clip(wanted, 0, last)
    for x, y in places.tolist():
        if not any(map(QRectF(x, y, width, height).intersects, taken)):
            return QRectF(x, y, width, height)

    reach, step = (max(view.width(), view.height()), 2 * _STEP) if tag.needed else (_REACH, _STEP)
    shifts = np.arange(-reach, reach + 1, step)
    xs, ys = (np.unique(np.clip(places[0, i] + shifts, 0, last[i])) for i in (0, 1))
    left, top, right, bottom = np.array([rect.getCoords() for rect in taken]).T[:, :, None]
    across = (np.minimum(xs + width, right) - np.maximum(xs, left)).clip(0)
    down = (np.minimum(ys + height, bottom) - np.maximum(ys, top)).clip(0)
    covered = down.T @ across
    if covered.min() > 0 and not tag.needed:
        return None
    distance = np.hypot(xs - places[0, 0], ys[:, None] - places[0, 1])
    # Where lesions fill the view, a needed tag goes to its edge.
    order = -distance if covered.min() > 0 else distance
    best = np.where(covered <= covered.min() + 1e-6, order, np.inf).argmin()
    return QRectF(xs[best % len(xs)], ys[best // len(xs)], width, height)


def _nearest(rect: QRectF, point: QPointF) -> QPointF:
    x, y = max(point.x(), rect.left()), max(point.y(), rect.top())
    return QPointF(min(x, rect.right()), min(y, rect.bottom()))
