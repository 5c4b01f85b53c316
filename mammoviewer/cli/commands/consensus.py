"""Propose a consensus of the readers, and accept it."""

import argparse

from mammoviewer.cli.options import add_project
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.curation.settling import accept_all, propose_all
from mammoviewer.domain.consensus import Rule
from mammoviewer.project.store import Project


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--rule", choices=[rule.value for rule in Rule], type=str.lower, default="majority")
    add("--reader", action="append", default=[], metavar="NAME", help="repeat it; default: all")
    add("--disputed", action="store_true", help="also settle images on which readers disagree")
    add("--accept", metavar="ADJUDICATOR", help="store the proposal, under this person's name")


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project, TerminalProgress() as progress:
        readers = [project.readers.named(name) for name in args.reader]
        proposal = propose_all(project, Rule(args.rule), readers, args.disputed, progress)
        if args.accept:
            accept_all(project, proposal, args.accept, progress)
    print("Accepted" if args.accept else "Proposed", proposal.words())
    if proposal.edits and not args.accept:
        print("Nothing is stored until you add --accept with your name.")
