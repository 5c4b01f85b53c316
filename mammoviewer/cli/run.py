"""Runs a command, and turns a user's mistake into one line."""

import importlib
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mammoviewer.cli.parser import Parser, command_modules, summary
from mammoviewer.cli.rescued import recover_edits
from mammoviewer.errors import Cancelled, RescueWarning, UserError
from mammoviewer.jobs import priority


def run_command(name: str, arguments: Sequence[str]) -> int:
    priority.sleep_while_waiting()
    module = importlib.import_module(command_modules()[name])
    parser = Parser(prog=f"mammoviewer {name}", description=summary(module.__name__))
    module.configure(parser)
    try:
        # `recover_edits` prints what the API would warn of again.
        with _terminable(), warnings.catch_warnings(action="ignore", category=RescueWarning):
            args = parser.parse_args(arguments)
            recover_edits(args)
            return module.run(args) or 0
    except (KeyboardInterrupt, Cancelled):
        return 130
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("mammoviewer:", " ".join(message.splitlines()), file=sys.stderr)
    return 1


@contextmanager
def _terminable() -> Iterator[None]:
    """Let a request to terminate stop the command as Ctrl+C does, so that it cleans up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
