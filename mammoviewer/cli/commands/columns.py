"""List a project's own columns, or delete one."""

import argparse
import json

from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_json(parser)
    parser.add_argument("--delete", metavar="NAME", help="delete this column's cells")
    parser.add_argument("--yes", action="store_true", help="without this, only say what would go")


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        if args.delete is not None:
            _delete(project, args.delete, args.yes)
            return
        own = project.own_columns
        rows = [
            {"name": column.name, "type": column.type, "images": len(own.index.filled(column))}
            for column in own.all()
        ]
    if args.json:
        print(json.dumps(rows))
    elif rows:
        print_table([list(rows[0]), *([*map(str, row.values())] for row in rows)])
    else:
        print_notes(f"{args.project} has no own columns")


def _delete(project: Project, name: str, agreed: bool) -> None:
    column = project.own_columns.named(name)
    cells = f"{column.name} from {counted(len(project.own_columns.index.filled(column)), 'image')}"
    if not agreed:
        raise UserError(f"{project.path}: would lose {cells}; add --yes to go on")
    project.own_columns.remove(name)
    print(f"Deleted {cells}")
