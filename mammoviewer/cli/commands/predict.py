"""Score an image, or the box in each row of a table, with a trained model."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.errors import UserError
from mammoviewer.output import OutputFile


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IMAGE|TABLE.csv")
    add("--model", metavar="NAME|FILE", help="see `models`; by default the best for malignancy")
    add("--box", type=float, nargs=4, metavar=("X0", "Y0", "X1", "Y1"), help="for one IMAGE")
    add("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    add_overwrite(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from mammoviewer.imaging.arrays import Box
    from mammoviewer.models.batch import (
        inputs_of,
        is_scores_table,
        predict_table,
        prompts_in,
        write_scores,
    )
    from mammoviewer.models.library import card_of, default_model, find_model
    from mammoviewer.models.predict import load_model

    path = (
        find_model(args.model) if args.model else default_model("malignancy", may_download=args.yes)
    )
    card, prompts = card_of(path), prompts_in(args.source)
    inputs = inputs_of(Path(args.source), prompts)
    output = OutputFile(args.output, replacing(args, is_scores_table, [path], inputs))
    if args.box:
        if len(prompts) != 1 or not np.isfinite(args.box).all():
            raise UserError(f"{args.source}: --box takes four numbers, and goes with one image")
        prompts = [replace(prompts[0], box=Box(*args.box))]
    with running(args, card.recipe.backbones) as work:
        model = load_model(path, work)
        rows = predict_table(model, prompts, args.output.parent, work)
    write_scores(output, rows)
    for line in (f"{card.name}: {card.performance}", *model.notes):
        print(line, file=sys.stderr)
    reasons = [row["reason"] for row in rows if "reason" in row]
    refused = f"; {len(reasons)} refused, the first because: {reasons[0]}" if reasons else ""
    print(f"{args.output}: {len(rows) - len(reasons)} scored{refused}")
