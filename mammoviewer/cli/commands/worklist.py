"""Search, filter and sort a project's images or studies, and show each reader's progress."""

import argparse
import json
from dataclasses import replace

from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.selection import add_filters, query_of
from mammoviewer.cli.study_rows import OPTIONS, add_study_filters, study_facts, study_query
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.errors import UserError
from mammoviewer.project.headers import update_headers
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import StudyOrder
from mammoviewer.project.worklist import Listing, Order, Row
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add(
        "--sort",
        choices=[order.name.lower() for order in StudyOrder],
        type=str.lower,
        default="added",
    )
    add("--reverse", action="store_true")
    add("--limit", type=int, help="rows to print (default 50, or every study; 0 for all)")
    add_json(parser)
    add_filters(parser)
    add_study_filters(parser)


def run(args: argparse.Namespace) -> None:
    if args.studies:
        _list_studies(args)
        return
    of_studies = [f"--{name}" for name in OPTIONS if getattr(args, name)]
    of_studies += [f"--sort {args.sort}"] * (args.sort.upper() not in Order.__members__)
    if of_studies:
        raise UserError(f"{of_studies[0]} is about studies; add --studies")
    _list_images(args)


def _list_studies(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        update_headers(project)  # Earlier releases did not keep ages.
        query = study_query(
            args, project, query_of(args, project, needs_scores=args.sort == "score")
        )
        listing = StudyListing(project, query)
        latest = listing.latest_ids()
        if args.priors:
            listing = StudyListing(project, query, unfolded=latest.tolist())
        ids = listing.ids if args.priors else latest
        rows = [study_facts(row) for row in listing.rows(_first(ids.tolist(), args.limit or 0))]
    if args.json:
        print(json.dumps(rows))
    else:
        _print([{key: row[key] for key in row if key != "study_uid"} for row in rows])
        tally, whose = listing.tally(), query.reader.name if query.reader else "anyone"
        print_notes(f"{len(rows)} of {len(ids)} matching studies")
        print_notes(f"{tally.signed} of {tally.studies} signed by {whose}, {tally.drafts} in draft")
    if hidden := len(listing.ids) - len(ids):
        which = "with a draft, another name or a match"
        print_notes(f"Left out: {counted(hidden, 'prior')} {which}; see --priors")


def _first(ids: list[int], limit: int) -> list[int]:
    return ids[:limit] if limit > 0 else ids


def _print(rows: list[dict[str, object]]) -> None:
    if rows:
        used = [key for key in rows[0] if any(_cell(row[key]) for row in rows)]
        print_table([used, *([_cell(row[key]) for key in used] for row in rows)])


def _list_images(args: argparse.Namespace) -> None:
    order = Order[args.sort.upper()]
    with Project(args.project) as project:
        query = query_of(args, project, needs_scores=order is Order.SCORE)
        listing = Listing(project, replace(query, order=order, reverse=args.reverse))
        ids = _first(listing.ids.tolist(), 50 if args.limit is None else args.limit)
        rows = [_facts(row) for row in listing.rows(ids)]
        tallies = {reader.name: listing.tally(reader) for reader in project.readers.all()}
    if args.json:
        progress = {name: vars(tally) for name, tally in tallies.items()}
        print(json.dumps({"matches": len(listing), "rows": rows, "progress": progress}))
        return
    _print(rows)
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
