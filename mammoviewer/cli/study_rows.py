"""The worklist by study, for `worklist --studies`."""

import argparse
import configparser
import datetime
from contextlib import suppress
from dataclasses import replace

from mammoviewer import locations
from mammoviewer.curation.packs import pack_reader
from mammoviewer.domain.reading import Reader
from mammoviewer.project.store import Project
from mammoviewer.project.study_list import has_worked_in
from mammoviewer.project.study_query import StudyOrder, StudyRow, StudyShow, WorklistQuery
from mammoviewer.project.worklist import Query, Show

_STATUSES = {show.name.lower().replace("_", "-"): show for show in StudyShow}
OPTIONS = ("status", "since", "until", "priors", "reader")


def add_study_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("by study").add_argument
    add("--studies", action="store_true", help="a row for each patient's latest study")
    add("--status", choices=_STATUSES, type=str.lower)
    add("--since", type=date, metavar="DATE", help="the first day, such as 2024-01-31")
    add("--until", type=date, metavar="DATE", help="the last day")
    add("--priors", action="store_true", help="list priors too, each under its latest study")
    add("--reader", help="whose status; by default the window's reader, or else anyone's")


def date(text: str) -> str:
    return datetime.date.fromisoformat(text).isoformat()


def study_query(
    args: argparse.Namespace, project: Project, images: Query, order: StudyOrder
) -> WorklistQuery:
    show = _STATUSES[args.status or "all"]
    if images.show is Show.UNREAD and not args.status:  # Of a list of studies, it means theirs.
        show, images = StudyShow.UNREAD, replace(images, show=Show.ALL)
    named = project.readers.named(args.reader) if args.reader else images.reader
    return WorklistQuery(
        named or _usual_reader(project),
        images,
        show,
        args.since or "",
        args.until or "",
        order,
        args.reverse,
        images.sort_column,
    )


def _usual_reader(project: Project) -> Reader | None:
    """Whoever the window would read as, if they have worked in this project."""
    if packed := pack_reader(project):
        return packed
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, UnicodeError):
        settings.read(locations.window_settings(), "utf-8")
    own = settings.get("reader", "id", fallback="")
    if not has_worked_in(project, own):
        return None
    return project.readers.get(own) or Reader(own, "you")


def study_facts(row: StudyRow) -> dict[str, object]:
    study = row.study
    return {
        "number": row.id,
        "patient_id": study.patient.id,
        "patient_name": study.patient.name,
        "age": study.age,
        "date": study.date,
        "views": tuple(r.header.label or r.name for r in (*study.standard, *study.extras)),
        "priors": row.priors,
        "is_prior": not row.latest,
        "status": row.status.value,
        "assessment": row.assessment,
        "recalled": row.recalled,
        "suspicion": row.suspicion,
        "score": row.score,
        "same_id_as": tuple(other.name or "no name" for other in row.others_with_id),
        "study_uid": study.uid,
    }
