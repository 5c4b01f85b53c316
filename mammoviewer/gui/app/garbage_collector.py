"""Garbage collection on the GUI thread only."""

import gc

from PySide6.QtCore import QObject, QTimer


class GarbageCollector(QObject):
    """Collects on a timer, since a Qt object that is destroyed on another thread crashes."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        gc.disable()
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        counts, limits = gc.get_count(), gc.get_threshold()
        if counts[0] > limits[0]:
            gc.collect(2 if counts[2] > limits[2] else 1 if counts[1] > limits[1] else 0)
