"""Check this installation, and run every shipped model on the CPU and on the GPU."""

import argparse
import json
from dataclasses import asdict

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.options import add_json
from mammoviewer.models.doctor import examine


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    with running(args) as work:
        diagnosis = examine(work)
    print(json.dumps(asdict(diagnosis)) if args.json else diagnosis.text())
    return 1 if diagnosis.faults else 0
