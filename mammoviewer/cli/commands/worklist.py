"""Search, filter and sort a project's images, and show each reader's progress."""

import argparse
import json
from dataclasses import replace

from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.selection import add_filters, query_of
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Order, Row


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--sort", choices=[order.name.lower() for order in Order], type=str.lower, default="added")
    add("--reverse", action="store_true")
    add("--limit", type=int, default=50, help="rows to print (default 50; 0 for all)")
    add_json(parser)
    add_filters(parser)


def run(args: argparse.Namespace) -> None:
    order = Order[args.sort.upper()]
    with Project(args.project) as project:
        query = query_of(args, project, needs_scores=order is Order.SCORE)
        listing = Listing(project, replace(query, order=order, reverse=args.reverse))
        ids = listing.ids[: args.limit if args.limit > 0 else None].tolist()
        rows = [_facts(row) for row in listing.rows(ids)]
        tallies = {reader.name: listing.tally(reader) for reader in project.readers.all()}
    if args.json:
        progress = {name: vars(tally) for name, tally in tallies.items()}
        print(json.dumps({"matches": len(listing), "rows": rows, "progress": progress}))
        return
    if rows:
        used = [key for key in rows[0] if any(_cell(row[key]) for row in rows)]
        print_table([used, *([_cell(row[key]) for key in used] for row in rows)])
    print_notes(f"{len(rows)} of {len(listing)} matching images")
    for name, tally in tallies.items():
        print_notes(f"{name}: {tally.read} of {tally.images} read, {tally.done} done")


def _facts(row: Row) -> dict[str, object]:
    return {
        "number": row.image.id,
        "image": row.image.name,
        "patient": row.image.header.patient_id,
        "view": row.image.header.label,
        "status": row.status.value,
        "done": row.done,
        "flagged": row.flagged,
        "findings": row.kinds,
        "pathology": row.pathologies,
        "disagreement": row.disagreement,
        "settled": row.settled,
        "audit": row.audited,
        "score": row.score,
    }


def _cell(value: object) -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "yes"
        case float():
            return f"{value:.2f}"
        case tuple():
            return ", ".join(value)
    return str(value)
