"""Bring the readings of returned reader packs into a project."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_project
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.merging import merge
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("packs", type=Path, nargs="+", metavar="PACK", help="its folder or project")
    add_project(parser)


def run(args: argparse.Namespace) -> None:
    for pack in args.packs:
        with Project(args.project) as project, TerminalProgress() as progress:
            merged = merge(project, pack, progress)
        print(f"{pack}: {merged.words()}")
