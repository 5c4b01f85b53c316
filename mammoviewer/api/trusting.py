"""Agreeing that a recipe's Python file may run."""

from pathlib import Path

from mammoviewer.api.arguments import AnyPath, as_path
from mammoviewer.api.boundary import public
from mammoviewer.models import trust as records
from mammoviewer.models.own_code import OwnCode


@public
def trust(file: AnyPath) -> list[Path]:
    """Let recipes and models run this `.py` file, until it or a file that it imports changes.

    Returns the file, and those that it imports from its folder. Nothing is run now.
    """
    code = OwnCode.read(as_path(file))
    records.trust(code)
    return [code.path.parent / name for name in (code.path.name, *code.imports)]
