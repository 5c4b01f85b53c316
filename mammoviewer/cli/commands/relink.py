"""Find a project's moved images in a folder."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_project
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.project.relink import relink
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the images are now")
    add_project(parser)


def run(args: argparse.Namespace) -> int:
    with Project(args.project) as project, TerminalProgress() as progress:
        relinked = relink(project, args.folder, progress)
    for image in relinked.missing:
        print_notes(f"{image.path}: is still missing")
    print(relinked.words())
    return 1 if relinked.missing else 0
