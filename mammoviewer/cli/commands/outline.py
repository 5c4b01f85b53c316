"""Outline the mass in each row of a table, from its box or its click."""

import argparse
from pathlib import Path

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.output_options import add_overwrite, replacing
from mammoviewer.errors import UserError
from mammoviewer.output import OutputFolder


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE.csv")
    add("--prompt", choices=("box", "click"), required=True)
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--method", metavar="NAME", help="a model's name or file, `ellipse`, or a threshold")
    add_overwrite(parser)
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    from mammoviewer.exchange.table import write_table
    from mammoviewer.models.assist import tables
    from mammoviewer.models.assist.baselines import BASELINES
    from mammoviewer.models.batch import inputs_of, prompts_in
    from mammoviewer.models.library import default_model, find_model
    from mammoviewer.models.predict import load_model

    prompts = prompts_in(args.table)
    usable = [prompt for prompt in prompts if prompt.path]
    if usable and not any(getattr(prompt, args.prompt) for prompt in usable):
        columns = "box_x0, box_y0, box_x1, box_y1" if args.prompt == "box" else "click_x, click_y"
        raise UserError(f"{args.table}: no row has a {args.prompt} ({columns})")
    names = tables.mask_names(prompts)
    allowed = replacing(args, tables.is_outlining, inputs_of(Path(args.table), prompts))
    output = OutputFolder(args.output, allowed)
    with output.staged() as scratch, running(args) as work:
        for name in (tables.OUTLINES, *filter(None, names)):
            allowed.check(args.output / name)
        if args.method in BASELINES:
            outliner = BASELINES[args.method]
        else:
            try:
                path = find_model(args.method) if args.method else default_model("outline")
            except UserError as error:
                raise UserError(f"{error}; or {', '.join(BASELINES)}") from error
            outliner = tables.model_outliner(load_model(path, work))
        rows = tables.outline_table(outliner, prompts, args.prompt, names, output, work)
        write_table(scratch / tables.OUTLINES, tables.OUTLINE_COLUMNS, rows)
        output.move_in(Path(tables.OUTLINES))
    reasons = [row["reason"] for row in rows if row["reason"]]
    refused = f"; {len(reasons)} refused, the first because: {reasons[0]}" if reasons else ""
    print(f"{args.output}: {len(rows) - len(reasons)} outlined{refused}")
