"""Print an image's side, view, size and spacing."""

import argparse
import json
from pathlib import Path

from mammoviewer.api.images import read_image
from mammoviewer.cli.options import add_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    image = read_image(args.image)
    header, spacing, decoded = image.header, image.header.spacing, image.mammogram
    facts = {
        "side": header.side,
        "view": header.view,
        "modifiers": header.modifiers,
        "kind": header.kind.value or ("tomosynthesis" if header.frames > 1 else "conventional"),
        "implant": header.implant,
        "rows": header.rows,
        "columns": header.columns,
        "frames": header.frames,
        "spacing_mm": image.spacing_mm,
        "spacing_basis": spacing and spacing.basis.value,
        "presets": [preset.name for preset in decoded.greyscale.presets],
        "for_processing": header.for_processing,
        "colour": decoded.colour,
        "synthetic": header.synthetic,
        "notices": decoded.notices,
    }
    if args.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        print(f"{name:<16}{'-' if shown in (None, '') else shown}")
