"""List who changed an image's findings, when and how, or restore a revision."""

import argparse
import getpass

from mammoviewer.api.names import image_named
from mammoviewer.cli.options import add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.errors import UserError
from mammoviewer.project.history import restoring
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", metavar="IMAGE", help="a file name, or a number from the worklist")
    add_project(parser)
    add("--restore", type=int, metavar="REVISION", help="bring a finding back to this revision")
    add("--author", metavar="NAME", help="who restores it (default: your login name)")


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        image = image_named(project, args.image)
        revisions = {
            revision.id: (reading, revision)
            for reading in project.readings.of_image(image.id)
            for revision in project.history.of(reading)
        }
        if args.restore is not None:
            if args.restore not in revisions:
                raise UserError(f"{project.path}: {image.name} has no revision {args.restore}")
            reading, revision = revisions[args.restore]
            author = args.author or getpass.getuser()
            project.readings.apply(reading, restoring(reading, revision), author)
            print(f"Restored in the reading of {reading.reader.name}: {revision.words()}")
            return
    rows = [["revision", "reading", "finding", "when", "who", "how", "what"]]
    for number, (reading, revision) in sorted(revisions.items()):
        owner = reading.reader.name + (f", round {reading.round}" if reading.round > 1 else "")
        what = (revision.when(), revision.author, revision.action, revision.words())
        rows.append([str(number), owner, (revision.finding_id or "")[:8], *what])
    print_table(rows)
