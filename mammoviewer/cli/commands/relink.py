"""Find a project's moved images in a folder."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.project.relink import relink


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the images are now")
    parser.add_argument("--project", type=Path, required=True, metavar="FILE")


def run(args: argparse.Namespace) -> int:
    with TerminalProgress() as progress:
        relinked = relink(args.project, args.folder, progress)
    for image in relinked.missing:
        print(f"{image.path}: is still missing", file=sys.stderr)
    print(relinked.words())
    return 1 if relinked.missing else 0
