"""The argument parser, and the list of commands.

A command is a module of `mammoviewer.cli.commands`. The first line of its docstring is its help,
`configure(parser)` declares its arguments, and `run(args)` does the work.
"""

import argparse
import glob
import pkgutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from mammoviewer.cli import commands


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and expands the wildcards that Windows' shells leave."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return _with_wildcards_expanded(*super().parse_known_args(args, namespace))

    def parse_known_intermixed_args(self, args: Any = None, namespace: Any = None) -> Any:
        return _with_wildcards_expanded(*super().parse_known_intermixed_args(args, namespace))

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _with_wildcards_expanded(args: argparse.Namespace, rest: list[str]) -> Any:
    for name, value in vars(args).items() if sys.platform == "win32" else ():
        if isinstance(value, list) and all(isinstance(each, Path) for each in value):
            setattr(args, name, [match for path in value for match in _matches(path)])
    return args, rest


def _matches(path: Path) -> list[Path]:
    """Windows allows neither `*` nor `?` in a name, but it does allow brackets."""
    pattern = str(path).replace("[", "[[]")
    return sorted(map(Path, glob.glob(pattern))) or [path]  # noqa: PTH207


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
