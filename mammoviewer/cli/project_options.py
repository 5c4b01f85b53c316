"""The `--project` option, and the one place where a command opens its project."""

import argparse
from pathlib import Path

from mammoviewer.project.store import Project


def add_project(parser: argparse.ArgumentParser, help: str | None = None) -> None:
    parser.add_argument("--project", type=Path, required=True, metavar="FILE", help=help)


def project_of(args: argparse.Namespace) -> Project:
    """Open the project. `run_command` has stored its rescued edits by now."""
    return Project(args.project)
