"""Projects that stay open until the test ends."""

from contextlib import ExitStack

from mammoviewer.project.store import Project

still_open = ExitStack()


def opened(path):
    return still_open.enter_context(Project(path))
