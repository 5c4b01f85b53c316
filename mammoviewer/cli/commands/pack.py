"""Write a reader pack: pseudonymised images with no truth."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_project
from mammoviewer.cli.selection import add_filters, query_of
from mammoviewer.cli.terminal import TerminalProgress, print_notes
from mammoviewer.curation.packs import write_pack
from mammoviewer.domain.pack_rules import ModelUse, PackRules
from mammoviewer.exchange.text import read_text
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing
from mammoviewer.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_project(parser)
    add("--reader", required=True, metavar="NAME", help="who is to read it")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    told = parser.add_mutually_exclusive_group().add_argument
    told("--instructions", default="", metavar="TEXT", help="shown when the pack is opened")
    told("--instructions-file", type=Path, metavar="FILE", help="the same, from a text file")
    add(
        "--models",
        choices=[use.value for use in ModelUse],
        default=ModelUse.AFTER.value,
        type=str.lower,
        help="when the reader may use models; default: after an image is done",
    )
    add("--no-tools", action="store_true", help="forbid the enhancers and thresholds")
    add("--no-rereading", action="store_true", help="forbid changing an image that is done")
    add_filters(parser)


def run(args: argparse.Namespace) -> None:
    file = args.instructions_file
    instructions = (read_text(file, 1_000_000) if file else args.instructions).strip()
    rules = PackRules(instructions, ModelUse(args.models), not args.no_tools, not args.no_rereading)
    with Project(args.project) as project, TerminalProgress() as progress:
        ids = Listing(project, query_of(args, project)).ids.tolist()
        pack = write_pack(project, ids, args.reader, args.output, progress, rules=rules)
    for image, cause in pack.left_out:
        print_notes(f"{image.path}: left out, because {cause}")
    packed = counted(len(ids) - len(pack.left_out), "image")
    absent = f" ({len(pack.left_out):,} left out)" if pack.left_out else ""
    print(f"Packed {packed}{absent} for {args.reader}: {pack.file}")
