"""Make the shipped models again, with their cards: python -m scripts.shipped_models [NAME ...]

It replaces the files in `resources`. docs/assistance.md gives the times.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import torch

from mammoviewer.cli.terminal import TerminalProgress
from mammoviewer.domain import study_result
from mammoviewer.errors import UserError
from mammoviewer.models.run import Run
from mammoviewer.models.steps.networks import DETECTOR, OUTLINER, SCORER
from scripts import (
    calcification_model,
    density_model,
    lettering_network,
    mammogram_check,
    mass_detector,
    mass_malignancy,
    mass_outliner,
    paper_models,
    suspicion_model,
)
from scripts.data_sets import add_data_option
from scripts.rebuild import Rebuild

LETTERING = "lettering"
BUILDS = {
    OUTLINER: mass_outliner.build,
    DETECTOR: mass_detector.build,
    SCORER: mass_malignancy.build,
    study_result.CALCIFICATIONS: calcification_model.build,
    study_result.DENSITY: density_model.build,
    study_result.MODEL: suspicion_model.build,
    **{name: partial(paper_models.build, name) for name in paper_models.MODELS},
    "mammogram-check": mammogram_check.build,
    LETTERING: lettering_network.build,
}
"""In this order: the scorer takes the detector's reviewer, and the suspicion both detectors."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"all, or some of: {', '.join(BUILDS)}")
    add_data_option(parser)
    add("--fonts", type=Path, metavar="DIR", help="for lettering, with a folder for each family")
    add("--length", type=float, default=1.0, metavar="SHARE", help="shorten each training")
    add("--keep-networks", action="store_true", help="only fit the rules, and measure")
    add("--yes", action="store_true", help="allow the download of backbones")
    args = parser.parse_args()
    if unknown := set(args.names) - set(BUILDS):
        parser.error(f"{', '.join(sorted(unknown))}: not among {', '.join(BUILDS)}")
    names = [name for name in BUILDS if name in (args.names or BUILDS)]
    if LETTERING in names and not (args.fonts or args.keep_networks):
        parser.error(f"{LETTERING} needs --fonts")
    torch.set_flush_denormal(True)  # Training slows badly on them.
    for name in names:
        start = time.monotonic()
        with TerminalProgress() as progress:
            run = Run(progress, may_download=args.yes)
            try:
                BUILDS[name](Rebuild(args.data, run, args.length, args.keep_networks, args.fonts))
            except UserError as error:
                parser.exit(1, f"{name}: {error}\n")
        print(f"{name} took {(time.monotonic() - start) / 60:.1f} minutes\n", flush=True)


if __name__ == "__main__":
    main()
