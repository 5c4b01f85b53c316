"""Showing uncaught errors as messages."""

import sys
from collections.abc import Callable
from types import TracebackType

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.jobs import faults


def show_errors(warn: Callable[[str], None]) -> None:
    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, UserError):
            warn(str(error))
        elif not isinstance(error, Cancelled):
            print(faults.describe(error), file=sys.stderr)
            warn(f"{faults.log(error)}\nThe place in the code is logged in {faults.log_file()}")

    sys.excepthook = hook
