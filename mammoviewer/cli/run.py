"""Runs a command, and turns a user's mistake into one line."""

import importlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mammoviewer.cli.parser import Parser, command_modules, summary
from mammoviewer.cli.rescued import recover_edits
from mammoviewer.cli.terminal import printable
from mammoviewer.errors import Cancelled, RescueWarning, UserError
from mammoviewer.files import cause_of
from mammoviewer.jobs import priority
from mammoviewer.models.trust import TrustNeeded, trust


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
            while True:
                try:
                    return module.run(args) or 0
                except TrustNeeded as needed:
                    _ask(needed)
    except (KeyboardInterrupt, Cancelled):
        return 130
    except BrokenPipeError:  # Whoever reads the output, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {cause_of(error)}" if error.filename else str(error)
    print("mammoviewer:", " ".join(message.splitlines()), file=sys.stderr)
    return 1


def _ask(needed: TrustNeeded) -> None:
    """Only a person at a terminal can agree. No option does, nor text that is piped in."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise needed
    print(printable(needed.question), "[y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise needed.declined
    trust(needed.code)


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
