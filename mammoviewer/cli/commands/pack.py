"""Write a reader pack: pseudonymised images with no truth."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_project
from mammoviewer.cli.selection import add_filters, query_of
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.curation.packs import write_pack
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--reader", required=True, metavar="NAME", help="who is to read it")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add_filters(parser)


def run(args: argparse.Namespace) -> None:
    with Project(args.project) as project, TerminalProgress() as progress:
        ids = Listing(project, query_of(args, project)).ids.tolist()
        pack = write_pack(project, ids, args.reader, args.output, progress)
    for image, cause in pack.left_out:
        print_notes(f"{image.path}: left out, because {cause}")
    packed = counted(len(ids) - len(pack.left_out), "image")
    absent = f" ({len(pack.left_out):,} left out)" if pack.left_out else ""
    print(f"Packed {packed}{absent} for {args.reader}: {pack.file}")
