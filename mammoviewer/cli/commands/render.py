"""Write an image as the window first shows it: full size, 8 bits, no text."""

import argparse
from pathlib import Path

from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.imaging.render import render
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.workflows.preview import Scope, best_curve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png")
    parser.add_argument("--enhance", type=str.lower, choices=list(ENHANCERS), help="an enhancer")
    parser.add_argument("--frame", type=int, help="a stored frame, from 1; default: the middle one")


def run(args: argparse.Namespace) -> None:
    from PIL import Image

    if args.output.suffix.lower() != ".png":
        raise UserError(f"{args.output}: the output must end in .png")
    image = read_mammogram(args.image, None if args.frame is None else args.frame - 1)
    if args.output.exists() and args.output.samefile(args.image):
        raise UserError(f"{args.output}: is the source image, which is never overwritten")
    greys = render(image, enhance=args.enhance and best_curve(Scope(image), args.enhance))
    with writing(args.output) as scratch:
        Image.fromarray(greys).save(scratch, compress_level=3)
