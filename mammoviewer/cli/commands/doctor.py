"""Check this installation, and run every shipped model on the CPU and on the GPU."""

import argparse
import json
from dataclasses import asdict

from mammoviewer.cli.model_options import add_run_options
from mammoviewer.cli.options import add_json
from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.models.devices import Device
from mammoviewer.models.doctor import examine
from mammoviewer.models.run import Run


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    # A device that does not work is a finding here, so it is not checked beforehand.
    with TerminalProgress() as progress:
        diagnosis = examine(Run(progress, device=Device(args.device or ""), may_download=args.yes))
    print(json.dumps(asdict(diagnosis)) if args.json else diagnosis.text())
    return 1 if diagnosis.faults else 0
