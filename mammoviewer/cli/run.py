"""Finds a command's module, runs it, and turns a user's mistake into one line.

A command is a module of `mammoviewer.cli.commands`. The first line of its docstring is its help,
`configure(parser)` declares its arguments, and `run(args)` does the work.
"""

import argparse
import importlib
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import NoReturn

from mammoviewer.cli import commands
from mammoviewer.cli.rescued import recover_edits
from mammoviewer.errors import Cancelled, UserError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def command_modules() -> dict[str, str]:
    """`import_.py` is the command `import`, and `model_card.py` would be `model-card`."""
    names = (module.name for module in pkgutil.iter_modules(commands.__path__))
    return {name.rstrip("_").replace("_", "-"): f"{commands.__name__}.{name}" for name in names}


def command_list() -> str:
    lines = (
        f"  {name:<14}{_summary(importlib.import_module(module))}"
        for name, module in sorted(command_modules().items())
    )
    return "commands:\n" + "\n".join(lines)


def run_command(name: str, arguments: Sequence[str]) -> int:
    module = importlib.import_module(command_modules()[name])
    parser = Parser(prog=f"mammoviewer {name}", description=_summary(module))
    module.configure(parser)
    try:
        with _terminable():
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
    """A request to terminate stops the command as Ctrl+C does, so that it cleans up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _summary(module: ModuleType) -> str:
    return (module.__doc__ or "").partition("\n")[0]
