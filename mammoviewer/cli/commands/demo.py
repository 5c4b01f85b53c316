"""Write the demo's synthetic studies, a project and a table of their truth to a folder."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_overwrite
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.teaching.demo import PATIENTS, PROJECT_NAME
from mammoviewer.teaching.demo_folder import TABLE_NAME, write_demo_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    summary = f"how many; each after the usual {PATIENTS} has one mass, to train and evaluate on"
    parser.add_argument("--patients", type=int, default=PATIENTS, metavar="N", help=summary)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    with TerminalProgress() as progress:
        images = write_demo_folder(args.folder, args.patients, args.overwrite, progress)
    print_notes("The phantoms were drawn so that the models respond. They prove no accuracy.")
    print(f"{args.folder}: {images} images, with their truth in {PROJECT_NAME} and {TABLE_NAME}")
