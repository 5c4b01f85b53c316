"""The argument parser, and the list of commands.

A command is a module of `mammoviewer.cli.commands`. The first line of its docstring is its help,
`configure(parser)` declares its arguments, and `run(args)` does the work.
"""

import argparse
import pkgutil
from importlib.util import find_spec
from typing import Any, NoReturn

from mammoviewer.cli import commands


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def command_modules() -> dict[str, str]:
    """Each command's module. `import_.py` is `import`; `model_card.py` would be `model-card`."""
    names = (module.name for module in pkgutil.iter_modules(commands.__path__))
    return {name.rstrip("_").replace("_", "-"): f"{commands.__name__}.{name}" for name in names}


def command_list() -> str:
    modules = sorted(command_modules().items())
    return "commands:\n" + "\n".join(f"  {name:<14}{summary(module)}" for name, module in modules)


def summary(module: str) -> str:
    """The first line of a module's docstring, without importing it."""
    spec: Any = find_spec(module)
    # From the compiled code, as the installed application has no source files.
    return spec.loader.get_code(module).co_consts[0].partition("\n")[0]
