"""Show or change a project's label scheme: its classes of lesion and anatomy."""

import argparse
from dataclasses import replace
from pathlib import Path

from mammoviewer.cli.options import add_json, add_overwrite, add_project
from mammoviewer.cli.tables import print_table
from mammoviewer.cli.terminal import print_notes
from mammoviewer.curation.own_classes import class_named, merged, own_class_named, without
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.domain.scheme_rules import SchemeError
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.classes import with_classes_of
from mammoviewer.exchange.scheme_file import read_scheme, save_scheme, scheme_text
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--set", type=Path, metavar="FILE", help="replace the scheme by this file's")
    add("--adopt", action="store_true", help="make classes of imported findings' own words")
    for option, metavar, summary in (
        ("--rename", ("OLD", "NEW"), "rename a class"),
        ("--merge", ("OLD", "INTO"), "give a class's findings to another class"),
        ("--lesion", "NAME", "add a class of lesion, or make a class one"),
        ("--anatomy", "NAME", "add a class of anatomy, or make a class one"),
        ("--remove", "NAME", "remove a class that no finding has"),
    ):
        count = None if isinstance(metavar, str) else 2
        add(option, action="append", default=[], nargs=count, metavar=metavar, help=summary)
    add("-o", "--output", type=Path, metavar="FILE", help="save the scheme")
    add_overwrite(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project:
        try:
            if (scheme := _changed(project, args)) != project.labels.scheme():
                project.labels.put(scheme)
        except SchemeError as error:
            raise UserError(f"{args.project}: {error}") from error
        scheme, counts = project.labels.scheme(), project.labels.counts()
    if args.output:
        save_scheme(scheme, args.output, overwrite=args.overwrite)
    if args.json:
        print(scheme_text(scheme), end="")
        return
    rows = [
        [c.name, c.kind.value, c.colour, c.key, f"{counts[c.name]:,}", _attributes(c)]
        for c in scheme.classes
    ]
    print_table([["Class", "Counts as", "Colour", "Key", "Findings", "Attributes"], *rows])


def _changed(project: Project, args: argparse.Namespace) -> LabelScheme:
    scheme = read_scheme(args.set) if args.set else project.labels.scheme()
    if args.adopt:
        scheme = with_classes_of(scheme, project.labels.imported_words(), note=print_notes)
    for old, new in args.rename:
        own = own_class_named(scheme, old)
        scheme = scheme.changed(own, own.renamed(new))
    for old, into in args.merge:
        scheme = merged(scheme, own_class_named(scheme, old), class_named(scheme, into))
    for names, kind in ((args.lesion, Kind.OTHER), (args.anatomy, Kind.ANATOMY)):
        for name in names:
            scheme = scheme.joined(LabelClass(name, kind))
            if class_named(scheme, name).is_lesion != (kind is Kind.OTHER):
                own = own_class_named(scheme, name)
                scheme = scheme.changed(own, replace(own, kind=kind))
    for name in args.remove:
        scheme = without(scheme, own_class_named(scheme, name))
    return scheme


def _attributes(own: LabelClass) -> str:
    return "; ".join(f"{a.name} ({', '.join(a.terms) or 'any text'})" for a in own.attributes)
