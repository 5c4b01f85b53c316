"""Stores the rescued edits of a command's projects before it runs."""

import argparse
import sys
from pathlib import Path

from mammoviewer.api import rescued
from mammoviewer.project.schema import PROJECT_SUFFIX


def recover_edits(args: argparse.Namespace) -> None:
    """Recover the edits of each project among the arguments, whichever option names it."""
    values = (
        v for value in vars(args).values() for v in (value if type(value) is list else [value])
    )
    projects = {
        value for value in values if isinstance(value, Path) and value.suffix == PROJECT_SUFFIX
    }
    if isinstance(named := getattr(args, "project", None), Path):
        projects.add(named)
    for path in projects:
        for notice in rescued.recover_edits(path):
            print("mammoviewer:", notice, file=sys.stderr)
