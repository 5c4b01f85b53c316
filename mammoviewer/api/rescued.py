"""Storing the edits that a window could not, before a script or a command reads the project."""

import warnings
from contextlib import suppress
from pathlib import Path

from mammoviewer.api.arguments import AnyPath, as_path
from mammoviewer.errors import RescueWarning, UserError
from mammoviewer.project.database import StoreError
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.rescue.files import rescue_files
from mammoviewer.project.schema import PROJECT_SUFFIX
from mammoviewer.project.store import Project
from mammoviewer.words import counted


def recovered(project: AnyPath, stacklevel: int = 4) -> Path:
    """The project's path, after `recover_edits`, whose notices become warnings."""
    path = as_path(project)
    if path.is_dir():
        raise UserError(f"{path}: is a folder; name a project file, which ends in {PROJECT_SUFFIX}")
    for notice in recover_edits(path):
        warnings.warn(notice, RescueWarning, stacklevel=stacklevel)
    return path


def recover_edits(path: Path) -> list[str]:
    """Store the project's rescued edits, and say what became of them."""
    if not rescue_files():
        return []
    with suppress(StoreError):  # Whoever opens it next says what is wrong with it.
        with Project(path, upgrade=False) as project:
            outbox = Outbox(project)
            outbox.flush()
        notices = [
            notice.text + " Open the project in the window to decide." * bool(notice.file)
            for notice in outbox.take_notices()
        ]
        if len(outbox):
            edits = counted(len(outbox), "rescued edit")
            notices.append(f"{path}: this command does not see {edits}, as {outbox.problem}.")
        return notices
    return []
