"""The options with which commands choose images of a project."""

import argparse

from mammoviewer.curation.own_classes import class_named
from mammoviewer.domain.finding import Pathology
from mammoviewer.domain.scheme_rules import SchemeError
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Query, Show

_SHOWN = {show.name.lower().replace("_", "-"): show for show in Show}


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which images").add_argument
    add(
        "--search",
        default="",
        metavar="WORDS",
        help="in names, ids, splits, comments, notes and cells",
    )
    add("--show", choices=_SHOWN, type=str.lower, default="all")
    add("--by", metavar="READER", help="whose readings --show, --kind and --pathology mean")
    add("--kind", metavar="CLASS", help="a class of the label scheme, such as mass")
    add("--pathology", choices=[pathology.value for pathology in Pathology], type=str.lower)
    summary = (
        "an own column's test, such as site=Leeds, 'age>=50' or site= (empty); may be repeated"
    )
    add("--where", action="append", default=[], metavar="TEST", help=summary)
    add("--disagreeing", action="store_true", help="readers disagree, and there is no consensus")
    add("--audited", action="store_true", help="the audit has found a problem")
    add("--model", default="", help="whose scores count, if several have scored images")
    add("--min-score", type=float, metavar="S")


def query_of(args: argparse.Namespace, project: Project, *, needs_scores: bool = False) -> Query:
    models = project.scores.models()
    model = args.model or (models[0] if len(models) == 1 else "")
    if model not in models and (args.model or needs_scores or args.min_score is not None):
        scored = ", ".join(models) or "none"
        raise UserError(f"{project.path}: needs a --model that has scored images; it has {scored}")
    return Query(
        text=args.search,
        reader=project.readers.named(args.by) if args.by else None,
        show=_SHOWN[args.show],
        kind=_class_named(args.kind, project) if args.kind else None,
        pathology=Pathology(args.pathology) if args.pathology else None,
        disagreeing=args.disagreeing,
        audited=args.audited,
        model=model,
        least_score=args.min_score,
        cells=tuple(map(project.own_columns.filter_from, args.where)),
    )


def _class_named(name: str, project: Project) -> str:
    try:
        return class_named(project.labels.scheme(), name).name
    except SchemeError as error:
        raise UserError(f"{project.path}: {error}") from error
