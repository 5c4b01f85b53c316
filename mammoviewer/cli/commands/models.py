"""List the trained models, print one's card, or fetch the backbones for use offline."""

import argparse

from mammoviewer.cli.model_options import add_run_options, running
from mammoviewer.cli.terminal import print_notes
from mammoviewer.errors import UserError
from mammoviewer.models.backbones import BACKBONES, fetch_backbones
from mammoviewer.models.card_text import card_rows
from mammoviewer.models.library import all_models, card_of, find_model
from mammoviewer.models.settings import ModelSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="NAME|FILE", help="print this model's card")
    parser.add_argument(
        "--fetch", action="store_true", help="put all backbones in the weights folder"
    )
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.fetch:
        _fetch(args)
    elif args.model:
        for title, text in card_rows(card_of(find_model(args.model))):
            print(f"{title:<27} {text}")
    else:
        cards, faults = all_models()
        print_notes(*faults)
        for card in cards:
            print(f"{card.name:<25} {card.task:<14} {card.performance}")


def _fetch(args: argparse.Namespace) -> None:
    with running(args, list(BACKBONES)) as work:
        faults = fetch_backbones(list(BACKBONES), work)
    if faults:
        raise UserError("; ".join(faults))
    print(f"All backbones are in {ModelSettings.load().weights_folder}")
