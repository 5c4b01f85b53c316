"""Running a user's trusted Python file, and wording what it raises."""

import builtins
import copy
import functools
import hashlib
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.models.own_code import SUFFIX, OwnCode
from mammoviewer.models.trust import check_trusted

_PREFIX = "mammoviewer_own_"


def defined_in(code: OwnCode, name: str) -> Any:
    """What the code defines under this name. Raises TrustNeeded before any of it runs."""
    check_trusted(code)
    if "." in code.path.stem:
        raise UserError(f"{code.path}: Python cannot import a file with two dots in its name")
    package = _PREFIX + hashlib.sha256(os.fsencode(code.path / code.digest)).hexdigest()[:32]
    if package not in sys.modules:
        sys.meta_path.insert(0, _Importer(package, code))
    with own_errors():
        module = importlib.import_module(f"{package}.{code.path.stem}")
    found = vars(module).get(name)
    # Else a model file could have a function called that the code only imports, such as `system`.
    called = inspect.isroutine(found) or inspect.isclass(found)
    if found is None or (called and not str(found.__module__).startswith(package)):
        raise UserError(f'{code.path}: defines no {name}; say what to call with name = "NAME"')
    return found


def target_in(code: OwnCode, name: str) -> Callable[..., Any]:
    """The function or class of this name, or else a function that copies the object."""
    found = defined_in(code, name)
    make = found if callable(found) else lambda: copy.deepcopy(found)

    @functools.wraps(make, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            with own_errors():
                return make(*arguments, **keywords)
        except TypeError as error:
            raise UserError(f"{code.path}: {name} cannot be called: {one_line(error)}") from error

    return call


@contextmanager
def own_errors() -> Iterator[None]:
    """Turn an error in a user's code into one line, with the file and the line that raised it."""
    try:
        yield
    except (UserError, Cancelled):
        raise
    except (Exception, SystemExit) as error:
        places = [
            f"{frame.f_code.co_filename}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if str(frame.f_globals.get("__name__")).startswith(_PREFIX)
        ]
        if not places:
            raise
        raise UserError(f"{places[-1]}: {type(error).__name__}: {one_line(error)}") from error


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:400]


class _Importer:
    """Imports the bytes that were agreed to, as a package of their own.

    The folder never joins `sys.path`, so no other file and no cached bytecode in it can run.
    """

    def __init__(self, package: str, code: OwnCode) -> None:
        self._package, self._code = package, code
        self._tops = {name.partition("/")[0].removesuffix(SUFFIX) for name in code.sources}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if top != self._package:
            return None
        stem, sources = rest.replace(".", "/"), self._code.sources
        file = next((f for f in (f"{stem}/__init__{SUFFIX}", stem + SUFFIX) if f in sources), None)
        is_package = not rest or any(each.startswith(f"{stem}/") for each in sources)
        if not (file or is_package):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=file, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if file := module.__spec__ and module.__spec__.loader_state:
            module.__file__ = str(self._code.path.parent / file)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            source = self._code.sources[file]
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._tops:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]
