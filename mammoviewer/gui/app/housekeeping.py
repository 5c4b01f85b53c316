"""Garbage collection on the GUI thread only, and errors that show a message."""

import gc
import sys
from collections.abc import Callable
from types import TracebackType

from PySide6.QtCore import QObject, QTimer

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.jobs import faults


class Collector(QObject):
    """Python collects on whichever thread allocates, and a Qt object destroyed there crashes."""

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


def show_errors(warn: Callable[[str], None]) -> None:
    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, UserError):
            warn(str(error))
        elif not isinstance(error, Cancelled):
            print(faults.describe(error), file=sys.stderr)
            warn(f"{faults.log(error)}\nThe place in the code is logged in {faults.log_file()}")

    sys.excepthook = hook
