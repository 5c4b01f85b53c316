"""Remove a patient from a project, its backups and the caches, for good."""

import argparse

from mammoviewer.api.names import images_to_purge
from mammoviewer.cli.options import add_project
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.removing import remove_patient
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--patient", default="", metavar="ID")
    which.add_argument("--image", nargs="+", default=[], help="file names or worklist numbers")
    parser.add_argument(
        "--yes", action="store_true", help="do it; without this, only say what goes"
    )


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        images = images_to_purge(project, args.patient, args.image, resume=args.yes)
    if not args.yes:
        if not images:
            raise UserError(f"{args.project}: has no patient {args.patient}")
        what = counted(len(images), "image")
        raise UserError(f"{args.project}: would lose {what} and their readings; add --yes to go on")
    with TerminalProgress() as progress:
        done = remove_patient(args.project, args.patient, [i.digest for i in images], progress)
    print(done)
