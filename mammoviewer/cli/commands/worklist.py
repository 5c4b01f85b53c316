"""Search, filter and sort a project's images or studies, and show each reader's progress."""

import argparse
import json
from collections.abc import Mapping
from dataclasses import replace

from mammoviewer.api.arguments import names_in
from mammoviewer.cli.options import add_json, add_project
from mammoviewer.cli.selection import add_filters, query_of
from mammoviewer.cli.study_rows import OPTIONS, add_study_filters, study_facts, study_query
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.domain.own_columns import COLUMN_PREFIX, OwnColumn
from mammoviewer.errors import UserError
from mammoviewer.project.headers import update_headers
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import StudyListing
from mammoviewer.project.study_query import StudyOrder
from mammoviewer.project.worklist import Listing, Order, Query, Row
from mammoviewer.words import counted

_ORDERS = {order.name.lower(): order for order in StudyOrder}
Cells = Mapping[str, list[str]]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    summary = f"{', '.join(_ORDERS)}, or {COLUMN_PREFIX}NAME for an own column"
    add("--sort", default="added", metavar="ORDER", help=summary)
    add("--columns", metavar="A,B", help="own columns to show (default: in JSON, all of them)")
    add("--reverse", action="store_true")
    add("--limit", type=int, help="rows to print (default 50, or every study; 0 for all)")
    add_json(parser)
    add_filters(parser)
    add_study_filters(parser)


def run(args: argparse.Namespace) -> None:
    order = _ORDERS.get(args.sort.lower(), StudyOrder.ADDED)
    if args.studies:
        _list_studies(args, order)
        return
    of_studies = [f"--{name}" for name in OPTIONS if getattr(args, name)]
    of_studies += [f"--sort {args.sort}"] * (order.name not in Order.__members__)
    if of_studies:
        raise UserError(f"{of_studies[0]} is about studies; add --studies")
    _list_images(args, Order[order.name])


def _query(args: argparse.Namespace, project: Project) -> Query:
    sort = args.sort.lower()
    query = query_of(args, project, needs_scores=sort == "score")
    if sort in _ORDERS:
        return query
    names = (column.name.lower() for column in project.own_columns.all())
    if not sort.startswith(COLUMN_PREFIX) and sort not in names:
        raise UserError(
            f"--sort is {args.sort!r}, but takes {', '.join(_ORDERS)} or {COLUMN_PREFIX}NAME"
        )
    name = args.sort[len(COLUMN_PREFIX) :] if sort.startswith(COLUMN_PREFIX) else args.sort
    return replace(query, sort_column=project.own_columns.named(name))


def _shown(args: argparse.Namespace, project: Project, query: Query) -> list[OwnColumn]:
    """The chosen columns. Otherwise JSON has all, and a table those that the query names."""
    if args.columns is not None:
        return [*map(project.own_columns.named, names_in(args.columns))]
    asked = {query.sort_column, *(test.column for test in query.cells)}
    return [column for column in project.own_columns.all() if args.json or column in asked]


def _own(columns: list[OwnColumn], cells: Cells, *, json: bool) -> dict[str, object]:
    """In JSON they are apart, under `columns`. A table's headings may repeat ours."""
    if not json:
        return {COLUMN_PREFIX + c.name: tuple(cells.get(c.name, ())) for c in columns}
    return (
        {"columns": {c.name: c.value_in(cells.get(c.name, ())) for c in columns}} if columns else {}
    )


def _list_studies(args: argparse.Namespace, order: StudyOrder) -> None:
    with Project(args.project) as project:
        update_headers(project)  # Earlier releases did not keep ages.
        query = study_query(args, project, _query(args, project), order)
        columns = _shown(args, project, query.images)
        listing = StudyListing(project, query)
        latest = listing.latest_ids()
        if args.priors:
            listing = StudyListing(project, query, unfolded=latest.tolist())
        ids = listing.ids if args.priors else latest
        rows = [
            study_facts(row) | _own(columns, row.cells, json=args.json)
            for row in listing.rows(_first(ids.tolist(), args.limit or 0))
        ]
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
        headings = [key.removeprefix(COLUMN_PREFIX) for key in used]
        print_table([headings, *([_cell(row[key]) for key in used] for row in rows)])


def _list_images(args: argparse.Namespace, order: Order) -> None:
    with Project(args.project) as project:
        query = _query(args, project)
        columns = _shown(args, project, query)
        listing = Listing(project, replace(query, order=order, reverse=args.reverse))
        ids = _first(listing.ids.tolist(), 50 if args.limit is None else args.limit)
        rows = [_facts(row) | _own(columns, row.cells, json=args.json) for row in listing.rows(ids)]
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
