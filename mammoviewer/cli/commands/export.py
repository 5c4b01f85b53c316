"""Write a reader's or the consensus findings as a data set."""

import argparse
import sys
from pathlib import Path

from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.exchange.outgoing.dataset import Options
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.outgoing.exporting import check_key_place, export, write_key
from mammoviewer.output import OutputFile, Replacing
from mammoviewer.project.store import files_of


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--project", type=Path, required=True, metavar="FILE")
    add("--format", choices=EXPORTERS, type=str.lower, required=True)
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--reader", default="", metavar="NAME", help="default: the consensus, or the only reading")
    add("--images", action="store_true", help="add the pictures, without burned-in text")
    add("--split", type=_shares, default=(), metavar="80/20", help="new splits by patient")
    add("--seed", type=int, default=0, help="for --split (default 0)")
    add("--classes", choices=("type", "pathology"), default="type", help="for coco and yolo")
    add("--identify", action="store_true", help="keep file names, paths and patient ids")
    add("--notes", action="store_true", help="keep notes, which may name people")
    add("--key", type=Path, metavar="FILE", help="write the pseudonyms' key, outside DIR")
    add("--overwrite", action="store_true", help="replace an earlier export")


def run(args: argparse.Namespace) -> None:
    key = None
    if args.key:
        check_key_place(args.key, args.output)
        key = OutputFile(
            args.key, Replacing(None, files_of(args.project), overwrite=args.overwrite)
        )
    options = Options(
        format=args.format,
        reader=args.reader,
        images=args.images,
        identify=args.identify,
        notes=args.notes,
        splits=args.split,
        seed=args.seed,
        classes=args.classes,
        overwrite=args.overwrite,
    )
    with TerminalProgress() as progress:
        dataset = export(args.project, args.output, options, progress)
    if key:
        write_key(dataset, key)
    for case in dataset.cases:
        if cause := dataset.left_out.get(case.name):
            print(f"{case.record.path}: left out, because {cause}", file=sys.stderr)
    if EXPORTERS[args.format].dicom:
        print("DICOM objects go back to the archive, so they name their patient.", file=sys.stderr)
    print(f"Exported {dataset} to {args.output}")


def _shares(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(share) for share in text.replace(":", "/").split("/"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not like 80/20 or 70/15/15") from None
