"""Back up a project, list its backups, or restore one."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.errors import UserError
from mammoviewer.project import backups


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="list the backups, newest first")
    action.add_argument("--restore", metavar="BACKUP", help="a backup's file, or `latest`")


def run(args: argparse.Namespace) -> None:
    known = backups.backups_of(args.project)
    if not known and (args.list or args.restore == "latest"):
        raise UserError(f"{args.project}: has no backup")
    if args.list:
        print_table(
            [[backup.when(), backup.reason, str(backup.path)] for backup in known], header=False
        )
        return
    with TerminalProgress() as progress:
        if args.restore is None:
            done = str(backups.back_up(args.project, progress=progress))
        else:
            chosen = known[0].path if args.restore == "latest" else Path(args.restore)
            kept = backups.restore(args.project, chosen, progress)
            done = f"Restored {chosen}" + (f"; the file that it replaced is {kept}" if kept else "")
    print(done)
