"""Remove a patient from a project, its backups and the caches, for good."""

import argparse
from pathlib import Path

from mammoviewer.cli.selection import image_named
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.removing import remove_patient
from mammoviewer.errors import UserError
from mammoviewer.project.purge import is_unfinished
from mammoviewer.project.store import Project
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", type=Path, required=True, metavar="FILE")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--patient", default="", metavar="ID")
    which.add_argument("--image", nargs="+", default=[], help="file names or worklist numbers")
    parser.add_argument(
        "--yes", action="store_true", help="do it; without this, only say what goes"
    )


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        resuming = args.yes and is_unfinished(project)
        # The images of a purge that was stopped near its end have gone from the tables.
        names = [name for name in args.image if not resuming or _is_there(project, name)]
        images = [image_named(project, name) for name in names]
        if args.patient:
            images = project.images.where("patient_id = ?", args.patient)
    if not args.yes:
        if not images:
            raise UserError(f"{args.project}: has no patient {args.patient}")
        what = counted(len(images), "image")
        raise UserError(f"{args.project}: would lose {what} and their readings; add --yes to go on")
    with TerminalProgress() as progress:
        done = remove_patient(args.project, args.patient, [i.digest for i in images], progress)
    print(done)


def _is_there(project: Project, name: str) -> bool:
    return bool(project.images.where("name = ?1 OR id = ?1", name))
