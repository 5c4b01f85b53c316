"""Before a command reads a project, its rescued edits go in, or the user hears why not."""

import argparse
import contextlib
import sys
from pathlib import Path

from mammoviewer.project.database import StoreError


def recover_edits(args: argparse.Namespace) -> None:
    """For every project among a command's arguments, whichever option names it."""
    values = (
        v for value in vars(args).values() for v in (value if type(value) is list else [value])
    )
    projects = {value for value in values if isinstance(value, Path) and value.suffix == ".mvproj"}
    if isinstance(named := getattr(args, "project", None), Path):
        projects.add(named)
    for path in projects:
        with contextlib.suppress(StoreError):  # The command itself says what is wrong with it.
            for line in _recover(path):
                print("mammoviewer:", line, file=sys.stderr)


def _recover(path: Path) -> list[str]:
    from mammoviewer.project.outbox import Outbox
    from mammoviewer.project.rescue.files import rescue_files
    from mammoviewer.project.store import Project
    from mammoviewer.words import counted

    if not rescue_files():
        return []
    with Project(path, upgrade=False) as project:
        outbox = Outbox(project)
        outbox.flush()
    lines = [
        notice.text + " Open the project in the window to decide." * bool(notice.file)
        for notice in outbox.take_notices()
    ]
    if len(outbox):
        edits = counted(len(outbox), "rescued edit")
        lines.append(f"{path}: this command does not see {edits}, as {outbox.problem}.")
    return lines
