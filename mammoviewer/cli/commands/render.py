"""Write an image as the window first shows it: full size, 8 bits, no text."""

import argparse
from pathlib import Path

from mammoviewer.cli.options import add_output, output_file
from mammoviewer.errors import UserError
from mammoviewer.exchange.own_files import RENDERING, is_our_png
from mammoviewer.exchange.png import write_png
from mammoviewer.imaging.render import render
from mammoviewer.imaging.stack import read_frame
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.reading.preview import Scope, best_curve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    add_output(parser, "OUT.png")
    parser.add_argument("--enhance", type=str.lower, choices=list(ENHANCERS), help="an enhancer")
    parser.add_argument("--frame", type=int, help="a stored frame, from 1; default: the middle one")


def run(args: argparse.Namespace) -> None:
    if args.output.suffix.lower() != ".png":
        raise UserError(f"{args.output}: the output must end in .png")
    image = read_frame(args.image, None if args.frame is None else args.frame - 1)
    output = output_file(args, is_our_png(RENDERING), [args.image])
    greys = render(image, enhance=args.enhance and best_curve(Scope(image), args.enhance))
    with output.staged() as scratch:
        write_png(scratch, greys, RENDERING)
