"""Print an image's side, view, size and spacing."""

import argparse
import json
from pathlib import Path

from mammoviewer.imaging.read import read_mammogram


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    image = read_mammogram(args.image)
    header, spacing = image.header, image.header.spacing
    facts = {
        "side": header.side,
        "view": header.view,
        "modifiers": list(header.modifiers),
        "rows": header.rows,
        "columns": header.columns,
        "frames": header.frames,
        "spacing_mm": spacing and [spacing.row, spacing.column],
        "spacing_basis": spacing and spacing.basis.value,
        "presets": [preset.name for preset in image.greyscale.presets],
        "for_processing": header.for_processing,
        "colour": image.colour,
        "synthetic": header.synthetic,
        "notices": list(image.notices),
    }
    if args.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        print(f"{name:<16}{'-' if shown in (None, '') else shown}")
